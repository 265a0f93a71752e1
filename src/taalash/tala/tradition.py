"""Whether music is North Indian, and whether it is a song: what the rhythm alone cannot tell.

Rock and Carnatic music have cycles of eight too, and eight matras are keherwa in a bhajan but half of teentaal in a
khayal. The styles nearest to an embedding of a few spans decide, with the sound of the drum.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from taalash.core.arrays import Floats, softmax
from taalash.encoders.base import Encoder, Span
from taalash.tala.drumming import clarity, drummed_runs
from taalash.tala.networks import Dense
from taalash.tala.onsets import STROKE_TRAITS, Onsets
from taalash.tala.settings import Settings

CARNATIC, NOT_NORTH = "it sounds like Carnatic music", "it sounds unlike North Indian music"
PERHAPS_NOT_NORTH = "it may not be North Indian music"
FOREIGN_REASONS = (CARNATIC, NOT_NORTH, PERHAPS_NOT_NORTH)
DRUM_FEATURES = len(STROKE_TRAITS)

_SPAN_SECONDS, _SPANS = 3.0, 6
_MOST_PASSES = 4
_FAINTEST_RMS = 1e-4
_TICK = np.array([1, -1], np.float32)  # stands in where no span is audible
_CLEAR, _SUREST = 0.6, 1e-5
_TOGETHER_SECONDS = 0.03


class Tradition(NamedTuple):
    """The probability of each."""

    hindustani: float
    song: float
    carnatic: float
    other: float

    @classmethod
    def of_logits(cls, logits: Floats) -> "Tradition":
        """From a logit for each."""
        return cls(*softmax(logits.astype(float)).tolist())

    def north(self, odds_against_carnatic: float = 1) -> float:
        """That the music is North Indian, perhaps after evidence that it is not Carnatic."""
        north = self.hindustani + self.song
        return north / (north + self.carnatic / odds_against_carnatic + self.other)

    def tempered(self, most_odds: float) -> "Tradition":
        """With the odds of Carnatic against North Indian music held to a limit, the rest going to Hindustani."""
        excess = max(0, self.carnatic - most_odds * (self.hindustani + self.song)) / (1 + most_odds)
        return self._replace(hindustani=self.hindustani + excess, carnatic=self.carnatic - excess)

    @property
    def song_if_north(self) -> float:
        """That it is a song, if it is North Indian."""
        return self.song / (self.hindustani + self.song)


def drum_sound(onsets: Onsets) -> Floats:
    """The mean log odds of each trait of the strokes. Unlike a probability, that tells "not" from "surely not"."""
    traits = onsets.strokes.traits.clip(_SUREST, 1 - _SUREST)
    return _stroke_mean(onsets, np.log(traits / (1 - traits)))


def is_solo(onsets: Onsets, settings: Settings) -> bool:
    """Whether a tabla makes nearly all the attacks while it plays. Talk or an alap may come before and after."""
    solo, runs = settings.solo, list(drummed_runs(onsets.strokes, settings.theka, settings))
    if runs:
        onsets = replace(onsets, strokes=onsets.strokes.within(runs), attacks=onsets.attacks.within(runs))
    is_tabla = _stroke_mean(onsets, onsets.strokes.traits)[STROKE_TRAITS.index("mridangam")] <= solo.mridangam
    return bool(is_tabla and _drum_share(onsets) >= solo.share and clarity(onsets.strokes) >= solo.clarity)


def tradition_features(onsets: Onsets, rate: int, encoders: Sequence[Encoder]) -> Iterator[Floats]:
    """`drum_sound`, then each encoder's mean row over some spans with drumming; again while other spans are left."""
    length = round(_SPAN_SECONDS * rate)
    spans = [
        Span((excerpt.start + first) / rate, _SPAN_SECONDS, excerpt.samples[first : first + length], rate)
        for excerpt in onsets.excerpts
        for first in range(0, max(1, len(excerpt.samples) - length + 1), length)
    ]
    spans = [span for span in spans if span.samples.std() > _FAINTEST_RMS] or [Span(0, _SPAN_SECONDS, _TICK, rate)]
    drumming = [onsets.strokes.between(span.start, span.start + span.seconds).traits[:, 0].sum() for span in spans]
    spans = [span for span, strokes in zip(spans, drumming, strict=True) if strokes >= np.median(drumming) / 2]
    for _ in range(_MOST_PASSES):
        thinned = [spans[index] for index in np.unique(np.linspace(0, len(spans) - 1, 2 * _SPANS).astype(int))]
        heard = [encoder.within_budget(thinned) for encoder in encoders]
        rows = [encoder.rows(own).mean(axis=0) for encoder, own in zip(encoders, heard, strict=True)]
        yield np.concatenate([drum_sound(onsets), *rows])
        spans = [span for span in spans if span not in heard[0]]
        if len(spans) < _SPANS - 1:
            return


def tradition_logits(features: Floats, networks: Mapping[str, Dense], of_styles: Sequence[str]) -> Floats:
    """A logit for each field of `Tradition`, from `tradition_features` and the tradition of each style."""
    drum, embedding = np.split(features, [DRUM_FEATURES])
    point = networks["style_point"](embedding)
    styles = networks["styles"](point / np.linalg.norm(point))
    logits = {name: np.logaddexp.reduce(styles[np.array(of_styles) == name]) for name in Tradition._fields}
    logits["carnatic"] += networks["carnatic_drum"](drum)[0]
    return np.array(list(logits.values()))


def _stroke_mean(onsets: Onsets, rows: Floats) -> Floats:
    """The mean of a row a stroke, in which doubtful strokes count for little."""
    weights = onsets.strokes.traits[:, 0] ** 3
    return np.asarray(weights @ rows / (weights.sum() + 1), np.float32)


def _drum_share(onsets: Onsets) -> float:
    """The share of the music's attacks, by strength, that are clear strokes: near 1 for a drum alone."""
    clear, attacks = onsets.strokes.times[onsets.strokes.traits[:, 0] > _CLEAR], onsets.attacks
    before, after = (np.searchsorted(clear, attacks.times + side * _TOGETHER_SECONDS) for side in (-1, 1))
    return float(attacks.traits[after > before, 0].sum() / (attacks.traits[:, 0].sum() + 1e-9))
