"""One name for each class, however it is spelled."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Literal, TypeAlias

OTHER = "other"
Kind: TypeAlias = Literal["form", "genre", "tala"]


@cache
def _vocabulary() -> dict[str, dict[str, list[str]]]:
    return dict(json.loads(Path(__file__).with_name("vocabulary.json").read_text(encoding="utf-8")))


@cache
def _by_spelling() -> dict[str, str]:
    return {OTHER: OTHER} | {
        _folded(spelling): name
        for names in _vocabulary().values()
        for name, spellings in names.items()
        for spelling in (name, *spellings)
    }


def known_names(kind: Kind) -> list[str]:
    """The eleven light classical forms, the Indian genres, or the talas."""
    return list(_vocabulary()[kind])


def _folded(text: str) -> str:
    """Lower case, without the spaces and dashes between words. Those beside digits may mean something."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")
    return re.sub(r"(?<=[^\d\s_-])[ _-]+(?=[^\d\s_-])", "", text)


def _known(label: str) -> str | None:
    without_accents = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", label))
    return _by_spelling().get(_folded(without_accents))


def label_key(label: str) -> str:
    """Equal for two spellings of one class."""
    return _folded(_known(label) or label)


def unify(labels: Iterable[str]) -> tuple[dict[str, str], list[str]]:
    """Each spelling's class, and a note for each class that was merged or renamed.

    A class takes the vocabulary's name or, if it is not in there, its commonest spelling.
    """
    spellings: dict[str, list[str]] = {}
    for label, _ in Counter(labels).most_common():
        spellings.setdefault(label_key(label), []).append(label)
    names: dict[str, str] = {}
    notes = []
    for found in spellings.values():
        name = _known(found[0]) or " ".join(unicodedata.normalize("NFC", found[0]).split())
        names |= dict.fromkeys(found, name)
        if found != [name]:
            verb = "Merged" if len(found) > 1 else "Read"
            notes.append(f"{verb} {', '.join(map(repr, found))} as the class {name!r}.")
    return names, notes
