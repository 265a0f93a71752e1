"""Decoding files and pipes through PyAV."""

import os
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any, BinaryIO

import av
import numpy as np
from av.container import InputContainer

from taalash.audio.base import MAX_SECONDS, Audio
from taalash.audio.container import default_stream, open_file, open_pipe
from taalash.core.arrays import Floats
from taalash.core.errors import AudioError

# Decoders need a few frames before the wanted one to fill their state.
_RUN_UP_SECONDS = 0.15
_DAMAGE_WARNING = "damaged frames were skipped"


class _Decoder(Audio):
    """What files and pipes share: packets in, blocks of samples out."""

    _block_seconds = 3.0

    def _attach(self, container: InputContainer) -> None:
        self._container = container
        try:
            self._stream = default_stream(container, self.path)
            codec = self._stream.codec_context
            if not codec.sample_rate:
                raise AudioError("it is not audio in a known format (no sound was found in it)", self.path)
            self._check_format(codec.sample_rate, codec.layout.nb_channels)
        except AudioError:
            container.close()
            raise
        codec.thread_count = 1
        self._tick = float(self._stream.time_base or Fraction(1, codec.sample_rate))
        self._origin = self._stream.start_time or 0
        self._converters: dict[tuple[str, str, int], av.AudioResampler] = {}

    def close(self) -> None:
        self._container.close()

    def _warn_of_damage(self) -> None:
        if _DAMAGE_WARNING not in self.warnings:
            self.warnings.append(_DAMAGE_WARNING)

    def _packets(self) -> Iterator[Any]:
        failures = 0
        while failures < 100:
            try:
                yield from self._container.demux(self._stream)
                return
            except av.InvalidDataError:
                failures += 1
                self._warn_of_damage()
            except av.FFmpegError as error:
                if isinstance(error, OSError):
                    raise AudioError(f"it cannot be read ({error.strerror})", self.path) from error
                self._warn_of_damage()
                return

    def _frames(self, packets: Iterable[Any]) -> Iterator[av.AudioFrame]:
        decode = self._stream.codec_context.decode
        for packet in packets:
            try:
                yield from decode(packet)
            except av.FFmpegError:
                self._warn_of_damage()

    def _gathered(self, frames: Iterable[av.AudioFrame]) -> Iterator[tuple[Floats, int]]:
        """Join frames into blocks before NumPy sees them: a call a frame would cost more than decoding."""
        queue, enough = av.AudioFifo(), 0.0
        for frame in frames:
            frame.pts = None
            try:
                queue.write(frame)
            except ValueError:  # the format changed, as in joined files
                yield from self._emptied(queue)
                queue, enough = av.AudioFifo(), 0.0
                queue.write(frame)
            enough = enough or self._block_seconds * frame.sample_rate
            if queue.samples >= enough:
                yield from self._emptied(queue)
        yield from self._emptied(queue)

    def _emptied(self, queue: av.AudioFifo) -> Iterator[tuple[Floats, int]]:
        block = queue.read()
        if block is None:
            return
        channels = block.layout.nb_channels
        self._check_format(block.sample_rate, channels)
        block.pts = None
        kind = (block.format.name, block.layout.name, block.sample_rate)
        if kind not in self._converters:
            self._converters[kind] = av.AudioResampler(format="flt")
        for packed in self._converters[kind].resample(block):
            yield np.asarray(packed.to_ndarray(), np.float32).reshape(-1, channels), block.sample_rate


class AudioFile(_Decoder):
    """A local audio or video file. Raises `AudioError` if it cannot be read."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__(os.fspath(path))
        self._open()
        self._trusts_timestamps = True
        self._early: float = 0.0
        if self._stated_seconds() > MAX_SECONDS:
            try:
                self._check_length(self.duration)
            except AudioError:
                self.close()
                raise

    @property
    def tags(self) -> dict[str, str]:
        """The file's tags as FFmpeg names them, keys in lower case."""
        return {k.lower(): v for k, v in {**self._stream.metadata, **self._container.metadata}.items()}

    def _open(self) -> None:
        assert self.path is not None
        self._attach(open_file(self.path))
        self._at_start = True

    def _rewind(self) -> None:
        if not self._at_start:
            self.close()
            self._open()
        self._at_start = False

    def _seek(self, seconds: float) -> bool:
        self._at_start = False
        try:
            self._container.seek(self._origin + int(seconds / self._tick), stream=self._stream)
        except av.FFmpegError:
            return False
        return True

    def _stated_seconds(self) -> float:
        if self._stream.duration:
            return self._stream.duration * self._tick
        return (self._container.duration or 0) / av.time_base

    @cached_property
    def duration(self) -> float:
        stated = self._stated_seconds()
        seconds = self._end_near(stated) or self._counted_seconds()
        self._check_length(seconds)
        return seconds

    def _end_near(self, stated: float) -> float | None:
        """The time of the last packet, if it bears the header out."""
        if stated < 5 or not self._seek(stated - 2):
            return None
        end = None
        for packet in self._packets():
            if packet.pts is not None:
                end = (packet.pts + (packet.duration or 0) - self._origin) * self._tick
                if not stated - 30 < end < stated + 1:
                    return None
        return end if end is not None and end > stated - 1 else None

    def _counted_seconds(self) -> float:
        self._rewind()
        ticks, last = 0, None
        for packet in self._packets():
            ticks += packet.duration or 0
            if packet.pts is not None:
                self._trusts_timestamps &= last is None or packet.pts >= last
                last = packet.pts
            self._check_length(ticks * self._tick)
        if ticks:
            return ticks * self._tick
        return sum(len(block) / rate for block, rate in self._blocks(0.0, None))

    def _blocks(self, start: float, seconds: float | None) -> Iterator[tuple[Floats, int]]:
        packets, time = self._packets_before(start)
        heard = 0.0
        for block, rate in self._gathered(self._span(self._frames(packets), time, start, seconds)):
            late = block[round(self._early * rate) :]
            self._early = max(0.0, self._early - len(block) / rate)
            heard += len(late) / rate
            self._check_length(heard)
            yield late, rate
        if not heard and not start and self.warnings:
            raise AudioError("none of its sound can be decoded", self.path)

    def _packets_before(self, start: float) -> tuple[Iterator[Any], float | None]:
        """Packets from a little before `start`, and their first time if timestamps cannot tell."""
        target = start - _RUN_UP_SECONDS
        if target > 0 and self._trusts_timestamps and self._seek(target):
            return self._packets(), None
        self._rewind()
        packets, time = self._packets(), 0.0
        while time < target and (packet := next(packets, None)) is not None:
            time += (packet.duration or 0) * self._tick
        return packets, time

    def _span(
        self, frames: Iterator[av.AudioFrame], time: float | None, start: float, seconds: float | None
    ) -> Iterator[av.AudioFrame]:
        """The frames that cover the span. `_early` is how much of the first one lies before it."""
        self._early = 0.0
        known_warnings = list(self.warnings)
        for frame in frames:
            if time is None:
                time = start if frame.pts is None else (frame.pts - self._origin) * self._tick
                self.warnings[:] = known_warnings  # a decoder may stumble on the first frame after a seek
            length = frame.samples / frame.sample_rate
            if time + length > start:
                self._early = max(0.0, start - time)
                yield frame
                break
            time += length
        else:
            return
        if seconds is None:
            yield from frames
            return
        left = seconds + self._early - length
        while left > 0 and (following := next(frames, None)) is not None:
            left -= following.samples / following.sample_rate
            yield following


class AudioPipe(_Decoder):
    """A stream that is read once, such as standard input. It has no limit on length."""

    _block_seconds = 0.5

    def __init__(self, pipe: BinaryIO) -> None:
        super().__init__(None)
        self._attach(open_pipe(pipe))
        self._heard = 0.0

    @property
    def duration(self) -> float:
        """Seconds heard so far."""
        return self._heard

    def _blocks(self, start: float, seconds: float | None) -> Iterator[tuple[Floats, int]]:
        if start or seconds is not None:
            raise AudioError("a stream cannot be read in excerpts")
        for block, rate in self._gathered(self._frames(self._packets())):
            self._heard += len(block) / rate
            yield block, rate
