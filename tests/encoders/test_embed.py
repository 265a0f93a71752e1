import shutil

import numpy as np
import pytest

import taalash
from taalash import demo
from taalash.audio import AudioFile
from taalash.encoders import embedding
from taalash.encoders.embedding import embed
from taalash.encoders.extraction import extract
from taalash.encoders.recipe import Recipe
from tests.media import noise, save
from tests.released import V1

RATE = demo.RATE


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("embed")
    save(root / "a.wav", np.concatenate([demo.dance_loop(12), np.zeros(4 * RATE), noise(3.5, RATE)]), RATE)
    save(root / "b-silent.wav", np.zeros(2 * RATE), RATE)
    save(root / "c-short.wav", noise(0.5, RATE), RATE)
    (root / "d-broken.mp3").write_text("not sound" * 99)
    save(root / "e.wav", noise(3, RATE), RATE)
    return root


def test_a_row_is_what_a_model_is_given(folder):
    found = embed(folder)
    assert list(found.paths) == [str(folder / "a.wav"), str(folder / "e.wav")]
    assert (list(found.is_music), list(found.ends)) == ([True, False], pytest.approx([19.5, 3]))
    assert [result.status for result in found.skipped] == ["not_music", "too_short", "error"]
    with AudioFile(folder / "a.wav") as audio:
        summary = taalash.load_model(V1 / "models" / "probe.taalash").summarise(audio)
    np.testing.assert_array_equal(found["embeddings"][0], summary.features)


def test_windows_have_their_times_and_average_to_the_recording(folder):
    found = embed(folder / "a.wav", windows=True)
    audible = found.starts != 12  # the resampler rings into the silence
    assert list(found.starts[audible]) == list(found.ends[audible] - 3) == [0, 3, 6, 9, 15, 16.5]
    assert not found.is_music[-1]
    pooled = embed(folder / "a.wav").embeddings[0]
    np.testing.assert_allclose(found.embeddings[found.is_music].mean(axis=0), pooled, atol=1e-5)


@pytest.mark.usefixtures("home")
def test_what_training_cached_is_not_decoded_again(folder, tmp_path, monkeypatch):
    (recording,) = extract([folder / "e.wav"], Recipe.parse("musicnn"), copies=1)
    monkeypatch.setattr(embedding, "AudioFile", None)
    moved = shutil.copy(folder / "e.wav", tmp_path / "moved.wav")
    np.testing.assert_array_equal(embed([moved]).embeddings, [recording.summary.features])


def test_the_command(cli, folder, tmp_path):
    run = cli("embed", folder, "-o", tmp_path / "out.npz", status=1)
    assert all(text in run.stderr for text in ("it is silent", "shorter than a second", "d-broken.mp3"))
    with np.load(tmp_path / "out.npz") as stored:
        assert (stored["paths"].shape, stored["embeddings"].shape) == ((2,), (2, 674))
    assert "being read" in cli("embed", folder, "-o", folder / "a.wav", "--overwrite", status=2).stderr
