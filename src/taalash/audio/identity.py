"""Knowing a recording again after it was moved, copied or retagged, without decoding it."""

import hashlib
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from taalash.audio import AudioFile

# Labels are stored under this key, so these numbers are part of the labels' format.
_PLACES = 8
_BYTES_A_PLACE = 16_384
_SECONDS_A_PLACE = 1.0
_FEWEST_WORDS = 512
_ROUNDING = 1e-7


class IdentifiedFile(AudioFile):
    """An audio file that can tell which recording it holds."""

    @cached_property
    def recording(self) -> str:
        """A hash of the length and of the encoded sound at eight places. No tag takes part in it."""
        warnings = list(self.warnings)
        sound = self._encoded(0)  # first, as going back reopens the file and loses FFmpeg's index of an MP3's frames
        seconds = round(self.duration)
        sound += b"".join(map(self._encoded, sorted({seconds * place // _PLACES for place in range(_PLACES)} - {0})))
        words = np.frombuffer(sound, np.uint64, len(sound) // 8)
        if seconds > _PLACES and len(np.unique(words)) < _FEWEST_WORDS:  # silence, which other recordings share
            sound = self.sound_hash().encode()
        self.warnings[:] = warnings
        return hashlib.sha256(str(seconds).encode() + sound).hexdigest()[:32]

    def _encoded(self, start: float) -> bytes:
        """The bytes of the packets that begin in the second after `start`."""
        is_pcm = self._stream.codec_context.name.startswith("pcm_")
        sound = bytearray()
        # The last packet is left out, as it may have a trailing tag stuck to it.
        timed = self._timed(start)
        for time, packet in timed if is_pcm else (first for first, _ in pairwise(timed)):
            if len(sound) >= _BYTES_A_PLACE or (not is_pcm and time >= start + _SECONDS_A_PLACE):
                break
            if time >= start - _ROUNDING:
                sound += bytes(packet)
            elif is_pcm and packet.duration:  # each version of FFmpeg cuts these into packets differently
                sound += bytes(packet)[round((start - time) / self._tick) * packet.size // packet.duration :]
        return bytes(sound[:_BYTES_A_PLACE])

    def _timed(self, start: float) -> Iterator[tuple[float, Any]]:
        """Each packet from a little before `start`, with its time in seconds."""
        packets, clock = self._packets_before(start)
        for packet in packets:
            if clock is not None:
                time, clock = clock, clock + (packet.duration or 0) * self._tick
            else:
                time = start if packet.pts is None else (packet.pts - self._origin) * self._tick
            if packet.size:
                yield time, packet

    def sound_hash(self) -> str:
        """A hash of all the encoded sound."""
        digest = hashlib.sha256()
        for packet in self._packets_before(0.0)[0]:
            digest.update(bytes(packet))
        return digest.hexdigest()

    @property
    def container(self) -> str:
        """FFmpeg's first name for the file's format, which it tells by content."""
        return str(self._container.format.name).partition(",")[0]
