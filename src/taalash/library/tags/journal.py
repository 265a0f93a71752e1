"""The record of each change to a file, on disk before the change is made."""

import json
import os
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from taalash.library.places import volume_of
from taalash.library.tags.base import Slots


@dataclass(frozen=True)
class Entry:
    """One change: the `slots` that the file had, and the hashes of all its bytes `before` and `after`."""

    id: int
    path: Path
    volume: bytes
    recording: str
    slots: Slots
    before: str
    after: str


class Journal:
    """The changes that were not undone, in runs. One process writes it at a time."""

    def __init__(self, store: sqlite3.Connection) -> None:
        self._store = store
        self.sweep()
        self._run = 1 + (store.execute("SELECT max(run) FROM changes").fetchone()[0] or 0)

    def announce(self, scratch: Path) -> None:
        """Note a scratch file before it is made, so that a later run removes it if this one is killed."""
        with self._store:
            self._store.execute("INSERT INTO scratches VALUES (?, NULL)", (os.fsencode(scratch),))

    def record(self, scratch: Path, path: Path, recording: str, slots: Slots, hashes: tuple[str, str]) -> None:
        """Note that `scratch` is about to replace `path`."""
        values = (self._run, os.fsencode(path), volume_of(path.parent), recording, json.dumps(slots), *hashes)
        with self._store:
            change = self._store.execute("INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", values).lastrowid
            self._store.execute("UPDATE scratches SET change = ? WHERE path = ?", (change, os.fsencode(scratch)))

    def sweep(self) -> None:
        """Remove the scratch files that are left. One that is still there replaced nothing, so its change goes too."""
        for name, change in self._store.execute("SELECT path, change FROM scratches").fetchall():
            scratch = Path(os.fsdecode(name))
            with suppress(OSError), self._store:
                if scratch.exists():
                    scratch.unlink()
                    self._store.execute("DELETE FROM changes WHERE id = ?", (change,))
                if scratch.parent.is_dir():
                    self._store.execute("DELETE FROM scratches WHERE path = ?", (name,))

    def last_run(self) -> list[Entry]:
        """The changes of the latest run, last first."""
        return self._entries("run > 0 AND run = (SELECT max(run) FROM changes)")

    def set_aside(self, entry: Entry) -> None:
        """Take a change out of its run, because its file was deleted or moved. It is undone if the file turns up."""
        with self._store:
            self._store.execute("UPDATE changes SET run = 0 WHERE id = ?", (entry.id,))

    def aside(self) -> list[Entry]:
        """The changes that were set aside, last first."""
        return self._entries("run = 0")

    def _entries(self, condition: str) -> list[Entry]:
        rows = self._store.execute(f"SELECT * FROM changes WHERE {condition} ORDER BY id DESC")
        return [
            Entry(
                r["id"],
                Path(os.fsdecode(r["path"])),
                r["volume"],
                r["recording"],
                json.loads(r["fields"]),
                r["before"],
                r["after"],
            )
            for r in rows
        ]

    def forget(self, entry: Entry) -> None:
        """Drop a change that was undone, or never can be."""
        with self._store:
            self._store.execute("DELETE FROM changes WHERE id = ?", (entry.id,))

    def equate(self, content: str, original: str) -> None:
        """Note that an undone file has the tags of `original`. Its bytes may differ, in padding and order."""
        content, original = self._first_form(content), self._first_form(original)
        if content != original:
            with self._store:
                self._store.execute("INSERT INTO equivalents VALUES (?, ?)", (content, original))

    def same(self, content: str, other: str) -> bool:
        """Whether two hashes stand for one state of a file."""
        return self._first_form(content) == self._first_form(other)

    def _first_form(self, content: str) -> str:
        while row := self._store.execute("SELECT original FROM equivalents WHERE content = ?", (content,)).fetchone():
            content = row[0]
        return content
