"""A run of `tag`."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from taalash.audio import AudioFile
from taalash.audio.identity import recording_key
from taalash.core.errors import TagError, UsageError
from taalash.core.storage import PathLike
from taalash.library import queries, records
from taalash.library.library import roots_of
from taalash.library.places import Stamp
from taalash.library.queries import Query
from taalash.library.store import connect, sole_writer
from taalash.library.tags.albums import MOST_TRACKS, Verdict, is_compilation, pooled
from taalash.library.tags.base import AUTHORS, BY_MODEL, BY_USER, GENRE, MARKS, TALA, Tags
from taalash.library.tags.formats import KINDS, as_tag_error
from taalash.library.tags.journal import JOURNAL, Journal
from taalash.library.tags.plan import Change, Held, Wanted, new_text, wanted_genre, wanted_tala
from taalash.library.tags.policy import Policy
from taalash.library.tags.replacement import HARD_LINKED, check_replaceable
from taalash.library.tags.rewrite import rewriting
from taalash.library.track import Track

if TYPE_CHECKING:
    from taalash.library.library import Library

_IN_QUICKTIME = "its genre is in QuickTime's own tags, which taalash does not write, so it stays"


def tag(
    library: "Library",
    paths: PathLike | Iterable[PathLike],
    *,
    write: bool = False,
    trial: "Library | None" = None,
    **choices: Any,
) -> Iterator[tuple[Track, Change]]:
    """Yield each scanned file below `paths`, by its first track, with what its tags need. It is done only if `write`.

    `choices` are the fields of `Policy`, such as `overwrite=True`. A preview may take its answers from a `trial` of
    the library, scanned with another model. The files are changed as this is iterated.
    """
    if write and trial:
        raise UsageError("a trial of the library serves only a preview")
    policy, source = Policy(**choices).with_kept_names(library.folder), trial or library
    with ExitStack() as held:
        if write:
            held.enter_context(sole_writer(library.folder))
        journal = Journal(held.enter_context(connect(library.folder, JOURNAL)))
        if write:
            journal.sweep()
        index = held.enter_context(queries.open_index(source.folder, briefly=False))
        tagger = _Tagger(source, index, journal, policy, write)
        for root in roots_of(paths):
            for path, parts in groupby(source.each(Query(under=root)), lambda track: track.path):
                tracks = list(parts)
                try:
                    with as_tag_error(Path(path)):
                        change = tagger.tag(tracks)
                except TagError as error:
                    change = Change(path, "error", error=str(error))
                yield tracks[0], change


def _own_verdict(track: Track) -> Verdict:
    return Verdict.given(track.given_label, track.scores) if track.given_label else Verdict.of(track)


class _Tagger:
    def __init__(
        self, library: "Library", index: sqlite3.Connection, journal: Journal, policy: Policy, write: bool
    ) -> None:
        self._library, self._index, self._journal, self._policy, self._write = library, index, journal, policy, write
        self._album = lru_cache(maxsize=256)(self._pooled_album)  # a folder may mix the tracks of several

    def _pooled_album(self, album: str) -> dict[int, Verdict]:
        """The verdicts of all of an album's tracks, also of those that this run does not tag."""
        tracks = self._library.find(Query(album=album), limit=MOST_TRACKS + 1)
        artists, album_artists = [track.artist for track in tracks], [track.album_artist for track in tracks]
        if any(track.compilation for track in tracks) or is_compilation(artists, album_artists):
            return {}
        return dict(zip((track.id for track in tracks), pooled([*map(_own_verdict, tracks)]), strict=True))

    def _verdict(self, track: Track) -> Verdict:
        album = self._album(track.album_id) if self._policy.by == "album" else {}
        return album.get(track.id) or _own_verdict(track)

    def tag(self, tracks: list[Track]) -> Change:
        """Plan one file's change, and make it if this run writes. It has several tracks if it has a cue sheet."""
        track = tracks[0]
        if failure := next((part.error for part in tracks if part.error), None):
            return Change(track.path, "error", error=failure)
        if not os.path.exists(track.path):
            return Change(track.path, "skipped", note="it is missing")
        verdicts = [self._verdict(part) for part in tracks]
        genre = wanted_genre(verdicts, self._policy)
        if genre.name is None and not any(part.tala or part.given_tala for part in tracks):
            return Change(track.path, "skipped", note=self._why_no_genre(tracks, verdicts))
        path = Path(track.path).resolve()
        stamp = Stamp.of(path)
        with AudioFile(path) as file:
            recording, container, shown_genre = recording_key(file), file.container, file.tags.get("genre", "").strip()
        if stamp != queries.stamp(self._index, track.id) and recording != track.file_recording:
            raise TagError("it has changed since it was scanned")
        if container not in KINDS:
            return Change(track.path, "skipped", note=f"tags are not written to {container} files")
        tags = KINDS[container](path)
        held = {field: self._held(tags, field, recording) for field in MARKS}
        is_unread = bool(shown_genre) and not held[GENRE].values  # FFmpeg knows places that mutagen does not
        is_hidden = bool(shown_genre) and held[GENRE].author != "other" and shown_genre not in held[GENRE].values
        in_quicktime = container == "mov" and (is_unread or is_hidden)
        if is_unread or in_quicktime:
            held[GENRE] = Held([shown_genre], "other")
        wanted = {GENRE: genre, TALA: wanted_tala(tracks, verdicts, held[GENRE], self._policy)}
        texts = {field: new_text(field, wanted[field], held[field], self._policy) for field in MARKS}
        values = {field: text for field, text in texts.items() if text is not None}
        if note := _IN_QUICKTIME if in_quicktime else None:
            values.pop(GENRE, None)
        basis = genre.basis if values.get(GENRE) else None
        old = tuple(held[GENRE].values)
        change = Change(track.path, "would write", values.get(GENRE), values.get(TALA), old, note, basis=basis)
        if not values:
            if genre.name is None:
                return replace(change, action="skipped", note=self._why_no_genre(tracks, verdicts))
            if genre.name and old != (self._policy.shown(genre.name),) and held[GENRE].author != "model":
                return replace(change, action="kept", note=note or "it has a genre; --overwrite replaces it")
            return replace(change, action="unchanged")
        if path.stat().st_nlink > 1:
            return Change(track.path, "skipped", old_genres=old, note=HARD_LINKED)
        check_replaceable(path)
        if not self._write:
            return change
        with rewriting(tags, stamp, tags.with_values(_marked(values, wanted)), self._journal) as copy:
            self._journal.record(copy.scratch, path, recording, tags.slots, values, copy.hashes)
        records.restamp(self._index, path, stamp, recording, type(tags)(path).own_genres())
        if values.get(GENRE, shown_genre) != shown_genre and shown_genre and copy.shown_genre == shown_genre:
            note = "some players still show the old genre, which also stands in a tag that taalash does not write"
        return replace(change, action="written", note=note)

    def _held(self, tags: Tags, field: str, recording: str) -> Held:
        values, author = tags.genres() if field == GENRE else tags.values(field), tags.values(AUTHORS[field])
        if not values or values != tags.values(MARKS[field]):
            return Held(values, "other")
        # 0.1.0 marked labels as it marked answers.
        is_label = author == [BY_USER] or (not author and field == GENRE and values[0] in self._labels)
        # What this library wrote to this very recording follows its labels, also when one is taken away.
        is_inherited = is_label and not self._journal.has_written(recording, field)
        return Held(values, "label" if is_inherited else "model", author == [BY_USER])

    @cached_property
    def _labels(self) -> set[str]:
        return set(self._library.label_counts())

    def _why_no_genre(self, tracks: list[Track], verdicts: list[Verdict]) -> str:
        if any(map(self._policy.choice, verdicts)):
            return "the tracks of its cue sheet do not agree"
        if any(verdict.label for verdict in verdicts):
            return "below --min-confidence"
        return tracks[0].status.replace("_", " ")


def _marked(values: dict[str, str], wanted: dict[str, Wanted]) -> dict[str, str]:
    """The fields, with the marks that say who chose them."""
    marked = dict(values)
    for field, text in values.items():
        marked |= {
            MARKS[field]: text,
            AUTHORS[field]: text and (BY_USER if wanted[field].basis == "label" else BY_MODEL),
        }
    return marked
