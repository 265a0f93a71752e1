"""Which examples belong together, and so must never lie on both sides of a split."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csgraph

from taalash.core.arrays import Ints
from taalash.datasets.dataset import Example

_NOBODY = re.compile(
    r"\W*(|unknown( artists?| album)?|various( artists?)?|va|v\W?a|n\W?a|none|no artist|untitled|misc(ellaneous)?)\W*"
)
_ANYONES_ALBUM = re.compile(r"(the )?(greatest hits|best of|live|singles|music|audio|songs)")
_SEGMENT = re.compile(r"(.+\.\d{5})\.\d+(\.\w+)")  # blues.00000.3.wav is a part of blues.00000.wav
BLOCKS = 5


@dataclass(frozen=True)
class Grouping:
    """Two numbers for each example: its recording, shared by copies and cuts, and its group."""

    recordings: Ints
    groups: Ints
    by_recording_only: tuple[str, ...]  # classes whose figure says nothing about new artists


def identity(name: str | None) -> str | None:
    """A name in comparable form, or None if it names nobody."""
    folded = " ".join(unicodedata.normalize("NFKC", name or "").casefold().split())
    return None if _NOBODY.fullmatch(folded) else folded


def ties_of(example: Example, tags: dict[str, str]) -> list[str]:
    """What links an example to others: the data set's own word, or else its tags and its folder."""
    if given := identity(example.group):
        return [given]
    albums = (identity(name) for name in (tags.get("album"), example.album))
    artists = (identity(tags.get(key)) for key in ("artist", "album_artist"))
    return [*filter(None, artists), *(name for name in albums if name and not _ANYONES_ALBUM.fullmatch(name))]


def table_ties(examples: Sequence[Example]) -> tuple[list[list[str]], list[tuple[int, int]]]:
    """Ties and same-recording pairs for a table. Without groups, neighbouring rows of a class form blocks."""
    ties = [ties_of(example, {}) for example in examples]
    if not any(ties):
        labels = np.array([example.label for example in examples])
        for label in np.unique(labels):
            for number, block in enumerate(np.array_split(np.flatnonzero(labels == label), BLOCKS)):
                for row in block:
                    ties[row] = [f"{label} block {number}"]
    keys = (
        [(example.label, _SEGMENT.sub(r"\1\2", str(example.path))), np.asarray(example.values).tobytes()]
        for example in examples
    )
    return ties, sharing(keys)


def sharing(keys: Iterable[Iterable[Hashable]]) -> list[tuple[int, int]]:
    """Pairs that connect all the rows that have a key in common."""
    first: dict[Hashable, int] = {}
    return [(first.setdefault(key, row), row) for row, own in enumerate(keys) for key in own]


def group(labels: Sequence[str], ties: Sequence[list[str]], same: Sequence[tuple[int, int]]) -> Grouping:
    """Join examples that are the `same` recording or share a tie.

    A class that would be one group could never be tested, so its ties are dropped.
    """
    names = np.array(labels)
    untied: set[str] = set()
    while True:
        kept = ([] if label in untied else own for label, own in zip(labels, ties, strict=True))
        groups = _components(len(labels), [*same, *sharing(kept)])
        lone = {label for label in set(labels) - untied if len(set(groups[names == label])) == 1}
        if not lone:
            break
        untied |= lone
    anonymous = set(labels) - {label for label, own in zip(labels, ties, strict=True) if own}
    return Grouping(_components(len(labels), same), groups, tuple(sorted(untied | anonymous)))


def _components(count: int, pairs: Sequence[tuple[int, int]]) -> Ints:
    ends = np.array(pairs, int).reshape(-1, 2).T
    links = coo_array((np.ones(len(pairs), bool), tuple(ends)), shape=(count, count))
    return np.asarray(csgraph.connected_components(links, directed=False)[1])
