"""A track and an album, as the library tells of them."""

import hashlib
import os
import re
import unicodedata
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from taalash.core.results import Status
from taalash.theory.spelling import folded

Origin: TypeAlias = Literal["user", "tags", "names"]
VARIOUS_ARTISTS = frozenset(map(folded, ("various artists", "various", "va", "v.a.", "v/a", "विविध कलाकार")))
NO_TALA = "none"  # a person's word that a track has no tala
TAG_SEPARATOR = ";"  # FFmpeg's, between the values of one tag
_DISC_FOLDER = re.compile(r"(cd|dis[ck]|side)[\W_]*(\d+|[ab])\b.*", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Track:
    """One file, or one track of its cue sheet.

    Where a person gave a label, `status`, `label`, `family` and `confidence` follow it, not the model.
    `prediction`, `guess` and `scores` are always the model's. `id` stays the same when the file is moved or changed.
    """

    id: int
    path: str
    status: Status
    label: str | None
    family: str | None = None
    confidence: float | None
    given_label: str | None
    origin: Origin | None = None  # of `given_label`
    prediction: str | None
    guess: str | None = None  # the label with the highest score, even when unsure
    scores: dict[str, float] | None
    tala: str | None  # a person's, or one that is sure
    given_tala: str | None = None
    matras_per_minute: float | None
    duration: float | None
    title: str | None
    artist: str | None
    album: str | None
    album_artist: str | None = None
    album_id: str = ""
    compilation: bool = False  # as its tags say
    genre_tags: tuple[str, ...] = ()  # the file's own, without what taalash guessed
    part: int | None = None  # its number in a cue sheet
    start: float | None = None  # of a cue track, in seconds within the file
    end: float | None = None
    error: str | None
    recording: str | None  # equal for files that hold the same encoded sound
    similarity: float | None = None  # from -1 to 1, in the answers of `similar`

    @property
    def file_recording(self) -> str | None:
        """The key of its whole file."""
        return self.recording and file_key(self.recording)

    def to_dict(self) -> dict[str, Any]:
        """The row that `--format jsonl` prints."""
        return vars(self) | {"genre_tags": list(self.genre_tags)}


@dataclass(frozen=True)
class Album:
    """The tracks of one folder that share an album tag, or lack one. `Query(album=id)` finds them."""

    id: str
    title: str  # the tag, or else the folder's name
    artist: str | None  # None if they differ
    folder: str
    tracks: int
    duration: float
    genres: dict[str, int]  # how many tracks have each label, commonest first


def part_key(recording: str, start: float) -> str:
    """The key of a file's cue track. It is rounded, so that labels outlive a small correction of the sheet."""
    return f"{recording}@{round(start)}"


def file_key(recording: str) -> str:
    """The key of the file that holds a track."""
    return recording.partition("@")[0]


def key_range(recording: str) -> tuple[str, str]:
    """The bounds within which a file's key and those of its cue tracks sort."""
    return recording, f"{recording}@~"


def album_folder(path: str) -> str:
    """The folder of a file's album, which may keep each disc in a folder of its own."""
    folder = os.path.dirname(path)  # noqa: PTH120 - a Path for each of 100,000 files is slow
    above, name = os.path.split(folder)
    return above if _DISC_FOLDER.fullmatch(name) else folder


def album_id(path: str, album: str | None) -> str:
    """Equal for the tracks of one album."""
    return hashlib.sha256(os.fsencode(album_folder(path)) + b"\0" + searchable(album or "").encode()).hexdigest()[:12]


def split_tags(text: str | None) -> tuple[str, ...]:
    """The values of a tag that may have several."""
    return tuple(filter(None, map(str.strip, text.split(TAG_SEPARATOR)))) if text else ()


def as_utf8(text: str) -> str:
    """An argument or a path as its user wrote it. In an ASCII locale, Python hands over their bytes undecoded."""
    try:
        return text.encode(errors="surrogateescape").decode(errors="surrogateescape")
    except UnicodeEncodeError:  # half a pair of UTF-16, from Windows or JSON
        return text


def searchable(text: str) -> str:
    """`text` without case, Latin accents, or what SQLite cannot hold."""
    letters = unicodedata.normalize("NFKD", as_utf8(text).encode(errors="replace").decode()).casefold()
    return re.sub("[\0\u0300-\u036f]", "", letters)
