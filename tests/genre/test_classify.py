import csv
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import taalash
from taalash import demo
from taalash.audio import AudioArray
from taalash.encoders.recipe import Recipe
from tests.conftest import NO_SUCH_FILE, ON_WINDOWS
from tests.media import save
from tests.released import V1

# Made music is among every model's training data, so these tests check rows; only real recordings check labels.
MODEL = ("-m", V1 / "models" / "probe.taalash")
NAMES = ["a b, 'c' \"d\".wav", "[bold red]x[red].wav", "ठुमरी.wav", "=SUM(1).wav", "<b>\x1b[2J\n.wav", "\udcff.wav"]


@pytest.fixture(scope="module")
def track(tmp_path_factory):
    return save(tmp_path_factory.mktemp("track") / "a.wav", demo.dance_loop(6), demo.RATE)


def test_the_row(cli, track):
    (row,) = cli("classify", track, "--format", "jsonl").rows
    assert row.keys() >= {"path", "status", "label", "family", "scores", "duration", "error"}
    assert (row["path"], row["duration"], row["error"]) == (str(track), 6, None)
    assert set(row["scores"]) == set(taalash.load_model().labels)
    assert list(row["scores"].values()) == sorted(row["scores"].values(), reverse=True)
    assert sum(row["scores"].values()) == pytest.approx(1)
    assert cli("classify", track, "--format", "json").document == [row] == [taalash.classify(track).to_dict()]


def test_bad_files_get_error_rows_and_the_run_goes_on(cli, track, tmp_path):
    (tmp_path / "empty.mp3").touch()
    (tmp_path / "text.mp3").write_text("<html>not found</html>" * 50)
    (tmp_path / "random.flac").write_bytes(np.random.default_rng(0).bytes(50_000))
    save(tmp_path / "nan.wav", np.full(50_000, np.nan), 16_000, "pcm_f32le")
    shutil.copy(track, tmp_path / "z.wav")
    rows = cli("classify", tmp_path, tmp_path / "missing.mp3", *MODEL, "--format", "jsonl", status=1).rows
    rows = {Path(row["path"]).name: row for row in rows}
    assert rows.pop("z.wav")["scores"]
    causes = {"empty": "is empty", "text": "not audio", "random": "not audio", "nan": "NaN", "missing": NO_SUCH_FILE}
    assert len(rows) == len(causes)
    for name, row in rows.items():
        assert row["status"] == "error"
        assert name in row["error"]
        assert causes[Path(name).stem] in row["error"]


def test_an_unreadable_file_names_the_cause(track, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    model = taalash.load_model(MODEL[1])
    model.prepare()
    monkeypatch.setattr(Path, "open", refuse)  # file modes do not bind root, who runs CI
    assert "Permission denied" in model.classify(track).error


@pytest.mark.skipif(ON_WINDOWS, reason="Windows forbids these names")
def test_odd_names_stay_text(cli, track, tmp_path):
    for name in NAMES:
        shutil.copy(track, tmp_path / name)
    rows = cli("classify", ".", *MODEL, "--format", "jsonl", cwd=tmp_path).rows
    assert sorted(row["path"] for row in rows) == sorted(NAMES)
    assert all(row["scores"] == rows[0]["scores"] for row in rows)

    table = cli("classify", ".", *MODEL, cwd=tmp_path, env=os.environ | {"LC_ALL": "C"}).stdout
    assert len(table.splitlines()) == len(NAMES) + 1
    assert all(text in table for text in ("[bold red]x[red].wav", "ठुमरी.wav", "\\xff.wav", "\\x1b[2J"))

    sheet = list(csv.DictReader(io.StringIO(cli("classify", ".", *MODEL, "--format", "csv", cwd=tmp_path).stdout)))
    assert {row["path"] for row in sheet} >= {"./=SUM(1).wav", NAMES[0]}
    assert {(float(row["score_dance"]), row["family"]) for row in sheet} == {(rows[0]["scores"]["dance"], "")}


def test_unusable_calls(cli, track, tmp_path):
    assert "no audio files" in cli("classify", tmp_path, status=2).stderr
    assert "the built-in models are default" in cli("classify", track, "-m", "nothing", status=2).stderr
    with pytest.raises(taalash.TaalashError, match="sample_rate"):
        taalash.classify(np.zeros(50_000))


class Table:
    """Like a DataFrame, it yields its columns' names."""

    ndim = 2

    def __iter__(self):
        return iter(["path", "label"])


@pytest.mark.parametrize("call", [taalash.classify, taalash.timeline, taalash.classify_all])
@pytest.mark.parametrize("given", [[("a.wav", "jazz")], Table(), None, b"a.wav"])
def test_what_is_no_recording_is_refused(call, given):
    with pytest.raises(taalash.TaalashError, match="needed"):
        call(given, MODEL[1])


def test_a_long_track_is_taken_in_excerpts_unless_full():
    audio = AudioArray(np.tile(demo.dance_loop(6), 20), demo.RATE)
    starts = [span.start for span in Recipe().spans(audio)]
    assert len(starts) == 12
    assert starts[0] < 10 < 110 < starts[-1]
    assert len(list(Recipe().spans(audio, full=True))) == 40


def test_the_demo(cli, tmp_path):
    rows = cli("demo", tmp_path / "demo", "--format", "jsonl").rows
    is_music = {Path(row["path"]).stem: bool(row["scores"]) for row in rows}
    assert is_music.items() >= {"dance-loop": True, "keyboard-piece": True, "hiss": False}.items()
    assert "jhaptaal, 10 matras" in cli("demo", tmp_path / "demo").stdout


def test_classifying_imports_nothing_heavy(track):
    run = "import atexit, sys, taalash.cli; atexit.register(lambda: print(*sys.modules)); taalash.cli.main()"
    loaded = set(subprocess.check_output([sys.executable, "-c", run, "classify", track], encoding="utf-8").split())
    assert "numpy" in loaded
    assert not loaded & {"librosa", "matplotlib", "onnx", "scipy", "sklearn", "torch"}


def test_real_recordings(cli, data):
    rows = cli("classify", data / "not-music", data / "reference", "--format", "jsonl").rows
    answers = {Path(row["path"]).name: row["label"] or row["status"] for row in rows}
    assert [next(iter(row["scores"])) for row in rows if row["path"].endswith(".au")] == ["blues", "jazz"]
    assert {row["family"] for row in rows if row["label"] == "blues"} == {"roots"}
    assert {answer for name, answer in answers.items() if name.endswith(".opus")} == {"not_music"}


def test_many_files_give_in_order_what_each_gives_alone(made_classes, tmp_path):
    (tmp_path / "broken.mp3").write_text("no sound")
    files = [*sorted(made_classes.rglob("*.wav")), tmp_path / "broken.mp3"] * 2
    model = taalash.load_model("quick")
    assert list(taalash.classify_all(files, model)) == [model.classify(file) for file in files]
