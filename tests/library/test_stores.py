"""Stored formats are promises. The SQL and the hashes here are version 1's, and must never be edited."""

import hashlib
import sqlite3
import struct
import wave
from contextlib import closing

import numpy as np
import pytest
from mutagen import flac

from taalash import demo
from taalash.audio import write_audio
from taalash.audio.identity import IdentifiedFile
from taalash.core.errors import LibraryError
from taalash.library import Library, Query, tags
from tests.library.conftest import names

INDEX_1 = f"""
    PRAGMA user_version = 1;
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE tracks (
        id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL UNIQUE, name BLOB NOT NULL, volume BLOB NOT NULL,
        size INTEGER, modified INTEGER, changed INTEGER, recording TEXT, duration REAL, title TEXT, artist TEXT,
        album TEXT, words TEXT NOT NULL, model TEXT, status TEXT NOT NULL, prediction TEXT, confidence REAL,
        error TEXT, tala_model TEXT, tala TEXT, tempo REAL
    );
    CREATE TABLE analyses (
        id INTEGER PRIMARY KEY REFERENCES tracks ON DELETE CASCADE,
        recipe TEXT NOT NULL, sound TEXT NOT NULL, scores TEXT, embedding BLOB, features BLOB
    );
    CREATE TABLE points (id INTEGER PRIMARY KEY REFERENCES tracks ON DELETE CASCADE, point BLOB NOT NULL);
    INSERT INTO settings VALUES ('model', '{{"name": "indian", "digest": "old", "folders": ""}}');
    INSERT INTO tracks VALUES
        (1, CAST('/m/a.mp3' AS BLOB), CAST('a.mp3' AS BLOB), x'', 1, 2, 3, 'aa', 200, 'Babul', 'Saigal', NULL,
         '/m/a.mp3 babul saigal', 'old', 'ok', 'hindustani', 0.9, NULL, 'old', 'dadra', 150),
        (2, CAST('/m/b.mp3' AS BLOB), CAST('b.mp3' AS BLOB), x'', 4, 5, 6, 'bb', 100, NULL, NULL, NULL,
         '/m/b.mp3', 'old', 'unsure', NULL, 0.5, NULL, NULL, NULL, NULL);
    INSERT INTO analyses VALUES
        (1, 'r', 'music', '{{"hindustani": 0.9, "jazz": 0.1}}', x'{"0000803f" * 674}', NULL),
        (2, 'r', 'music', '{{"hindustani": 0.5, "jazz": 0.5}}', zeroblob(2696), NULL);
    INSERT INTO points VALUES (1, x'{"7f" * 200}'), (2, x'{"7f7f7f81" * 50}');
"""
LABELS_1 = """
    PRAGMA user_version = 1;
    CREATE TABLE labels (
        recording TEXT PRIMARY KEY, label TEXT NOT NULL, path BLOB NOT NULL, artist TEXT, given TEXT NOT NULL
    ) WITHOUT ROWID;
    INSERT INTO labels VALUES ('aa', 'thumri', CAST('/m/a.mp3' AS BLOB), 'Saigal', '2027-01-01T00:00:00+00:00');
"""
JOURNAL_1 = """
    PRAGMA user_version = 1;
    CREATE TABLE changes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, run INTEGER NOT NULL, path BLOB NOT NULL, volume BLOB NOT NULL,
        recording TEXT NOT NULL, fields TEXT NOT NULL, before TEXT NOT NULL, after TEXT NOT NULL
    );
    CREATE TABLE scratches (path BLOB PRIMARY KEY, change INTEGER);
    CREATE TABLE equivalents (content TEXT PRIMARY KEY, original TEXT NOT NULL) WITHOUT ROWID;
    INSERT INTO changes VALUES (1, 1, x'PATH', x'', 'aa',
        '{"GENRE": ["Blues", "Soul"], "TALA": [], "TAALASH_GENRE": [], "TAALASH_TALA": []}', 'earlier', 'HASH');
"""


def execute(path, script):
    with closing(sqlite3.connect(path)) as store:
        store.executescript(script)


def test_a_version_1_index_and_labels_open(tmp_path):
    execute(tmp_path / "index.sqlite", INDEX_1)
    execute(tmp_path / "labels.sqlite", LABELS_1)
    library = Library(tmp_path)
    [track] = library.find(Query(text="saigal", genres=["thumri"], talas=["dadra"]))
    assert (track.path, track.prediction, track.scores["jazz"]) == ("/m/a.mp3", "hindustani", 0.1)
    assert [(t.id, t.similarity) for t in library.similar(1)] == [(2, 0.5)]
    assert (library.model_name, names(library.least_certain())) == ("indian", ["b.mp3"])
    assert library.use_model("default") == 0
    assert set(library.get(1).scores) == set(library.model().labels)


def test_a_version_1_journal_is_undone(tmp_path):
    write_audio(path := tmp_path / "a.flac", demo.dance_loop(2), demo.RATE)
    file = flac.FLAC(path)
    file.update({"GENRE": "jazz", "TAALASH_GENRE": "jazz"})
    file.save()
    content = hashlib.sha256(path.read_bytes()).hexdigest()
    execute(tmp_path / "journal.sqlite", JOURNAL_1.replace("HASH", content).replace("PATH", bytes(path).hex()))
    assert [change.action for change in tags.undo(Library(tmp_path))] == ["restored"]
    assert flac.FLAC(path)["genre"] == ["Blues", "Soul"] and "taalash_genre" not in flac.FLAC(path)


def test_the_key_under_which_labels_are_filed_does_not_change(tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(struct.pack("<80000h", *(n * n % 30_011 for n in range(80_000))))
    frames = (
        b"\xff\xfb\x14\xc0" + bytes(17) + hashlib.shake_128(str(number).encode()).digest(75) for number in range(420)
    )
    (tmp_path / "b.mp3").write_bytes(b"".join(frames))
    keys = []
    for name in ("a.wav", "b.mp3"):
        with IdentifiedFile(tmp_path / name) as file:
            keys.append(file.recording)
    assert keys == ["494ef519fd841a057c631cf99d680093", "9336eb0a7ec21ba24d9e6f73fa06a6c3"]


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3"])
def test_recordings_that_are_mostly_silence_have_keys_of_their_own(tmp_path, suffix):
    keys = set()
    for seed in range(2):
        samples = np.zeros(40 * 16_000)
        samples[32_000:64_000] = np.random.default_rng(seed).uniform(-0.5, 0.5, 32_000)
        write_audio(path := tmp_path / f"{seed}.{suffix}", samples, 16_000)
        with IdentifiedFile(path) as file:
            keys.add(file.recording)
    assert len(keys) == 2


@pytest.mark.parametrize("name", ["index", "labels", "journal"])
def test_a_newer_store_is_refused_and_left_as_it_is(tmp_path, name):
    execute(path := tmp_path / f"{name}.sqlite", "PRAGMA user_version = 2")
    content = path.read_bytes()
    with pytest.raises(LibraryError, match="upgrade taalash"):
        list(tags.undo(Library(tmp_path)))
    assert path.read_bytes() == content


def test_a_damaged_index_says_what_to_do(home, cli):
    (Library().folder / "index.sqlite").write_text("not a database" * 100)
    assert "delete it and scan again" in cli("find", status=2).stderr
