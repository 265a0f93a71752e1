"""The user's choices of what is written, which `tag` and the beets plugin share."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from taalash.core.errors import UsageError
from taalash.core.text import printable
from taalash.library.tags.albums import Verdict
from taalash.theory import genres
from taalash.theory.vocabulary import label_key, tala_name

NAMES_FILE = "names.toml"


@dataclass(frozen=True, kw_only=True)
class Policy:
    """Which answers are written, under which names, and over what."""

    overwrite: bool = False  # replace genres and talas that the user set
    replace_junk: bool = False  # replace genres such as "Unknown" or a web address
    by: Literal["album", "track"] = "album"  # whether an album's tracks lend each other evidence
    family: bool = False  # write the family where the genre is unsure
    min_confidence: float = 0.0  # 0 to 1; a sure answer below it counts as unsure
    names: Mapping[str, str] = field(default_factory=dict)  # what to write for a genre, family or tala

    def __post_init__(self) -> None:
        if self.by not in ("album", "track"):
            raise UsageError(f"tags are chosen by album or by track, not by {self.by!r}")
        if not 0 <= self.min_confidence <= 1:
            raise UsageError("the least confidence is a number from 0 to 1")
        _check_names(self.names)

    def with_kept_names(self, folder: Path) -> Self:
        """This policy, and under its names those that the user keeps in a library's folder."""
        kept = folder / NAMES_FILE
        return replace(self, names=read_names(kept) | dict(self.names)) if kept.exists() else self

    def choice(self, verdict: Verdict) -> str | None:
        """The genre or family that a track should get, by taalash's name for it."""
        if verdict.label and (verdict.confidence or 0.0) >= self.min_confidence:
            return verdict.label
        if not (self.family and verdict.family):
            return None
        share = sum(score for label, score in (verdict.scores or {}).items() if genres.is_within(label, verdict.family))
        return verdict.family if round(share, 6) >= self.min_confidence else None

    def shown(self, name: str) -> str:
        """The text that is written for a genre, family or tala."""
        return self._shown.get(_key(name), name)

    @cached_property
    def _shown(self) -> dict[str, str]:
        return {_key(name): text.strip() for name, text in self.names.items()}

    def already_says(self, held: Sequence[str], family: str) -> bool:
        """Whether an earlier answer names a genre within a family, which the family's name would only blur."""
        meant = {self.shown(name): name for name in self.names}
        return any(genres.is_within(meant.get(text, text), family) and meant.get(text, text) != family for text in held)

    def gives_way(self, held: Sequence[str]) -> bool:
        """Whether genres that another program set may be replaced."""
        return self.overwrite or not held or (self.replace_junk and all(map(genres.is_junk, held)))


def _key(name: str) -> str:
    return label_key(tala_name(name) or name)


def read_names(path: Path) -> dict[str, str]:
    """A TOML file of lines such as `hiphop = "Hip-Hop"`."""
    try:
        names = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"it cannot be read ({error.strerror})", path) from error
    except UnicodeDecodeError as error:
        raise UsageError("it is not UTF-8; save it with that encoding", path) from error
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f'it is not TOML with lines such as "indian light" = "Light Classical" ({error})', path
        ) from error
    _check_names(names, path)
    return names


def _check_names(names: Mapping[str, object], path: Path | None = None) -> None:
    for name, text in names.items():
        if not (isinstance(name, str) and isinstance(text, str) and text.strip() and printable(text) == text):
            raise UsageError(f"the name to write for {name!r} must be one line of text", path)
