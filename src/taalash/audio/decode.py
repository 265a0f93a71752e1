"""Packets -> samples, for files and pipes, through PyAV."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import BinaryIO

import av
import numpy as np

from taalash.audio.base import MAX_SECONDS, Audio, check_format, check_length
from taalash.audio.container import file_bytes, open_pipe, without_surrogates
from taalash.audio.demux import Demuxer, FileDemuxer, Packet
from taalash.audio.layout import ByteRange, ogg_links
from taalash.core.arrays import Floats
from taalash.core.errors import AudioError

_DAMAGE_WARNING = "damaged frames were skipped"


class _Decoder(Audio):
    """What files and pipes share: packets in, blocks of samples out."""

    _block_seconds = 3.0

    def __init__(self, path: str | None) -> None:
        super().__init__(path)
        self._converters: dict[tuple[str, str, int], av.AudioResampler] = {}

    def _warn_if(self, damaged: bool) -> None:
        if damaged and _DAMAGE_WARNING not in self.warnings:
            self.warnings.append(_DAMAGE_WARNING)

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
        check_format(block.sample_rate, channels, self.path)
        block.pts = None
        kind = (block.format.name, block.layout.name, block.sample_rate)
        if kind not in self._converters:
            self._converters[kind] = av.AudioResampler(format="flt")
        for packed in self._converters[kind].resample(block):
            yield np.asarray(packed.to_ndarray(), np.float32).reshape(-1, channels), block.sample_rate


def _decoded(demuxer: Demuxer, packets: Iterable[Packet]) -> Iterator[av.AudioFrame]:
    decode = demuxer.stream.codec_context.decode
    for packet in chain(packets, [None]):
        try:
            yield from decode(packet)
        except av.FFmpegError:
            demuxer.damaged = True


class AudioFile(_Decoder):
    """A local audio or video file. Raises `AudioError` if it cannot be read.

    `container` is FFmpeg's name for its format, which is told by content. `tags` are named as FFmpeg names them,
    in lower case. A chained Ogg file has several `links`, and the tags of the first; any other file has one.
    """

    path: str

    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__(os.fspath(path))
        with file_bytes(self.path) as file:
            self._parts: list[ByteRange | None] = [*ogg_links(file)] or [None]
        self.links = range(len(self._parts))
        self._open_link, self._demuxer = 0, FileDemuxer(self.path, self._parts[0])
        self.container = self._demuxer.format
        tags = {**self._demuxer.stream.metadata, **self._demuxer.container.metadata}
        self.tags = {without_surrogates(name).lower(): without_surrogates(value) for name, value in tags.items()}
        self._early = 0.0
        if self._demuxer.stated_seconds > MAX_SECONDS:
            try:
                check_length(self.duration, self.path)
            except AudioError:
                self.close()
                raise

    def close(self) -> None:
        self._demuxer.close()

    def demuxer(self, link: int) -> FileDemuxer | None:
        """One link's packets; None for a link that is cut short or holds no sound. The last one is closed."""
        if link != self._open_link:
            try:
                opened = FileDemuxer(self.path, self._parts[link])
            except AudioError as error:
                if isinstance(error.__cause__, OSError):
                    raise
                self._warn_if(True)
                return None
            self._demuxer.close()
            self._open_link, self._demuxer = link, opened
        return self._demuxer

    @cached_property
    def _link_seconds(self) -> list[float]:
        lengths = []
        for link in self.links:
            seconds = 0.0
            if demuxer := self.demuxer(link):
                seconds = demuxer.measure() or sum(len(b) / rate for b, rate in self._link_blocks(demuxer, 0.0, None))
            lengths.append(seconds)
            check_length(sum(lengths), self.path)
        return lengths

    @property
    def duration(self) -> float:
        return sum(self._link_seconds)

    def _blocks(self, start: float, seconds: float | None) -> Iterator[tuple[Floats, int]]:
        decoded = 0.0
        for link in self.links:
            if start and link != self.links[-1] and start >= self._link_seconds[link]:
                start -= self._link_seconds[link]
            elif (seconds is None or decoded < seconds) and (demuxer := self.demuxer(link)):
                wanted = None if seconds is None else seconds - decoded
                for block, rate in self._link_blocks(demuxer, 0.0 if decoded else start, wanted):
                    decoded += len(block) / rate
                    check_length(decoded, self.path)
                    yield block, rate
        if not decoded and not start and self.warnings:
            raise AudioError("none of its sound can be decoded", self.path)

    def _link_blocks(self, demuxer: FileDemuxer, start: float, seconds: float | None) -> Iterator[tuple[Floats, int]]:
        for block, rate in self._gathered(self._span(demuxer, start, seconds)):
            late = block[round(self._early * rate) :]
            self._early = max(0.0, self._early - len(block) / rate)
            self._warn_if(demuxer.damaged)
            yield late, rate
        self._warn_if(demuxer.damaged)

    def _span(self, demuxer: FileDemuxer, start: float, seconds: float | None) -> Iterator[av.AudioFrame]:
        """The frames that cover the span. `_early` is how much of the first one lies before it."""
        self._early = 0.0
        was_damaged = demuxer.damaged
        packets, time = demuxer.packets_before(start)
        frames = _decoded(demuxer, packets)
        for frame in frames:
            if time is None:
                time = start if frame.pts is None else demuxer.seconds_at(frame.pts)
                demuxer.damaged = was_damaged  # a decoder may stumble on the first frame after a seek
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
        self._demuxer = Demuxer(open_pipe(pipe), None)
        self._seconds = 0.0

    def close(self) -> None:
        self._demuxer.close()

    @property
    def duration(self) -> float:
        """Seconds decoded so far."""
        return self._seconds

    def _blocks(self, start: float, seconds: float | None) -> Iterator[tuple[Floats, int]]:
        if start or seconds is not None:
            raise AudioError("a stream cannot be read in excerpts")
        for block, rate in self._gathered(_decoded(self._demuxer, self._demuxer.packets())):
            self._seconds += len(block) / rate
            self._warn_if(self._demuxer.damaged)
            yield block, rate
