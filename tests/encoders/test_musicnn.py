import csv
import os
import subprocess
import sys

import numpy as np
import pytest

from taalash import demo
from taalash.audio import read_audio
from taalash.audio.mel import log_mel
from taalash.encoders import musicnn
from taalash.encoders.musicnn import wheel
from tests.media import save


@pytest.fixture(scope="module")
def wheel_file(request):
    path = request.config.cache.mkdir("musicnn-wheel") / "musicnn-0.1.0-py3-none-any.whl"
    if not path.exists():
        path.write_bytes(wheel.obtain_wheel())
    return path


@pytest.fixture
def track(tmp_path):
    return save(tmp_path / "a.wav", demo.dance_loop(3), demo.RATE)


def offline(tmp_path, **more):
    settings = {"TAALASH_HOME": tmp_path / "home", "PIP_NO_INDEX": 1, "PIP_FIND_LINKS": tmp_path, **more}
    environment = {name: value for name, value in os.environ.items() if name != wheel.WHEEL_VARIABLE}
    return environment | {name: str(value) for name, value in settings.items()}


@pytest.mark.parametrize("name", ["blues.00029.au", "jazz.00000.au"])
def test_tags_are_within_005_of_the_authors(data, name):
    with (data / "reference" / "musicnn-msd-tags.csv").open() as file:
        expected = np.array([row[2:] for row in csv.reader(file) if row[0] == name], float)
    mel = log_mel(read_audio(data / "reference" / name, 16_000))
    logits = musicnn.embed(np.stack([mel[61 * k :][:187] for k in range(len(expected))]))[:, musicnn.TAGS]
    assert np.abs(1 / (1 + np.exp(-logits)) - expected).max() < 0.05


def test_the_mel_is_librosas():
    librosa = pytest.importorskip("librosa")
    samples = demo.dance_loop(2)
    power = librosa.feature.melspectrogram(
        y=samples, sr=16_000, n_fft=512, hop_length=256, n_mels=96, pad_mode="reflect"
    )
    np.testing.assert_allclose(log_mel(samples), np.log10(1 + 10_000 * power.T), atol=1e-3)


def test_two_first_uses_at_once_fetch_once(tmp_path, track, wheel_file):
    environment = offline(tmp_path, PIP_FIND_LINKS=wheel_file.parent)
    command = [sys.executable, "-m", "taalash", "classify", "-m", "quick", track]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    outputs = [run.communicate() for run in [subprocess.Popen(command, env=environment, **pipes) for _ in range(2)]]
    assert all("electronic" in stdout for stdout, _ in outputs)
    assert sum("fetching the pretrained encoder" in stderr for _, stderr in outputs) == 1


def test_offline_with_a_copy_and_after_damage_to_the_cache(cli, tmp_path, track, wheel_file):
    environment = offline(tmp_path, TAALASH_MUSICNN_WHEEL=wheel_file)
    first = cli("classify", "-m", "quick", track, env=environment)
    assert first.stderr == ""
    (graph,) = (tmp_path / "home").rglob("*.graph")
    graph.write_bytes(graph.read_bytes()[:-100] + bytes(100))
    assert cli("classify", "-m", "quick", track, env=environment).stdout == first.stdout


def test_offline_without_a_copy_says_what_to_do(cli, tmp_path, track):
    message = cli("classify", "-m", "quick", track, env=offline(tmp_path), status=2).stderr
    assert "pip download --no-deps musicnn==0.1.0" in message
    assert "TAALASH_MUSICNN_WHEEL" in message


def test_another_wheel_is_refused(cli, tmp_path, track):
    assert (
        "sha256"
        in cli("classify", "-m", "quick", track, env=offline(tmp_path, TAALASH_MUSICNN_WHEEL=track), status=2).stderr
    )
