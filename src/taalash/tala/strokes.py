"""The first stage: from samples to a list of drum strokes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from taalash.audio.framing import frames as cut
from taalash.audio.mel import power_spectrogram
from taalash.core.arrays import Floats
from taalash.theory.bols import SOUNDS

RATE = 16_000
"""Samples a second of everything rendered or recognised."""

HOP = 160
BANDS = 72
TRAITS = ("onset", *SOUNDS, "bayan_force", "dayan_force")
"""What the network says of each frame, each from 0 to 1."""

_WINDOWS = (768, 256)  # the long one parts harmonics, the short one times attacks
_RANGE_DB = 72
_CHUNK, _MARGIN = 800, 70  # frames; the margin covers what the network sees to either side
_FAINTEST = 0.12


@dataclass(frozen=True)
class Strokes:
    """Stroke `times` in seconds, in order, and their `traits`, (strokes, len(TRAITS))."""

    times: Floats
    traits: Floats


def spectra(samples: Floats) -> Floats:
    """Band levels from 0 to 1, the loudest being 1, at two window lengths: (2, frames, BANDS)."""
    levels = []
    for size in _WINDOWS:
        power = power_spectrogram(samples, n_fft=size, hop=HOP) @ _filters(size)
        loudest = max(float(power.max()), 1e-9 * size**2)
        levels.append(np.log10(np.maximum(power / loudest, 10 ** (-_RANGE_DB / 10))) * (10 / _RANGE_DB) + 1)
    return np.stack(levels).astype(np.float32)


def hear_strokes(blocks: Iterable[Floats], network: Callable[[Floats], Floats], spread: Any) -> tuple[Strokes, float]:
    """The strokes in a stream at `RATE`, and its length in seconds.

    `network` maps `spectra` to traits, (frames, len(TRAITS)).
    """

    def hear(chunk: Floats) -> tuple[int, Floats, Floats]:
        return len(chunk), *pick_strokes(network(spectra(np.pad(chunk, (0, 4 * HOP)))))

    chunks = (frame.samples for frame in cut(blocks, _CHUNK * HOP, context=_MARGIN * HOP))
    times, traits, length = [np.empty(0)], [np.empty((0, len(TRAITS)), np.float32)], 0
    for index, (size, frames, found) in enumerate(spread(hear, chunks)):
        first = index * _CHUNK - _MARGIN
        length = first * HOP + size
        own = (frames >= _MARGIN - (2 if index == 0 else 0)) & (frames < _MARGIN + _CHUNK)
        times.append(np.maximum(first + frames[own], 0) * HOP / RATE)
        traits.append(found[own])
    return Strokes(np.concatenate(times), np.concatenate(traits)), length / RATE


def pick_strokes(traits: Floats) -> tuple[Floats, Floats]:
    """The peaks of the onset trait: their places in fractional frames, and their traits."""
    onset = np.pad(traits[:, 0], 2)
    far_left, left, centre, right, far_right = (onset[i : len(onset) - 4 + i] for i in range(5))
    is_peak = (centre > np.maximum(far_left, left)) & (centre >= np.maximum(right, far_right))
    peaks = np.flatnonzero(is_peak & (centre > _FAINTEST))
    return peaks + (right - left)[peaks] / (left + centre + right)[peaks], traits[peaks]


@cache
def _filters(size: int) -> Floats:
    """Triangles 20 Hz apart around the bayan and about a semitone apart around the dayan's harmonics."""
    centres = np.geomspace(440, 7800, BANDS) - 400
    widths = np.maximum(np.gradient(centres), RATE / size)
    triangles = 1 - np.abs(np.fft.rfftfreq(size, 1 / RATE)[:, None] - centres) / widths
    return np.asarray(triangles.clip(min=0), np.float32)
