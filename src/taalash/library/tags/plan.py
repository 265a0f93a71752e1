"""Deciding what to write: only sure answers, and never over what the user wrote."""

import re
from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeAlias

from taalash.library.tags.base import GENRE, MARKS, TALA, Tags
from taalash.library.track import Track, is_north_indian

Action: TypeAlias = Literal["would write", "written", "unchanged", "kept", "restored", "skipped", "error"]

_SOUTHERN = re.compile(r"[ck]arnat|south\W*indian|कर्नाटक|கர்நாடக|ಕರ್ನಾಟಕ|కర్ణాటక|കർണാടക", re.IGNORECASE)


@dataclass(frozen=True)
class Change:
    """What happens to one file. `genre` and `tala` are set where they are written; an empty one is removed."""

    path: str
    action: Action
    genre: str | None = None
    tala: str | None = None
    old_genres: tuple[str, ...] = ()
    note: str | None = None  # why it is kept or skipped
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """The row that `--format jsonl` prints."""
        return asdict(self)


def new_values(track: Track, tags: Tags, genres: list[str], *, overwrite: bool) -> dict[str, str]:
    """The fields to change; an empty text removes one. `genres` are those that the file has, in any tag."""
    held = {GENRE: genres, TALA: tags.values(TALA)}
    is_ours = {field: bool(held[field]) and held[field] == tags.values(MARKS[field]) for field in held}
    is_free = {field: overwrite or is_ours[field] or not held[field] for field in held}
    # The user's word that a track is Carnatic stands against the model's.
    is_southern = not is_free[GENRE] and any(map(_SOUTHERN.search, genres))
    answers = {GENRE: track.label, TALA: None if is_southern else track.tala}
    # An earlier answer is taken out only when it is known to be wrong, not when the newer one is unsure.
    is_wrong = {
        GENRE: track.given_label is not None,
        TALA: is_southern or (bool(track.label or track.given_label) and not is_north_indian(track.label)),
    }
    values = {}
    for field, answer in answers.items():
        if answer and is_free[field] and held[field] != [answer]:
            values[field] = answer
        elif not answer and is_ours[field] and is_wrong[field]:
            values[field] = ""
    return values
