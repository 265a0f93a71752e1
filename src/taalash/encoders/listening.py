"""Choosing which windows of a recording to hear, and hearing them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import soxr

from taalash.audio import Audio
from taalash.core.arrays import Floats
from taalash.encoders import gate, musicnn
from taalash.encoders.windows import RATE, WINDOW_SECONDS, consecutive_windows, levelled, window_mel

WHOLE_SECONDS = 40.0
EXCERPTS = 12
_ENOUGH_MUSIC = 8
# Each round triples the grid, which keeps the excerpts already heard on it.
_ROUNDS = 5


@dataclass(frozen=True)
class Window:
    """Three audible seconds."""

    start: float
    samples: Floats  # as decoded, at the rate that was asked for
    levelled: Floats  # at 16 kHz and the standard level
    mel: Floats
    embedding: Floats
    music: float  # the gate's probability


def hear(start: float, samples: Floats, rate: int) -> Window | None:
    """Encode one window; None if it is silent."""
    standard = levelled(samples if rate == RATE else soxr.resample(samples, rate, RATE))
    if standard is None:
        return None
    mel = window_mel(standard)
    embedding = musicnn.embed(mel[None])
    return Window(start, samples, standard, mel, embedding[0], float(gate.music_probability(embedding)[0]))


def every_window(audio: Audio, rate: int) -> Iterator[Window | None]:
    """Each window from start to end, None for a silent one, in flat memory."""
    for number, samples in enumerate(consecutive_windows(audio.stream(rate), rate)):
        yield hear(number * WINDOW_SECONDS, samples, rate)


def listen(audio: Audio, rate: int, *, full: bool = False) -> Iterator[Window]:
    """The audible windows of a clip, or of a longer track if `full`; otherwise excerpts spread over it."""
    if full or audio.duration <= WHOLE_SECONDS:
        return filter(None, every_window(audio, rate))
    return _excerpts(audio, rate)


def _excerpts(audio: Audio, rate: int) -> Iterator[Window]:
    """A dozen excerpts, then ever denser ones for as long as silence or other sound hides the music."""
    slots = int(audio.duration / WINDOW_SECONDS)
    visited: set[int] = set()
    music: list[float] = []
    for count in (EXCERPTS * 3**level for level in range(_ROUNDS)):
        for slot in sorted({(2 * step + 1) * slots // (2 * count) for step in range(count)} - visited):
            visited.add(slot)
            start = slot * WINDOW_SECONDS
            if window := hear(start, audio.excerpt(start, WINDOW_SECONDS, rate), rate):
                music.append(window.music)
                yield window
        patience = EXCERPTS * (9 if max(music, default=0) > gate.SURE else 3)
        if np.count_nonzero(np.greater(music, 0.5)) >= _ENOUGH_MUSIC or len(music) > 0.7 * patience:
            return
