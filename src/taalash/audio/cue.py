"""Cue sheets: the tracks of an album that is kept as one file."""

import codecs
import logging
import os
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path, PurePath, PureWindowsPath

from taalash.audio.discover import AUDIO_SUFFIXES
from taalash.audio.files import file_bytes, without_surrogates
from taalash.core.errors import AudioError
from taalash.core.storage import PathLike

log = logging.getLogger(__name__)

MAX_SHEET_BYTES = 1 << 20
_CD_FRAMES_PER_SECOND = 75
_COMMAND = re.compile(r"(?:REM\s+)?(FILE|TRACK|INDEX|TITLE|PERFORMER|GENRE)\s+(.*)", re.IGNORECASE)
_FILE = re.compile(r'"?(.*?)"?(?:\s+(?:WAVE|MP3|AIFF|FLAC|APE|MP4|BINARY|MOTOROLA))?', re.IGNORECASE)
_TRACK = re.compile(r"(\d{1,4})(?:\s+(\S+))?")
_INDEX = re.compile(r"(\d{1,2})\s+(\d{1,4}):(\d{1,2})(?::(\d{1,2}))?")


@dataclass(frozen=True)
class CueTrack:
    """From `start` to `end` seconds of the audio file `path`. The last track of a file has no `end`."""

    path: Path
    number: int
    start: float
    end: float | None = None
    title: str | None = None
    artist: str | None = None
    album: str | None = None
    genre: str | None = None


def read_cue(path: PathLike) -> list[CueTrack]:
    """The tracks of a sheet whose audio lies beside it. Raises `AudioError` for a sheet that cannot be used.

    A track runs from its `INDEX 01` to the next one, so a pregap ends the track before, as in a player.
    """
    sheet = Path(path)
    with file_bytes(os.fspath(path)) as file:
        raw = file.read(MAX_SHEET_BYTES + 1)
        beside = sorted(other.name for other in sheet.parent.iterdir() if _is_audio(other))
    if len(raw) > MAX_SHEET_BYTES:
        raise AudioError("it is too large to be a cue sheet", path)
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = raw.decode("utf-16", "replace")
    else:
        text = without_surrogates(raw.decode("utf-8-sig", "surrogateescape"))
    tracks = _parse(text, sheet)
    named = {track.path for track in tracks}
    # Sheets outlive conversions and renamings: `CDImage.wav` may by now be `Album.flac`.
    found = {name: _find(name, beside, sheet if len(named) == 1 else None) for name in named}
    return [replace(track, path=sheet.with_name(name)) for track in tracks if (name := found[track.path])]


def folder_tracks(folder: PathLike) -> dict[Path, list[CueTrack]]:
    """The tracks of each file that a sheet in this folder splits in two or more. A bad sheet is logged."""
    albums: dict[Path, list[CueTrack]] = {}
    for sheet in sorted(Path(folder).glob("*.[cC][uU][eE]"), reverse=True):  # the first in name order wins
        tracks = [] if sheet.name.startswith("._") else _or_logged(read_cue, sheet)
        for path in {track.path for track in tracks if track.end is not None}:
            albums[path] = [track for track in tracks if track.path == path]
    return {path: tracks for path, tracks in albums.items() if len(tracks) > 1}


def cue_tracks(path: PathLike, tags: Mapping[str, str] | None = None) -> list[CueTrack]:
    """An audio file's tracks by a sheet beside it, or else by one in its `tags`. Empty unless two or more."""
    file = Path(path)
    tracks = folder_tracks(file.parent).get(file, [])
    if not tracks and tags and (text := tags.get("cuesheet")):
        tracks = _or_logged(lambda source: _parse(text, source), file)
        if len({track.path for track in tracks}) > 1:  # a copy of the sheet of an album that is already split
            return []
    return [replace(track, path=file) for track in tracks] if len(tracks) > 1 else []


def _is_audio(path: Path) -> bool:
    return path.suffix.lower() in AUDIO_SUFFIXES and not path.name.startswith("._")


def _or_logged(read: Callable[[Path], list[CueTrack]], source: Path) -> list[CueTrack]:
    try:
        return read(source)
    except AudioError as error:
        log.warning("%s; its tracks are not used", error)
        return []


def _parse(text: str, source: Path) -> list[CueTrack]:
    """The audio tracks, each with the bare name that the sheet gives its file."""
    album: dict[str, str] = {}
    entries: list[dict[str, str]] = []
    file = ""
    for line in re.split(r"[\r\n]+", text):
        if not (command := _COMMAND.fullmatch(line.strip())):
            continue
        word, value = command[1].upper(), command[2]
        if command.start(1) and word != "GENRE":  # a remark
            continue
        if word == "FILE":
            file = PureWindowsPath(_matched(_FILE, value, source)[1]).name
        elif word == "TRACK":
            entries.append({"TRACK": value})
        elif word != "INDEX":
            (entries[-1] if entries else album)[word] = value.removeprefix('"').removesuffix('"').strip()
        elif entries and int(_matched(_INDEX, value, source)[1]) <= 1:  # INDEX 01 overrides a pregap's 00
            entries[-1] |= {"INDEX": value, "FILE": file}
    if not entries or not all("INDEX" in entry for entry in entries):
        raise AudioError("the cue sheet does not say where its tracks begin", source)

    tracks = []
    for entry, following in zip_longest(entries, entries[1:]):
        number, kind = _matched(_TRACK, entry["TRACK"], source).groups("AUDIO")
        start = _seconds(entry["INDEX"], source)
        end = _seconds(following["INDEX"], source) if following and following["FILE"] == entry["FILE"] else None
        if end is not None and end <= start:
            raise AudioError(f"the cue sheet's track {number} does not begin before the next", source)
        if kind.upper() == "AUDIO":
            artist, genre = (entry.get(word) or album.get(word) or None for word in ("PERFORMER", "GENRE"))
            title, album_title = entry.get("TITLE") or None, album.get("TITLE") or None
            tracks.append(CueTrack(Path(entry["FILE"]), int(number), start, end, title, artist, album_title, genre))
    return tracks


def _matched(pattern: re.Pattern[str], value: str, source: Path) -> re.Match[str]:
    if match := pattern.fullmatch(value):
        return match
    raise AudioError(f"the cue sheet has a line that cannot be understood ({value[:40]})", source)


def _seconds(index: str, source: Path) -> float:
    _, minutes, seconds, frames = map(int, _matched(_INDEX, index, source).groups("0"))
    return 60 * minutes + seconds + frames / _CD_FRAMES_PER_SECOND


def _find(named: Path, beside: list[str], sole_sheet: Path | None) -> str | None:
    """The file of that name, or of that stem. For a sheet of one file, also the sheet's namesake or the only one."""
    wanted = [named.name, named.stem, *([sole_sheet.stem] if sole_sheet else [])]
    for key in map(_folded, wanted):
        for name in beside:
            if key in (_folded(name), _folded(PurePath(name).stem)):
                return name
    return beside[0] if sole_sheet and len(beside) == 1 else None


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", without_surrogates(name)).casefold()
