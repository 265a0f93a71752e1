"""A track as the library tells of it, and the rule by which a person's label overrides a prediction."""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from taalash.core.results import Status
from taalash.theory.vocabulary import known_names, label_key

# North Indian genres and forms beyond the eleven light classical ones.
_NORTH_INDIAN = (
    *("hindustani", "hindustani classical", "north indian classical", "semiclassical", "light classical", "sufi"),
    *("khayal", "khyal", "dhrupad", "dhamar", "tarana", "hori", "abhang", "tabla", "tabla solo"),
)


@dataclass(frozen=True, kw_only=True)
class Track:
    """One file. Where a person gave a label, `status`, `label` and `confidence` follow it, not the model.

    `id` stays the same when the file is moved or changed. `prediction` and `scores` are always the model's.
    `tala` and `matras_per_minute` are set only for North Indian music whose tala is sure.
    """

    id: int
    path: str
    status: Status
    label: str | None
    confidence: float | None
    given_label: str | None
    prediction: str | None
    scores: dict[str, float] | None
    tala: str | None
    matras_per_minute: float | None
    duration: float | None
    title: str | None
    artist: str | None
    album: str | None
    error: str | None
    recording: str | None  # equal for files that hold the same encoded sound
    similarity: float | None = None  # from -1 to 1, in the answers of `similar`

    def to_dict(self) -> dict[str, Any]:
        """The row that `--format jsonl` prints."""
        return dict(vars(self))


@lru_cache(maxsize=1024)
def is_north_indian(genre: str | None) -> bool:
    """Whether music of this genre is counted in Hindustani talas."""
    return genre is not None and label_key(genre) in map(label_key, (*_NORTH_INDIAN, *known_names("form")))


def searchable(text: str) -> str:
    """`text` without case, Latin accents, or what SQLite cannot hold."""
    letters = unicodedata.normalize("NFKD", text.encode(errors="replace").decode()).casefold()
    return "".join(letter for letter in letters if letter != "\0" and not "\u0300" <= letter <= "\u036f")
