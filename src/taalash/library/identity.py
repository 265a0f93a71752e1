"""Knowing a recording again after it was moved, copied or retagged, without decoding it."""

import hashlib
from functools import cached_property

from taalash.audio import AudioFile

# Labels are stored under this key, so these numbers are part of the labels' format.
_PLACES = 8
_BYTES_A_PLACE = 16_384
_SECONDS_A_PLACE = 1.0


class IdentifiedFile(AudioFile):
    """An audio file that can tell which recording it holds."""

    @cached_property
    def recording(self) -> str:
        """A hash of the length and of the encoded sound at eight places. No tag takes part in it."""
        seconds = round(self.duration)
        digest = hashlib.sha256(str(seconds).encode())
        warnings = list(self.warnings)
        for start in sorted({seconds * place // _PLACES for place in range(_PLACES)}):
            digest.update(self._encoded(start))
        self.warnings[:] = warnings
        return digest.hexdigest()[:32]

    def _encoded(self, start: float) -> bytes:
        packets, clock = self._packets_before(start)
        held, sound = b"", bytearray()
        for packet in packets:
            if not packet.size:
                continue
            # A packet counts only once another follows it: the last may have a trailing tag stuck to it.
            sound += held
            time = (packet.pts - self._origin) * self._tick if clock is None and packet.pts is not None else clock
            if len(sound) >= _BYTES_A_PLACE or (time or 0) >= start + _SECONDS_A_PLACE:
                break
            held = bytes(packet) if time is None or time >= start else b""
            if clock is not None:
                clock += (packet.duration or 0) * self._tick
        return bytes(sound[:_BYTES_A_PLACE])

    @property
    def container(self) -> str:
        """FFmpeg's first name for the file's format, which it tells by content."""
        return str(self._container.format.name).partition(",")[0]
