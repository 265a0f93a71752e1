"""Reading the index, with people's labels laid over the predictions."""

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from taalash.library.places import Stamp, canonical, path_range
from taalash.library.store import INDEX, LABELS, connect
from taalash.library.track import Track, is_north_indian, searchable
from taalash.theory.vocabulary import OTHER, label_key

_LIBRARY = f"""
    CREATE TEMP VIEW library AS SELECT
        id, tracks.path, recording, duration, title, tracks.artist, album, words, prediction, error,
        label AS given_label,
        iif(label IS NULL, status, iif(label = '{OTHER}', 'unsure', 'ok')) AS status,
        nullif(coalesce(label, prediction), '{OTHER}') AS genre,
        iif(label IS NULL, confidence, iif(label = '{OTHER}', NULL, 1.0)) AS confidence,
        iif(tala IS NOT NULL AND is_north_indian(coalesce(label, prediction)), tala, NULL) AS tala,
        iif(tala IS NOT NULL AND is_north_indian(coalesce(label, prediction)), tempo, NULL) AS tempo
    FROM tracks LEFT JOIN labels USING (recording)
"""
_MOST_WORDS = 100
_LARGEST_INTEGER = 2**63 - 1


class Order(StrEnum):
    """How `find` sorts. `doubt` puts the least certain first."""

    path = "path"
    confidence = "confidence"
    doubt = "doubt"
    tempo = "tempo"


# Without the plus, SQLite walks an index of no use here, which takes eight times as long.
_ORDERS = {
    Order.path: "path",
    Order.confidence: "confidence DESC, +id",
    Order.doubt: "confidence NULLS LAST, +id",
    Order.tempo: "tempo NULLS LAST, +id",
}


@dataclass(frozen=True, kw_only=True)
class Query:
    """Which tracks are wanted: those that meet every condition that is given."""

    genres: Sequence[str] = ()  # any of these, however spelled
    talas: Sequence[str] = ()
    statuses: Sequence[str] = ()
    min_tempo: float | None = None  # matras a minute
    max_tempo: float | None = None
    min_confidence: float | None = None  # 0 to 1
    max_confidence: float | None = None
    text: str = ""  # each word is somewhere in the path, title, artist or album
    labelled: bool | None = None  # by a person
    under: str | os.PathLike[str] | None = None  # a folder, or one file


@contextmanager
def open_index(folder: Path, *, briefly: bool = True) -> Iterator[sqlite3.Connection]:
    """The index, with the view `library` and, for reading, the table `labels`."""
    with connect(folder, LABELS):
        pass  # made, and its version checked
    with connect(folder, INDEX, briefly=briefly) as index:
        index.execute("ATTACH CAST(? AS TEXT) AS given", (os.fsencode(folder / LABELS.name),))
        index.create_function("is_north_indian", 1, is_north_indian, deterministic=True)
        index.execute(_LIBRARY)
        yield index


def matching_ids(
    index: sqlite3.Connection, query: Query, order: Order = Order.path, limit: int | None = None, offset: int = 0
) -> list[int]:
    """The ids of one page."""
    where, values = conditions(index, query)
    page = [min(max(0, number), _LARGEST_INTEGER) for number in (_LARGEST_INTEGER if limit is None else limit, offset)]
    # Walking the paths' index suits the first page of everything. With a filter, one pass and a sort is quicker.
    by = ("+" if values else "") + _ORDERS[Order(order)]
    rows = index.execute(f"SELECT id FROM library WHERE {where} ORDER BY {by} LIMIT ? OFFSET ?", (*values, *page))
    return [row[0] for row in rows]


def count(index: sqlite3.Connection, query: Query) -> int:
    """How many tracks match."""
    where, values = conditions(index, query)
    return int(index.execute(f"SELECT count(*) FROM library WHERE {where}", values).fetchone()[0])


def tally(index: sqlite3.Connection, column: str, query: Query) -> dict[str, int]:
    """How many matching tracks have each value of a column of `library`, commonest first."""
    where, values = conditions(index, query)
    counted = f"SELECT {column}, count(*) FROM library WHERE {column} IS NOT NULL AND {where} GROUP BY 1"
    return dict(index.execute(f"{counted} ORDER BY 2 DESC, 1", values).fetchall())


def genre_names(index: sqlite3.Connection) -> list[str]:
    """Every genre that was predicted or given."""
    rows = index.execute("SELECT DISTINCT prediction FROM tracks UNION SELECT label FROM labels")
    return [row[0] for row in rows if row[0]]


def stamp(index: sqlite3.Connection, track: int) -> Stamp | None:
    """A track's stamp when it was last read; None if that failed."""
    row = index.execute(
        "SELECT size, modified, changed FROM tracks WHERE id = ? AND error IS NULL", (track,)
    ).fetchone()
    return Stamp(*row) if row else None


def tracks(index: sqlite3.Connection, ids: Sequence[int]) -> list[Track]:
    """The tracks that still exist, in the order of `ids`."""
    rows = index.execute(
        "SELECT library.*, scores FROM library LEFT JOIN analyses USING (id) "
        "WHERE id IN (SELECT value FROM json_each(?))",
        (json.dumps(list(ids)),),
    )
    found = {row["id"]: _track(row) for row in rows}
    return [found[number] for number in ids if number in found]


def _track(row: sqlite3.Row) -> Track:
    plain = ("id", "status", "confidence", "given_label", "prediction", "tala", "duration", "title", "artist", "album")
    path = os.fsdecode(row["path"])
    return Track(
        path=path,
        label=row["genre"],
        scores=row["scores"] and json.loads(row["scores"]),
        matras_per_minute=row["tempo"],
        error=row["error"] and f"{path}: {row['error']}",
        recording=row["recording"],
        **{name: row[name] for name in plain},
    )


def conditions(index: sqlite3.Connection, query: Query) -> tuple[str, list[Any]]:
    """A WHERE clause over `library`, and its values."""
    bounds = {
        "tempo >= ?": query.min_tempo,
        "tempo <= ?": query.max_tempo,
        "confidence >= ?": query.min_confidence,
        "confidence <= ?": query.max_confidence,
        "(given_label IS NOT NULL) = ?": query.labelled,
    }
    tests: list[tuple[str, Sequence[Any]]] = [(test, [value]) for test, value in bounds.items() if value is not None]
    tests += [("instr(words, ?)", [word]) for word in searchable(query.text).split()[:_MOST_WORDS]]
    choices = {"status": _listed(query.statuses)} if query.statuses else {}
    if query.genres:
        choices["genre"] = _spellings(query.genres, genre_names(index))
    if query.talas:
        choices["tala"] = _spellings(query.talas, [row[0] for row in index.execute("SELECT DISTINCT tala FROM tracks")])
    tests += [(f"{name} IN (SELECT value FROM json_each(?))", [json.dumps(among)]) for name, among in choices.items()]
    if query.under is not None:
        tests.append(("(path = ? OR (path > ? AND path < ?))", path_range(canonical(query.under))))
    return " AND ".join(["1", *(test for test, _ in tests)]), [value for _, values in tests for value in values]


def _listed(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _spellings(wanted: Sequence[str], present: Sequence[str | None]) -> list[str]:
    keys = set(map(label_key, _listed(wanted)))
    return [name for name in present if name and label_key(name) in keys]
