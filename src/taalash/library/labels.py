"""The labels that a person gave. They are filed by recording, apart from the index, and no scan removes one."""

import csv
import io
import os
import sqlite3
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from taalash.core.errors import UsageError
from taalash.core.text import printable, spreadsheet_cell
from taalash.library.store import LABELS, connect
from taalash.library.track import Track
from taalash.theory.vocabulary import label_key, unify

LONGEST_LABEL = 100


def spelled(label: str, in_use: Iterable[str]) -> str:
    """A label in the spelling that the library or the vocabulary has for it. Raises `UsageError` for a bad one."""
    label = label.strip()
    if not label or len(label) > LONGEST_LABEL or printable(label) != label:
        raise UsageError(f"a label is one line of 1 to {LONGEST_LABEL} characters")
    if spreadsheet_cell(label) != label:
        raise UsageError("a label cannot start with =, +, - or @, which a spreadsheet would run")
    same = (name for name in in_use if label_key(name) == label_key(label))
    return next(same, None) or unify([label])[0][label]


def give(folder: Path, track: Track, label: str | None) -> None:
    """Store a track's label, or take it away."""
    if track.recording is None:
        raise UsageError("it could not be read, so it cannot be labelled", track.path)
    with connect(folder, LABELS) as store:
        store.execute("DELETE FROM labels WHERE recording = ?", (track.recording,))
        if label is not None:
            now = datetime.now(UTC).isoformat(timespec="seconds")
            row = (track.recording, label, os.fsencode(track.path), track.artist, now)
            store.execute("INSERT INTO labels VALUES (?, ?, ?, ?, ?)", row)


def given(folder: Path, recording: str) -> str | None:
    """A recording's label, if it has one."""
    with connect(folder, LABELS) as store:
        row = store.execute("SELECT label FROM labels WHERE recording = ?", (recording,)).fetchone()
    return str(row[0]) if row else None


def follow_files(index: sqlite3.Connection, folder: Path) -> None:
    """Note where each labelled recording now is, so that the labels can be exported without the index."""
    moved = index.execute(
        "SELECT min(tracks.path), tracks.artist, recording FROM labels CROSS JOIN tracks USING (recording) "
        "GROUP BY recording HAVING min(tracks.path) != labels.path OR tracks.artist IS NOT labels.artist"
    ).fetchall()
    with connect(folder, LABELS) as store:
        store.executemany("UPDATE labels SET path = ?, artist = ? WHERE recording = ?", map(tuple, moved))


def placed(index: sqlite3.Connection) -> list[tuple[str, str, str]]:
    """The path, label and artist of each labelled recording whose file is there and has not been replaced."""
    rows = index.execute(
        "SELECT recording, tracks.path, label, tracks.artist FROM labels CROSS JOIN tracks USING (recording) "
        "UNION ALL SELECT recording, path, label, artist FROM labels WHERE path NOT IN (SELECT path FROM tracks) "
        "ORDER BY 2 DESC"
    ).fetchall()
    found = {key: (os.fsdecode(path), label, artist or "") for key, path, label, artist in rows if os.path.isfile(path)}
    return sorted(found.values())


def manifest(rows: Iterable[tuple[str, str, str]]) -> str:
    """CSV that `taalash train` reads."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(("path", "label", "artist"))
    for path, label, artist in rows:
        writer.writerow((path.encode(errors="backslashreplace").decode(), label, spreadsheet_cell(artist)))
    return text.getvalue()
