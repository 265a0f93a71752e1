"""The library's SQLite files. Their layouts are promises: change one only with a new version and a migration."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from taalash.core.errors import LibraryError

_WAIT_SECONDS = 60


@dataclass(frozen=True)
class Store:
    """One file: its name, version and tables. Paths are kept as the file system's own bytes."""

    name: str
    version: int
    settings: str  # pragmas that must precede the first table
    synchronous: str  # the index may lose its last moments to a power cut; labels and the journal may not
    tables: str


# All of this can be made again from the music. With a write-ahead log, readers never wait for a scan.
INDEX = Store(
    "index.sqlite",
    1,
    "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL;",
    "NORMAL",
    """
    CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS tracks (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        path BLOB NOT NULL UNIQUE,
        name BLOB NOT NULL,
        volume BLOB NOT NULL,
        size INTEGER, modified INTEGER, changed INTEGER,
        recording TEXT,
        duration REAL, title TEXT, artist TEXT, album TEXT,
        words TEXT NOT NULL,
        model TEXT, status TEXT NOT NULL, prediction TEXT, confidence REAL, error TEXT,
        tala_model TEXT, tala TEXT, tempo REAL
    );
    CREATE INDEX IF NOT EXISTS tracks_by_recording ON tracks (recording);
    CREATE INDEX IF NOT EXISTS tracks_by_prediction ON tracks (prediction);
    CREATE INDEX IF NOT EXISTS tracks_by_name ON tracks (name, size);
    CREATE INDEX IF NOT EXISTS tracks_by_stamp ON tracks (size, modified);
    CREATE TABLE IF NOT EXISTS analyses (
        id INTEGER PRIMARY KEY REFERENCES tracks ON DELETE CASCADE,
        recipe TEXT NOT NULL, sound TEXT NOT NULL, scores TEXT, embedding BLOB, features BLOB
    );
    CREATE TABLE IF NOT EXISTS points (id INTEGER PRIMARY KEY REFERENCES tracks ON DELETE CASCADE, point BLOB NOT NULL);
    """,
)
LABELS = Store(
    "labels.sqlite",
    1,
    "",  # no log beside it, so that a copy of this one file is a backup
    "EXTRA",
    """
    CREATE TABLE IF NOT EXISTS labels (
        recording TEXT PRIMARY KEY, label TEXT NOT NULL, path BLOB NOT NULL, artist TEXT, given TEXT NOT NULL
    ) WITHOUT ROWID;
    """,
)
JOURNAL = Store(
    "journal.sqlite",
    1,
    "PRAGMA journal_mode = WAL;",
    "FULL",
    """
    CREATE TABLE IF NOT EXISTS changes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        run INTEGER NOT NULL, path BLOB NOT NULL, volume BLOB NOT NULL, recording TEXT NOT NULL,
        fields TEXT NOT NULL, before TEXT NOT NULL, after TEXT NOT NULL
    );
    CREATE INDEX IF NOT EXISTS changes_by_run ON changes (run);
    CREATE TABLE IF NOT EXISTS scratches (path BLOB PRIMARY KEY, change INTEGER);
    CREATE TABLE IF NOT EXISTS equivalents (content TEXT PRIMARY KEY, original TEXT NOT NULL) WITHOUT ROWID;
    """,
)


@contextmanager
def connect(folder: Path, store: Store, *, briefly: bool = True) -> Iterator[sqlite3.Connection]:
    """Open a store, made if need be. What is written is committed if the block succeeds.

    A connection that is held only `briefly`, and opens no other meanwhile, can read on a full disk.
    """
    path = folder / store.name
    try:
        with closing(_opened(path, briefly)) as connection:
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > store.version:
                raise LibraryError(
                    f"its format version, {version}, is newer than this taalash reads ({store.version}); "
                    "upgrade taalash",
                    path,
                )
            connection.execute(f"PRAGMA synchronous = {store.synchronous}")
            if not version:
                connection.executescript(
                    f"{store.settings} BEGIN IMMEDIATE; {store.tables} PRAGMA user_version = {store.version}; COMMIT;"
                )
            connection.executescript("PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY;")
            with connection:
                yield connection
    except sqlite3.DatabaseError as error:
        advice = "; is the disk full?" if _may_be_full(error) else ""
        if type(error) is sqlite3.DatabaseError and store is INDEX:
            advice = "; delete it and scan again, which loses no label"
        raise LibraryError(f"it cannot be used ({error}){advice}", path) from error


def _opened(path: Path, briefly: bool) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=_WAIT_SECONDS)
    try:
        connection.execute("PRAGMA user_version")
    except sqlite3.DatabaseError as error:
        connection.close()
        if not (briefly and _may_be_full(error)):
            raise
        # A full disk has no room for the file that connections share. One that locks out the others needs none.
        connection = sqlite3.connect(path, timeout=_WAIT_SECONDS)
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    connection.row_factory = sqlite3.Row
    return connection


def _may_be_full(error: sqlite3.DatabaseError) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_IOERR", "SQLITE_FULL"))


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Refuse to run beside another scan, tag or undo. The system frees the lock of a process that is killed."""
    from filelock import FileLock, Timeout

    with ExitStack() as held:
        try:
            held.enter_context(FileLock(folder / "writer.lock", timeout=1, is_singleton=True))
        except Timeout as error:
            raise LibraryError(
                "another scan, tag or undo is at work on this library; try again later", folder
            ) from error
        yield
