"""The labels that a person gave or adopted. They are filed by recording, apart from the index; no scan removes one.

Each change belongs to a run, which can be taken back.
"""

import os
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from taalash.core.errors import LibraryError, UsageError
from taalash.core.text import printable, spreadsheet_cell
from taalash.library import queries
from taalash.library.schemas import LABELS
from taalash.library.store import connect
from taalash.library.track import NO_TALA, Origin, Track, as_utf8, key_range
from taalash.theory.vocabulary import label_key, tala_name, tala_spellings, unify

if TYPE_CHECKING:
    from taalash.library.contents import Contents

LONGEST_LABEL = 100
_FIND_RANGE = "SELECT * FROM labels WHERE recording BETWEEN ? AND ?"
Kind: TypeAlias = Literal["genre", "tala"]


@dataclass(frozen=True)
class Change:
    """A track's genre or tala; None takes it away."""

    track: Track
    kind: Kind
    label: str | None
    origin: Origin = "user"


def checked(label: str) -> str:
    """A label without the spaces around it. Raises `UsageError` for a bad one."""
    label = as_utf8(label).strip()
    if not label or len(label) > LONGEST_LABEL or printable(label) != label:
        raise UsageError(f"a label is one line of 1 to {LONGEST_LABEL} characters")
    if spreadsheet_cell(label) != label:
        raise UsageError("a label cannot start with =, +, - or @, which a spreadsheet would run")
    return label


def spelled_genre(label: str, in_use: Iterable[str]) -> str:
    """A genre in the spelling that the library or the vocabulary has for it."""
    label = checked(label)
    same = (name for name in in_use if label_key(name) == label_key(label))
    return next(same, None) or unify([label])[0][label]


def spelled_tala(label: str, own_names: Iterable[str]) -> str:
    """A tala's name. An unknown one, such as a Carnatic tala, is taken as it is unless it looks like a typo."""
    label = checked(label)
    if name := tala_name(label, [NO_TALA, *own_names]):
        return name
    if near := tala_spellings().near(label):
        raise UsageError(f"there is no tala {label!r}; did you mean {near}? To add a tala, use `scan --thekas`")
    return label


def give(index: sqlite3.Connection, folder: Path, changes: Sequence[Change]) -> int | None:
    """Make the changes in one transaction. Returns the number of their run; None if nothing changed."""
    for change in changes:
        if change.track.recording is None:
            raise UsageError("it could not be read, so it cannot be labelled", change.track.path)
    now = datetime.now(UTC).isoformat(timespec="seconds")
    are_former = [queries.is_former(index, change.track.id) for change in changes]
    with connect(folder, LABELS) as store:
        store.execute("BEGIN IMMEDIATE")
        run, is_changed = 1 + (store.execute("SELECT max(run) FROM history").fetchone()[0] or 0), False
        for change, is_former in zip(changes, are_former, strict=True):
            track, kind, origin = change.track, change.kind, change.label and change.origin
            store.execute(
                "INSERT OR IGNORE INTO labels (recording, is_former, path, artist, album, given) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                (track.recording, is_former, os.fsencode(track.path), track.artist, track.album, now),
            )
            held = store.execute(f"SELECT {kind}, {kind}_origin FROM labels WHERE recording = ?", (track.recording,))
            earlier = tuple(held.fetchone())
            # What was adopted gives way to a person's own label, even one given since it was proposed.
            if earlier != (change.label, origin) and (change.origin == "user" or earlier[1] != "user"):
                row = (run, track.recording, kind, change.label, origin, *earlier)
                if store.execute("INSERT OR IGNORE INTO history VALUES (?, ?, ?, ?, ?, ?, ?)", row).rowcount:
                    _set(store, track.recording, kind, change.label, origin)
                    noted = (now, os.fsencode(track.path), track.recording)
                    store.execute("UPDATE labels SET given = ?, path = ? WHERE recording = ?", noted)
                    is_changed = True
    return run if is_changed else None


def _set(store: sqlite3.Connection, recording: str | None, kind: Kind, label: str | None, origin: str | None) -> None:
    store.execute(f"UPDATE labels SET {kind} = ?, {kind}_origin = ? WHERE recording = ?", (label, origin, recording))


def undo(folder: Path, run: int | None) -> list[str]:
    """Take back a run, by default the latest, leaving what was changed since. Returns the recordings that changed."""
    with connect(folder, LABELS) as store:
        store.execute("BEGIN IMMEDIATE")
        wanted = (None if run is None else str(run),)  # as text, a number of any size can be bound
        rows = store.execute(
            "SELECT * FROM history WHERE run = coalesce(CAST(? AS INTEGER), (SELECT max(run) FROM history))", wanted
        ).fetchall()
        if run is not None and not rows:
            raise LibraryError(f"there is no run {run} of labels to take back")
        changed = []
        for row in rows:
            same = "recording = :recording AND kind = :kind"
            store.execute(f"DELETE FROM history WHERE run = :run AND {same}", dict(row))
            # If a later run changed it again, taking that one back must skip this one.
            later = store.execute(
                f"UPDATE history SET earlier = :earlier, earlier_origin = :earlier_origin WHERE {same} "
                f"AND run = (SELECT min(run) FROM history WHERE run > :run AND {same})",
                dict(row),
            )
            if not later.rowcount:
                _set(store, row["recording"], row["kind"], row["earlier"], row["earlier_origin"])
                changed.append(row["recording"])
    return list(dict.fromkeys(changed))


def reject(folder: Path, proposed: Iterable[tuple[str | None, str]]) -> None:
    """Note recordings and the labels that are not to be proposed for them again."""
    with connect(folder, LABELS) as store:
        store.executemany("INSERT OR IGNORE INTO rejected VALUES (?, ?)", proposed)


def given(folder: Path, path: str | os.PathLike[str], recording: str) -> str | None:
    """The genre label of the recording in a file, even if no scan has met the file since version 1."""
    from taalash.audio.legacy_key import legacy_keys

    with connect(folder, LABELS) as store:
        find = "SELECT genre FROM labels WHERE recording = ?"
        row = store.execute(find, (recording,)).fetchone()
        if row is None and store.execute("SELECT 1 FROM labels WHERE is_former").fetchone():
            row = next(filter(None, (store.execute(find, (key,)).fetchone() for key in legacy_keys(path))), None)
    return row[0] if row else None


def has_former_keys(index: sqlite3.Connection) -> bool:
    """Whether a label or a track still waits for its file, to be given the new key."""
    waiting = "SELECT 1 FROM labels WHERE is_former UNION ALL SELECT 1 FROM tracks WHERE former_key IS NOT NULL LIMIT 1"
    return bool(index.execute(waiting).fetchall())


def carry_over(index: sqlite3.Connection, folder: Path, path: str, contents: "Contents") -> None:
    """Move a file's labels from its former key to its key, and between the file and the tracks of its cue sheet."""
    key, parts = contents.recording, [part.recording for part in contents.parts]
    former = [r for k in contents.former_keys for r in index.execute(_FIND_RANGE, (k, k)).fetchall() if r["is_former"]]
    held = index.execute(_FIND_RANGE, key_range(key)).fetchall()
    if not former and {row["recording"] for row in held} <= set(parts):
        return
    tracks = index.execute("SELECT recording, path FROM tracks WHERE recording BETWEEN ? AND ?", key_range(key))
    scanned = [(recording, os.fsdecode(place)) for recording, place in tracks.fetchall()]
    with connect(folder, LABELS) as store:
        store.execute("BEGIN IMMEDIATE")
        for row in former:
            _rekey(store, row["recording"], key)
        _share(store, key, parts, [one for one, _ in scanned], [one for one, place in scanned if place != path])


def _rekey(store: sqlite3.Connection, former_key: str, key: str) -> None:
    """Version 1 could lose sight of a label, so the recording may have been labelled again. The later one holds."""
    rows = store.execute("SELECT * FROM labels WHERE recording IN (?, ?) ORDER BY given DESC", (former_key, key))
    latest, *others = rows.fetchall()
    for other in others:
        store.execute("DELETE FROM labels WHERE recording = ?", (other["recording"],))
        for kind in ("genre", "tala"):
            if latest[kind] is None:
                _set(store, latest["recording"], kind, other[kind], other[f"{kind}_origin"])
    store.execute("UPDATE labels SET recording = ?, is_former = 0 WHERE recording = ?", (key, latest["recording"]))
    for table in ("history", "rejected"):
        store.execute(f"UPDATE OR IGNORE {table} SET recording = ? WHERE recording = ?", (key, former_key))


def _share(
    store: sqlite3.Connection, key: str, parts: Sequence[str], scanned: Sequence[str], kept: Sequence[str]
) -> None:
    """A file's labels pass to the tracks of a new cue sheet. When that goes, they pass back if all its tracks agree.

    `scanned` are the keys that the index has for this sound, and `kept` those of them that other files have.
    """
    held = {row["recording"]: row for row in store.execute(_FIND_RANGE, key_range(key)).fetchall()}
    sources = [key] if parts != [key] else [recording for recording in scanned if recording != key]
    if not set(sources) <= set(held) or len({(held[one]["genre"], held[one]["tala"]) for one in sources}) != 1:
        return
    for part in set(parts) - set(held):
        store.execute(
            f"INSERT INTO labels VALUES (?{', ?' * (len(held[sources[0]]) - 1)})", (part, *held[sources[0]][1:])
        )
        store.execute(
            "INSERT OR IGNORE INTO history SELECT run, ?, kind, label, origin, earlier, earlier_origin FROM history "
            "WHERE recording = ?",
            (part, sources[0]),
        )
    if not set(parts) <= set(held):
        store.executemany("DELETE FROM labels WHERE recording = ?", [(one,) for one in sources if one not in kept])


def follow_files(index: sqlite3.Connection, folder: Path) -> None:
    """Note where each labelled recording now is, so that the labels can be exported without the index."""
    moved = index.execute(
        "SELECT min(tracks.path), tracks.artist, tracks.album, recording FROM labels CROSS JOIN tracks "
        "USING (recording) GROUP BY recording HAVING min(tracks.path) != labels.path "
        "OR tracks.artist IS NOT labels.artist OR tracks.album IS NOT labels.album"
    ).fetchall()
    if moved:
        with connect(folder, LABELS) as store:
            store.executemany(
                "UPDATE labels SET path = ?, artist = ?, album = ? WHERE recording = ?", map(tuple, moved)
            )


def thekas(folder: Path) -> str:
    """The user's thekas as TOML. Their file is read again if it is still there, so that an edit takes effect."""
    with connect(folder, LABELS) as store:
        row = store.execute("SELECT * FROM thekas").fetchone()
    if row and os.path.isfile(row["source"]):
        return keep_thekas_file(folder, Path(os.fsdecode(row["source"])))
    return str(row["toml"]) if row else ""


def keep_thekas_file(folder: Path, path: Path) -> str:
    """Make a file's thekas the library's, and return them as TOML."""
    from taalash.theory.talas import thekas_text

    toml = thekas_text(path)
    keep_thekas(folder, toml, path.absolute())
    return toml


def keep_thekas(folder: Path, toml: str, source: Path | None = None) -> None:
    """Make these thekas the library's. Faulty ones raise `UsageError`, and the earlier ones stay."""
    from taalash.library.passes import own_talas

    row = (os.fsencode(source or ""), toml)
    with connect(folder, LABELS) as store:
        if not store.execute("SELECT 1 FROM thekas WHERE source = ? AND toml = ?", row).fetchone():
            own_talas(toml, source)
            store.execute("DELETE FROM thekas")
            store.execute("INSERT INTO thekas VALUES (?, ?)", row)
