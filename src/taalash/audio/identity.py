"""Knowing a recording again after it was moved, copied or retagged, without decoding it.

The key is a hash of samples of the encoded sound, taken as one string of bytes. Places in that string are counted
in bytes, so neither timestamps nor the sizes of packets take part, and neither do tags, headers or names.
Labels are stored under the key: the sizes here and the choice of samples are part of the labels' format.
"""

import hashlib
from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from taalash.audio.decode import AudioFile
from taalash.audio.demux import BARE_FORMATS, FileDemuxer, Packet
from taalash.audio.files import file_bytes
from taalash.audio.layout import read_at

_KEY_DIGITS = 32
# The sound of these formats is one stretch of the file, so its length and any part of it cost nothing to find.
_UNBROKEN_FORMATS = BARE_FORMATS | {"aiff", "w64", "wav"}
_PLACES, _BYTES_A_PLACE = 16, 32 << 10
_WHOLE_BYTES = 2 << 20
# Of other formats only the two ends can be found without timestamps. Each grows until it reaches past silence.
_END_BYTES = (384 << 10, 2 << 20, 16 << 20)
_SILENT_SHARE = 1 / 8  # encoded silence repeats itself: fewer of a sample's 8-byte words than this are distinct
_SEEK_SLACK_BYTES = 16 << 10  # the first packet after a seek may be part of one
_USUAL_BIT_RATE = 96_000


def recording_key(file: AudioFile) -> str:
    """32 hexadecimal digits that tell this recording from any other, from under a megabyte of most files."""
    samples = _spread_samples(file) if file.container in _UNBROKEN_FORMATS else _end_samples(file)
    return (_hash(samples) if samples else sound_hash(file))[:_KEY_DIGITS]


def sound_hash(file: AudioFile) -> str:
    """A hash of all the encoded sound."""
    if file.container not in _UNBROKEN_FORMATS:
        return _hash(_all_packets(file))
    start, end = _extent(file)
    with file_bytes(file.path) as raw:
        return _hash(read_at(raw, at, min(_WHOLE_BYTES, end - at)) for at in range(start, end, _WHOLE_BYTES))


def _hash(parts: Iterable[bytes | Packet]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()


def _is_silence(sample: bytes, telling_bytes: int) -> bool:
    words = np.sort(np.frombuffer(sample, np.uint64, len(sample) // 8))
    return bool(8 * np.count_nonzero(words[1:] != words[:-1]) < _SILENT_SHARE * telling_bytes)


def _spread_samples(file: AudioFile) -> list[bytes] | None:
    """The length, and samples from start to end. None for sound that is short or mostly silence."""
    start, end = _extent(file)
    if end - start <= _WHOLE_BYTES:
        return None
    offsets = (start + (end - start - _BYTES_A_PLACE) * place // (_PLACES - 1) for place in range(_PLACES))
    with file_bytes(file.path) as raw:
        samples = [read_at(raw, offset, _BYTES_A_PLACE) for offset in offsets]
    if sum(_is_silence(sample, _BYTES_A_PLACE) for sample in samples) > _PLACES // 2:
        return None
    return [str(end - start).encode(), *samples]


def _extent(file: AudioFile) -> tuple[int, int]:
    """The offsets of an unbroken format's first byte of sound, and of the byte after its last."""
    demuxer = file.demuxer(0)
    assert demuxer
    start, end = demuxer.first_packet[0], demuxer.sound_end
    if file.container not in BARE_FORMATS and (packets := _last_packets(demuxer, 1)):
        end = min(end, packets[-1].pos + packets[-1].size)
    return start, end


def _end_samples(file: AudioFile) -> list[bytes] | None:
    """The opening and the ending. None if one is silence for as far as it may grow."""
    samples = []
    for read in (_opening, _ending):
        for size in _END_BYTES:
            sample = read(file, size)
            if len(sample) < size:
                return [sample]  # it is all that there is
            if not _is_silence(sample, _END_BYTES[0]):
                samples.append(sample)
                break
        else:
            return None
    return samples


def _all_packets(file: AudioFile) -> Iterator[Packet]:
    for demuxer in filter(None, map(file.demuxer, file.links)):
        demuxer.rewind()
        yield from demuxer.packets()


def _opening(file: AudioFile, size: int) -> bytes:
    sound = bytearray()
    for packet in _all_packets(file):
        sound += packet
        if len(sound) >= size:
            break
    return bytes(sound[:size])


def _ending(file: AudioFile, size: int) -> bytes:
    sound = b""
    for demuxer in filter(None, map(file.demuxer, reversed(file.links))):
        sound = b"".join(_last_packets(demuxer, size - len(sound))) + sound
        if len(sound) >= size:
            break
    return sound[-size:]


def _last_packets(demuxer: FileDemuxer, size: int) -> deque[Packet]:
    """Packets that hold the last `size` bytes, or all there are. Where a seek lands changes only the cost."""
    size += _SEEK_SLACK_BYTES
    back_seconds = 1.2 * 8 * size / (demuxer.stream.codec_context.bit_rate or _USUAL_BIT_RATE)
    while True:
        start = demuxer.stated_seconds - back_seconds
        packets = demuxer.packets_from(start) if start > 0 else None
        if packets is None:
            demuxer.rewind()
        kept: deque[Packet] = deque()
        held = 0
        for packet in packets or demuxer.packets():
            kept.append(packet)
            held += packet.size
            while held - kept[0].size >= size:
                held -= kept.popleft().size
        if packets is None or held >= size:
            return kept
        back_seconds *= 4
