"""An index, labels and a journal that 0.1.0 wrote open whole."""

import shutil
from pathlib import Path

import pytest

from taalash.audio import AudioFile
from taalash.library import Library, tags
from tests.released import ANSWERS, restore

TRACKS = {Path(row["path"]).name: row for row in ANSWERS["tracks"]}
LABELS = {name: row["given_label"] for name, row in TRACKS.items()}
USERS_GENRES = {"plain.mp3": "Ghazal", "lossless.flac": "Soul", "plain.m4a": "Bhajan"}


@pytest.fixture
def root(tmp_path):
    return restore(tmp_path.resolve())


def labels(root):
    return {Path(track.path).name: track.given_label for track in Library(root / "library").find()}


def genres(folder):
    found = {}
    for path in folder.iterdir():
        with AudioFile(path) as file:
            found[path.name] = file.tags.get("genre")
    return {name: genre for name, genre in found.items() if genre}


def undo_both_runs(root):
    for _ in ANSWERS["runs"]:
        assert {change.action for change in tags.undo(Library(root / "library"))} == {"restored"}


def test_every_track_reads_as_it_did(root):
    for track, golden in zip(Library(root / "library").find(), TRACKS.values(), strict=True):
        fields = set(golden) - {"path", "recording"}
        assert {field: track.to_dict()[field] for field in fields} == {field: golden[field] for field in fields}


def test_labels_and_talas_outlive_a_scan(root):
    library = Library(root / "library")
    library.scan(root / "music")
    assert labels(root) == LABELS
    assert library.get(root / "music" / "ठेका.opus").tala == "jhaptaal"


def test_labels_need_no_index(root):
    (root / "library" / "index.sqlite").unlink()
    moved = (root / "music").rename(root / "moved")
    Library(root / "library").scan(moved, root / "models" / "probe.taalash")
    assert labels(root) == LABELS


def test_the_librarys_copy_of_its_model_still_serves(root):
    shutil.rmtree(root / "models")
    assert Library(root / "library").model().labels == ("dance", "keyboard")


def test_undo_gives_back_the_users_genres(root):
    assert genres(root / "music")["plain.mp3"] == "plain mp3"
    undo_both_runs(root)
    assert genres(root / "music") == USERS_GENRES


def test_a_drive_that_was_away_during_the_upgrade_loses_nothing(root):
    away = (root / "music").rename(root / "away")
    (root / "music").mkdir()
    Library(root / "library").scan(root / "music")
    (root / "music").rmdir()
    away.rename(root / "music")
    Library(root / "library").scan(root / "music")
    assert labels(root) == LABELS
    undo_both_runs(root)
    assert genres(root / "music") == USERS_GENRES
