"""Cutting a recording into the three-second windows that every genre model hears."""

from collections.abc import Iterable, Iterator

import numpy as np

from taalash.audio.mel import log_mel
from taalash.core.arrays import Floats
from taalash.encoders.spectrogram import FRAMES

RATE = 16_000
WINDOW_SECONDS = 3.0
WINDOW = round(RATE * WINDOW_SECONDS)
MIN_SECONDS = 1.0
# Every window is brought to this RMS, that of commercial music, so that no answer depends on level.
LEVEL = 0.12
# About -88 dBFS: just above 16-bit dither, and far below a quiet passage turned down by 30 dB.
_SILENCE = 4e-5


def consecutive_windows(blocks: Iterable[Floats], rate: int = RATE) -> Iterator[Floats]:
    """Yield window after window from a stream of samples.

    A remainder of a second or more gives a last window that reaches back into the one before. A stream
    shorter than one window is yielded as it is.
    """
    size = round(rate * WINDOW_SECONDS)
    previous = pending = np.empty(0, np.float32)
    for block in blocks:
        pending = np.concatenate([pending, block])
        while len(pending) >= size:
            previous, pending = pending[:size], pending[size:]
            yield previous
    if len(pending) >= MIN_SECONDS * rate or (len(pending) and not len(previous)):
        yield np.concatenate([previous, pending])[-size:]


def levelled(samples: Floats) -> Floats | None:
    """A whole window at the standard level, a short one repeated to fill it; None for silence."""
    if not len(samples):
        return None
    centred = samples - samples.mean()
    level = float(centred.std())
    if level < _SILENCE:
        return None
    return np.resize(centred * np.float32(LEVEL / level), WINDOW)


def window_mel(window: Floats) -> Floats:
    """The log-mel spectrogram of a levelled window, (187, 96)."""
    return log_mel(window)[:FRAMES]
