"""What every kind of audio input offers, and the limits on it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np
import soxr

from taalash.audio.framing import joined
from taalash.core.arrays import Floats
from taalash.core.errors import AudioError

MAX_SECONDS = 24 * 3600
MAX_CHANNELS = 32
MIN_RATE, MAX_RATE = 4_000, 6_144_000  # FFmpeg decodes DSD at an eighth of its bit rate: this is DSD1024
# Float files scaled like 32-bit integers exist; anything beyond that is not sound.
MAX_SAMPLE = 2.0**32


def check_format(rate: int, channels: int, path: str | None) -> None:
    """Refuse a sample rate or a number of channels beyond the limits."""
    if not MIN_RATE <= rate <= MAX_RATE:
        raise AudioError(f"its sample rate, {rate} Hz, is outside {MIN_RATE} to {MAX_RATE}", path)
    if not 1 <= channels <= MAX_CHANNELS:
        raise AudioError(f"it has {channels} channels; the limit is {MAX_CHANNELS}", path)


def check_length(seconds: float, path: str | None) -> None:
    """Refuse a recording that is longer than the limit."""
    if seconds > MAX_SECONDS:
        raise AudioError(f"it is longer than the limit of {MAX_SECONDS // 3600} hours", path)


class Audio(ABC):
    """A recording that gives mono float32 samples at any rate.

    `path` is None for arrays and pipes. `warnings` fills as damage is met.
    """

    def __init__(self, path: str | None) -> None:
        self.path = path
        self.warnings: list[str] = []

    @property
    @abstractmethod
    def duration(self) -> float:
        """Seconds of sound that are really there, whatever the header says."""

    @abstractmethod
    def _blocks(self, start: float, seconds: float | None) -> Iterator[tuple[Floats, int]]:
        """Yield (frames, channels) float32 blocks with their sample rate, from `start` on."""

    def stream(self, rate: int) -> Iterator[Floats]:
        """Yield the whole recording as mono blocks of a few seconds, in flat memory."""
        return self._mono(self._blocks(0.0, None), rate)

    def excerpt(self, start: float, seconds: float, rate: int) -> Floats:
        """Mono samples from `start`; fewer than asked for where the recording ends."""
        return joined(self._mono(self._blocks(start, seconds), rate))[: round(seconds * rate)]

    def close(self) -> None:  # noqa: B027 - only files hold anything
        """Release the file."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _mono(self, blocks: Iterable[tuple[Floats, int]], rate: int) -> Iterator[Floats]:
        mixer = _Mixer()
        resampler, source_rate = None, rate
        nothing = np.empty(0, np.float32)
        for block, block_rate in blocks:
            if not np.abs(block).max(initial=0) <= MAX_SAMPLE:
                raise AudioError("it holds samples that are not finite numbers (NaN or infinity)", self.path)
            if block_rate != source_rate:
                if resampler is not None:
                    yield resampler.resample_chunk(nothing, last=True)
                source_rate = block_rate
                resampler = None if block_rate == rate else soxr.ResampleStream(block_rate, rate, 1)
            mono = mixer.mix(block)
            yield mono if resampler is None else resampler.resample_chunk(mono)
        if resampler is not None:
            yield resampler.resample_chunk(nothing, last=True)


class _Mixer:
    """Averages channels, turning over any that would cancel the loudest one."""

    def __init__(self) -> None:
        self._products = np.zeros((0, 0))

    def mix(self, block: Floats) -> Floats:
        channels = block.shape[1]
        if channels == 1:
            return np.ascontiguousarray(block[:, 0])
        if len(self._products) != channels:
            self._products = np.zeros((channels, channels))
        # Summed over all that was heard, so that the signs settle instead of clicking at each block.
        sample = block[::8].astype(np.float64)
        self._products += sample.T @ sample
        agreement = self._products[self._products.diagonal().argmax()]
        signs = np.where(agreement < 0, -1.0, 1.0)
        weights = (signs * signs[0] / channels).astype(np.float32)
        mono = block[:, 0] * weights[0]
        for channel in range(1, channels):
            mono += block[:, channel] * weights[channel]
        return np.asarray(mono)
