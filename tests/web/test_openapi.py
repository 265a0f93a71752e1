import os
import re
import subprocess
import sys

from taalash.web import schemas
from tests.web.conftest import ids, post, serving

CHECKS = "not_a_server_error,response_schema_conformance,content_type_conformance,status_code_conformance"
# For a longer hunt: TAALASH_FUZZ_EXAMPLES=200 pytest tests/web/test_openapi.py
EXAMPLES = os.environ.get("TAALASH_FUZZ_EXAMPLES", "10")


def test_schemathesis_finds_no_server_error_and_no_undocumented_answer(library, tmp_path):
    with serving(library) as client:
        operations = sum(map(len, client.get("/openapi.json").json()["paths"].values()))
        command = [sys.executable, "-m", "schemathesis.cli", "run", str(client.base_url.join("/openapi.json"))]
        options = ["--checks", CHECKS, "--max-examples", EXAMPLES, "--seed", "0", "--phases", "coverage,fuzzing"]
        run = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True, check=False)
    print(run.stdout, run.stderr)
    assert run.returncode == 0
    assert re.search(rf"Tested: {operations}\b", run.stdout)


def test_the_answers_for_real_audio_have_the_documented_fields(client, music, scanned):
    track = f"/api/tracks/{ids(scanned)['theka.aiff']}"
    for shape, answer in (
        (schemas.GenreRow, post(client, "/api/classify?timeline=true", music / "dance0.wav")),
        (schemas.TalaRow, client.get(f"{track}/tala")),
        (schemas.Waveform, client.get(f"{track}/waveform")),
        (schemas.TrackRow, client.get(track)),
    ):
        assert shape.model_validate_json(answer.content).model_dump() == answer.json()
