"""Paths and arrays behind one interface."""

import os
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from taalash.audio.base import Audio, check_format, check_length
from taalash.audio.decode import AudioFile
from taalash.audio.framing import joined
from taalash.core.arrays import Floats
from taalash.core.errors import AudioError, UsageError

Source: TypeAlias = str | os.PathLike[str] | NDArray[Any]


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

    def _blocks(self, start: float, seconds: float | None) -> Iterator[tuple[Floats, int]]:
        first = round(start * self._rate)
        span = self._samples[first : None if seconds is None else first + round(seconds * self._rate) + 1]
        step = 3 * round(self._rate)
        for offset in range(0, len(span), step):
            block = span[offset : offset + step].astype(np.float32)
            if span.dtype.kind != "f":
                half_range = 2.0 ** (8 * span.dtype.itemsize - 1)
                block = block / half_range - (span.dtype.kind == "u")
            yield block, self._rate


def open_audio(source: Source, sample_rate: int | None = None) -> Audio:
    """Open a path, or wrap an array of samples, which needs its `sample_rate` in Hz."""
    if isinstance(source, np.ndarray):
        if sample_rate is None:
            raise UsageError("an array of samples needs its sample_rate")
        return AudioArray(source, sample_rate)
    return AudioFile(source)


def read_audio(path: str | os.PathLike[str], rate: int) -> Floats:
    """A whole file as mono float32 samples at `rate` Hz."""
    with AudioFile(path) as audio:
        return joined(audio.stream(rate))
