"""Paths, arrays and spans behind one interface."""

import math
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from taalash.audio.base import BLOCK_SECONDS, Audio, Block, check_format, check_length
from taalash.audio.decode import AudioFile
from taalash.audio.framing import joined
from taalash.core.arrays import Floats
from taalash.core.errors import AudioError, UsageError
from taalash.core.storage import PathLike

Source: TypeAlias = PathLike | NDArray[Any]


class AudioArray(Audio):
    """Samples in memory: (frames,), (frames, channels) or (channels, frames); float or integer PCM."""

    def __init__(self, samples: NDArray[Any], rate: int) -> None:
        super().__init__(None)
        if samples.ndim not in (1, 2) or samples.dtype.kind not in "fiu":
            raise AudioError(f"samples must be real numbers in 1 or 2 axes, not {samples.dtype}{samples.shape}")
        if samples.ndim == 1:
            samples = samples[:, None]
        elif 0 < samples.shape[0] < samples.shape[1]:
            samples = samples.T
        self._samples, self._rate = samples, rate
        check_format(rate, samples.shape[1], None)
        check_length(self.duration, None)

    @property
    def duration(self) -> float:
        return len(self._samples) / self._rate

    def blocks(self, start: float, seconds: float) -> Iterator[Block]:
        first = round(start * self._rate)
        span = self._samples[first : first + round(min(seconds, self.duration) * self._rate) + 1]
        step = round(BLOCK_SECONDS * self._rate)
        for offset in range(0, len(span), step):
            block = span[offset : offset + step].astype(np.float32)
            if span.dtype.kind != "f":
                half_range = 2.0 ** (8 * span.dtype.itemsize - 1)
                block = block / half_range - (span.dtype.kind == "u")
            yield Block(list(block.T), self._rate)


class AudioSpan(Audio):
    """Part of a recording as a recording of its own, such as a track of an album in one file.

    `start` and `end` are seconds, and no `end` is the recording's. Closing the span closes the recording.
    """

    def __init__(self, audio: Audio, start: float, end: float | None = None) -> None:
        if not 0 <= start <= (math.inf if end is None else end):
            raise UsageError(f"a span cannot run from {start} to {end} seconds", audio.path)
        super().__init__(audio.path)
        self.warnings = audio.warnings
        self._audio, self._start, self._end = audio, start, math.inf if end is None else end

    @property
    def duration(self) -> float:
        return max(0.0, min(self._end, self._audio.duration) - self._start)

    def blocks(self, start: float, seconds: float) -> Iterator[Block]:
        left = min(seconds, self.duration - start)
        for block in self._audio.blocks(self._start + start, left) if left > 0 else ():
            yield block.cut(0, max(0, round(left * block.rate)))
            left -= block.seconds

    def close(self) -> None:
        self._audio.close()


def open_audio(source: Source, sample_rate: int | None = None) -> Audio:
    """Open a path, or wrap an array of samples, which needs its `sample_rate` in Hz."""
    if isinstance(source, np.ndarray):
        if sample_rate is None:
            raise UsageError("an array of samples needs its sample_rate")
        return AudioArray(source, sample_rate)
    return AudioFile(source)


def read_audio(path: PathLike, rate: int) -> Floats:
    """A whole file as mono float32 samples at `rate` Hz."""
    with AudioFile(path) as audio:
        return joined(audio.stream(rate))
