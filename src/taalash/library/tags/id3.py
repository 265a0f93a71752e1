"""Formats that hold an ID3v2 tag: MP3, AIFF and WAV.

Only the genre and taalash's own frames are parsed for writing. All others pass through as bytes, because
mutagen would merge, re-encode or drop some of them.
"""

import io
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from mutagen import aiff, id3, wave

from taalash.core.errors import TagError
from taalash.library.tags import riff
from taalash.library.tags.base import GENRE, MARKS, TALA, Slots, Tags

_GENRE_TEXT = "TXXX:GENRE"
_HAS_TAG, _HAS_INFO, _YES = "ID3", "INFO", ["yes"]
_FRAMES = {GENRE: ("TCON", _GENRE_TEXT), TALA: ("TXXX:TALA",), **{mark: (f"TXXX:{mark}",) for mark in MARKS.values()}}
_FRAME_SLOTS = tuple(slot for slots in _FRAMES.values() for slot in slots)
_INFO = {GENRE: "IGNR", TALA: "TALA"}
_V1_BYTES = 256


class _GenreOnly(dict[str, Any]):
    """Parses TCON alone, but knows every frame's name: mutagen tells iTunes' wrong frame sizes by counting them."""

    def __contains__(self, name: object) -> bool:
        return name in id3.Frames


class _Id3(Tags):
    places = _FRAMES
    _kind: Any

    def _load(self, **options: Any) -> Any:
        """The ID3v2 tag, or None."""
        return self._kind(self.path, load_v1=False, **options).tags

    def _new(self) -> Any:
        file = self._kind(self.path, load_v1=False)
        file.add_tags()
        return file.tags

    def _save(self, tag: Any, version: int) -> None:
        tag.save(self.path, v2_version=version, v23_sep=None)

    def _delete(self, tag: Any) -> None:
        tag.delete(self.path)

    def _read(self) -> Slots:
        tag = self._load(translate=False)
        held = {key.upper(): frame for key, frame in (tag or {}).items()}
        slots = {slot: list(map(str, held[slot].text)) if slot in held else [] for slot in _FRAME_SLOTS}
        return slots | {_HAS_TAG: [] if tag is None else _YES}

    def _text(self, slot: str, stored: str) -> str:
        return ", ".join(id3.TCON(text=[stored]).genres) if slot == "TCON" else stored

    def with_values(self, values: Mapping[str, str | None]) -> Slots:
        slots = super().with_values(values) | {_HAS_TAG: _YES}
        if genre := values.get(GENRE):
            # Readers take "80", "(80)" and "RX" for ID3v1's numbers. FFmpeg does so even for "80s", but it
            # lets a later frame of this name stand in.
            spellings = (genre, f"{genre} ", f" {genre}")
            slots["TCON"] = [next((s for s in spellings if self._text("TCON", s).strip() == genre), genre)]
            slots[_GENRE_TEXT] = [genre] if genre.lstrip("(+-")[:1].isdigit() else []
        return slots

    def write(self, slots: Slots) -> None:
        changed = {slot: values for slot, values in self._differing(slots).items() if slot in _FRAME_SLOTS}
        tag = self._load(known_frames=_GenreOnly(TCON=id3.TCON), translate=False)
        if not slots[_HAS_TAG]:
            self._delete(tag)
            return
        if tag is None:
            tag, version = self._new(), 3
        elif (version := tag.version[1]) == 2:  # which nothing writes any more
            tag, version = self._load(), 4
            if tag.unknown_frames:
                raise TagError("its ID3v2.2 tag holds frames that would be lost in a newer version", self.path)
        tag.unknown_frames[:] = [raw for raw in tag.unknown_frames if _text_frame_key(raw, version) not in changed]
        for slot, values in changed.items():
            for key in [key for key in tag if key.upper() == slot]:
                del tag[key]
            if values:
                encoding = id3.Encoding.LATIN1 if "".join(values).isascii() else id3.Encoding.UTF16
                name, _, description = slot.partition(":")
                tag.add(id3.Frames[name](encoding=encoding, desc=description, text=values))
        self._save(tag, version)

    def others(self) -> set[str]:
        frames = (self._load() or {}).items()
        return {repr(frame) for key, frame in frames if key.upper() not in _FRAME_SLOTS}


def _text_frame_key(raw: bytes, version: int) -> str | None:
    """The key of a TXXX frame that is held as bytes."""
    if not raw.startswith(b"TXXX"):
        return None
    size = bytes(len(raw) >> shift & 0x7F for shift in (21, 14, 7, 0))
    return next(map(str.upper, id3.ID3(io.BytesIO(b"ID3" + bytes([version, 0, 0]) + size + raw), load_v1=False)), None)


class Mp3Tags(_Id3):
    """MP3. An ID3v1 or APEv2 tag at its end is never touched."""

    def _load(self, **options: Any) -> Any:
        with suppress(id3.ID3NoHeaderError):
            return id3.ID3(self.path, load_v1=False, **options)
        return None

    def _new(self) -> Any:
        """Players ignore ID3v1 once there is an ID3v2 tag, so a new one starts with what that says."""
        with suppress(id3.ID3NoHeaderError):
            tag = id3.ID3(self.path, v2_version=3)
            for comment in tag.getall("COMM"):
                comment.desc = ""
            return tag
        return id3.ID3()

    def with_values(self, values: Mapping[str, str | None]) -> Slots:
        slots = super().with_values(values)
        if not self.slots[_HAS_TAG] and GENRE not in values:
            slots["TCON"] = [genre for frame in self._new().getall("TCON") for genre in frame.text]
        return slots

    def _save(self, tag: Any, version: int) -> None:
        # mutagen would rewrite an ID3v1 tag from the ID3v2 one, so it is hidden behind zeros meanwhile.
        os.truncate(self.path, self.path.stat().st_size + _V1_BYTES)
        super()._save(tag, version)
        os.truncate(self.path, self.path.stat().st_size - _V1_BYTES)

    def _delete(self, tag: Any) -> None:
        id3.delete(self.path, delete_v1=False)


class AiffTags(_Id3):
    """AIFF."""

    _kind = aiff.AIFF


class WavTags(_Id3):
    """WAV, whose readers look either at an ID3 chunk or at the INFO list. Both are written."""

    _kind = wave.WAVE
    places = _FRAMES | {field: (*_FRAMES[field], key) for field, key in _INFO.items()}

    def _read(self) -> Slots:
        items = riff.read_info(self.path)
        texts = [(key, value.rstrip(b"\0").decode(errors="surrogateescape")) for key, value in items or ()]
        slots = {slot: [text for key, text in texts if key == slot] for slot in _INFO.values()}
        return super()._read() | slots | {_HAS_INFO: [] if items is None else _YES}

    def with_values(self, values: Mapping[str, str | None]) -> Slots:
        slots = super().with_values(values)
        # A new INFO list would hide an existing ID3 tag from FFmpeg.
        if self.slots[_HAS_INFO] or not self.slots[_HAS_TAG]:
            slots |= {key: [text] for field, key in _INFO.items() if (text := values.get(field))} | {_HAS_INFO: _YES}
        return slots

    def write(self, slots: Slots) -> None:
        changed = self._differing(slots).keys() & _INFO.values()
        if changed:
            kept = [item for item in riff.read_info(self.path) or () if item[0] not in changed]
            new = [
                (key, text.encode(errors="surrogateescape") + b"\0") for key in sorted(changed) for text in slots[key]
            ]
            riff.write_info(self.path, kept + new if slots[_HAS_INFO] else None)
        super().write(slots)

    def others(self) -> set[str]:
        return super().others() | {repr(item) for item in riff.read_info(self.path) or () if item[0] not in self.slots}
