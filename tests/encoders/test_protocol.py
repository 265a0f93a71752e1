"""An encoder with its own rate, context and budget needs nothing but its class and a registration."""

from dataclasses import replace

import numpy as np
import pytest

import taalash
from taalash import demo
from taalash.audio import AudioArray
from taalash.encoders import musicnn, registry
from taalash.encoders.base import Encoder
from taalash.encoders.detector import Detector
from taalash.encoders.recipe import Recipe
from taalash.encoders.sampling import Sampling
from taalash.encoders.summary import summarise

PASSES = []


class Bands(Encoder):
    kind = id = "bands"
    rate, width, context_seconds, budget_seconds = 48_000, 16, 9.0, 18.0

    @classmethod
    def named(cls, name):
        return cls(name) if name == "bands" else None

    def embed(self, spans):
        PASSES.append([(span.start, span.rate) for span in spans])
        spectra = np.abs(np.fft.rfft([span.levelled(self.rate, 0.1) for span in spans]))[:, :32_000]
        return np.log(spectra.reshape(len(spans), self.width, -1).mean(axis=2)).astype(np.float32)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setattr(registry, "_KINDS", {"bands": f"{__name__}:Bands", **registry._KINDS})
    PASSES.clear()


@pytest.fixture(scope="module")
def song():
    return np.tile(demo.dance_loop(6), 12)


def test_it_is_given_its_rate_and_context_and_keeps_its_budget(song):
    recipe = Recipe.parse("bands+musicnn")
    summary = summarise(AudioArray(song, demo.RATE), recipe)
    assert [[(start, 48_000) for start in starts] for starts in ((21, 27, 33), (57, 63, 69))] == PASSES
    assert recipe.slices == {"bands": slice(0, 16), "musicnn": slice(16, 690)}
    np.testing.assert_array_equal(summary.features[:16], summary.embeddings["bands"])
    PASSES.clear()
    summarise(AudioArray(song, demo.RATE), recipe, full=True)
    assert list(map(len, PASSES)) == [3] * 8


def test_the_card_sets_the_excerpts_and_musicnn_runs_only_if_needed(song, monkeypatch):
    recipe = replace(Recipe.parse("bands"), detector=Detector(threshold=0), sampling=Sampling(40, 2, 3))
    recipe = Recipe.from_card(recipe.to_card())
    monkeypatch.setattr(musicnn, "embed", None)
    assert list(summarise(AudioArray(song, demo.RATE), recipe).embeddings) == ["bands"]
    assert [[start for start, _ in one] for one in PASSES] == [[18, 21, 24], [54, 57, 60]]


def test_a_model_on_it_is_trained_stored_and_answers_from_embeddings(made_classes, tmp_path):
    taalash.train(made_classes, tmp_path / "m", encoder="bands", augment=0)
    model, piece = taalash.load_model(tmp_path / "m"), demo.keyboard_piece(12, seed=40)
    analysed = model.analyse(AudioArray(piece, demo.RATE))
    assert analysed.result.best == taalash.timeline(piece, model, sample_rate=demo.RATE).best == "keyboard"
    assert model.recall(analysed.sound, analysed.embeddings).scores == analysed.result.scores
    assert model.recall(analysed.sound, {"musicnn": analysed.embeddings["musicnn"]}) is None

    del registry._KINDS["bands"]
    with pytest.raises(taalash.TaalashError, match="upgrade taalash"):
        taalash.load_model(tmp_path / "m")
