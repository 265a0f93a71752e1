"""Runs of `tag` and `undo`."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from taalash.audio.identity import IdentifiedFile
from taalash.core.errors import AudioError, TagError
from taalash.encoders.cache import content_hash
from taalash.library import queries
from taalash.library.library import Library, PathLike, roots_of
from taalash.library.places import Stamp, is_deleted
from taalash.library.queries import Query, open_index
from taalash.library.store import JOURNAL, connect, sole_writer
from taalash.library.tags.base import GENRE, MARKS, TALA
from taalash.library.tags.formats import KINDS, appended_genres, as_tag_error
from taalash.library.tags.journal import Entry, Journal
from taalash.library.tags.plan import Change, new_values
from taalash.library.tags.rewrite import HARD_LINKED, check_replaceable, rewriting
from taalash.library.track import Track


def tag(
    library: Library, paths: PathLike | Iterable[PathLike], *, write: bool = False, overwrite: bool = False
) -> Iterator[tuple[Track, Change]]:
    """Yield each scanned track below `paths` with what its tags need, which is done only if `write`.

    A genre or tala that the user set is kept unless `overwrite`. The files are changed as this is iterated.
    """
    with ExitStack() as held:
        journal = None
        if write:
            held.enter_context(sole_writer(library.folder))
            journal = Journal(held.enter_context(connect(library.folder, JOURNAL)))
        index = held.enter_context(open_index(library.folder, briefly=False))
        for root in roots_of(paths):
            for track in library.each(Query(under=root)):
                try:
                    with as_tag_error(Path(track.path)):
                        change = _tag_one(track, index, journal, overwrite)
                except (AudioError, TagError) as error:
                    change = Change(track.path, "error", error=f"{track.path}: {error.cause}")
                yield track, change


def _tag_one(track: Track, index: sqlite3.Connection, journal: Journal | None, overwrite: bool) -> Change:
    if track.error or not track.recording:
        return Change(track.path, "error", error=track.error)
    if not os.path.exists(track.path):
        return Change(track.path, "skipped", note="it is missing")
    if not (track.label or track.given_label):
        return Change(track.path, "skipped", note=track.status.replace("_", " "))
    path = Path(track.path).resolve()
    stamp = Stamp.of(path)
    with IdentifiedFile(path) as file:
        if stamp != queries.stamp(index, track.id) and file.recording != track.recording:
            raise TagError("it has changed since it was scanned", path)
        container, seen_by_ffmpeg = file.container, file.tags.get("genre", "").strip()
    if container not in KINDS:
        return Change(track.path, "skipped", note=f"tags are not written to {container} files")
    tags = KINDS[container](path)
    genres = tags.values(GENRE) or appended_genres(path) or list(filter(None, [seen_by_ffmpeg]))
    values = new_values(track, tags, genres, overwrite=overwrite)
    change = Change(track.path, "would write", values.get(GENRE), values.get(TALA), tuple(genres))
    if not values:
        if track.label and genres != [track.label]:
            return replace(change, action="kept", note="it has a genre; --overwrite replaces it")
        return replace(change, action="unchanged")
    if path.stat().st_nlink > 1:
        return Change(track.path, "skipped", old_genres=change.old_genres, note=HARD_LINKED)
    check_replaceable(path)
    if journal is None:
        return change
    slots = tags.with_values(values | {MARKS[field]: text for field, text in values.items()})
    with rewriting(tags, stamp, slots, journal, adds=True) as copy:
        journal.record(copy.scratch, path, track.recording, tags.slots, copy.hashes)
    _restamp(index, path, stamp, track.recording)
    return replace(change, action="written")


def _restamp(index: sqlite3.Connection, path: Path, former: Stamp, recording: str) -> None:
    """Tell the index that the file's sound is as it was, under each name that leads to it."""
    named = "SELECT id, path FROM tracks WHERE recording = ? AND size = ? AND modified = ? AND changed = ?"
    with index:
        for track, name in index.execute(named, (recording, *former)).fetchall():
            if os.path.realpath(name) == os.fsencode(path):
                index.execute(
                    "UPDATE tracks SET size = ?, modified = ?, changed = ? WHERE id = ?", (*Stamp.of(path), track)
                )


def undo(library: Library, *, give_up: bool = False) -> Iterator[Change]:
    """Take back the latest run of `tag` that is not yet undone, leaving alone any file that was edited since.

    A file that fails stays in the journal for the next try, unless `give_up`. The files are changed as this is
    iterated.
    """
    with (
        sole_writer(library.folder),
        connect(library.folder, JOURNAL) as store,
        open_index(library.folder, briefly=False) as index,
    ):
        journal = Journal(store)
        turned_up = [entry for entry in journal.aside() if _located(entry, index, journal)]
        for entry in turned_up or journal.last_run():
            path = _located(entry, index, journal)
            if path is None and is_deleted(entry.path, entry.volume):
                journal.set_aside(entry)
                yield Change(str(entry.path), "skipped", note="it is gone; if it was moved, scan it and undo again")
                continue
            try:
                if path is None:
                    raise TagError("it is missing; if it is on a drive, is that mounted?", entry.path)
                with as_tag_error(path):
                    change = _undo_one(entry, path.resolve(), index, journal)
            except (AudioError, TagError) as error:
                change = Change(str(path or entry.path), "error", error=str(error))
            if give_up or change.action != "error":
                journal.forget(entry)
            yield change


def _undo_one(entry: Entry, path: Path, index: sqlite3.Connection, journal: Journal) -> Change:
    stamp, content = Stamp.of(path), content_hash(path)
    if journal.same(content, entry.before):
        return Change(str(path), "unchanged")
    if not journal.same(content, entry.after):
        return Change(str(path), "kept", note="it was edited after it was tagged")
    if path.stat().st_nlink > 1:
        raise TagError(HARD_LINKED, path)
    check_replaceable(path)
    with IdentifiedFile(path) as file:
        tags = KINDS[file.container](path)
    with rewriting(tags, stamp, entry.slots, journal, adds=False) as copy:
        journal.equate(copy.hashes[1], entry.before)
    _restamp(index, path, stamp, entry.recording)
    restored = type(tags)(path)
    genre, tala = (
        ", ".join(restored.values(f)) if restored.values(f) != tags.values(f) else None for f in (GENRE, TALA)
    )
    return Change(str(path), "restored", genre, tala, tuple(tags.values(GENRE)))


def _located(entry: Entry, index: sqlite3.Connection, journal: Journal) -> Path | None:
    """The file where it was, or where a scan has since found it."""
    if os.path.exists(entry.path):
        return entry.path
    for (name,) in index.execute("SELECT path FROM tracks WHERE recording = ?", (entry.recording,)).fetchall():
        with suppress(AudioError):
            if journal.same(content_hash(path := Path(os.fsdecode(name))), entry.after):
                return path
    return None
