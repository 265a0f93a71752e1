"""Bringing the index up to date with folders. Each file is committed as it is done, so a scan may stop anywhere."""

import logging
import os
import sqlite3
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from taalash.audio.discover import find_audio, is_hidden
from taalash.core.errors import AudioError
from taalash.core.progress import Progress
from taalash.library import labels, records
from taalash.library.model_choice import Choice
from taalash.library.options import ScanOptions, ScanReport
from taalash.library.passes import Pass, TrackToAnalyse, analyse_track, passes_of
from taalash.library.places import Stamp, cue_sheets_stamp, is_deleted, is_present, path_range, volume_of
from taalash.library.queries import BELOW

if TYPE_CHECKING:
    from taalash.library.contents import Contents, FileToRead, Part

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
_HUNG = "hung"  # in place of a model's digest
_OGG_SUFFIXES = (b".ogg", b".oga")
_WHOLE_FILE = {"part": 0, "start": None, "stop": None}
_MOST_COPIES = 64  # of one recording or name that are looked at: every album has a `01.mp3`
_SCANNED = "(SELECT tracks.*, model FROM tracks LEFT JOIN analyses ON analyses.id = tracks.id AND kind = 'genre')"


def spread(
    function: Callable[[Item], Outcome], items: Iterable[Item], options: ScanOptions
) -> Generator[tuple[Item, Outcome | AudioError]]:
    """Run the work in processes on this machine, or on the cluster."""
    if options.cluster is None:
        from taalash.core.executors.processes import map_in_processes

        return map_in_processes(function, items, workers=options.workers, timeout=options.timeout)
    from taalash.core.executors.cluster import map_on_cluster

    return map_on_cluster(function, items, address=options.cluster, timeout=options.timeout)


def _has_hung(error: AudioError) -> bool:
    from taalash.core.executors import TimedOut

    return isinstance(error, TimedOut)


class Scan:
    """One run over some folders and files, whose paths are canonical."""

    def __init__(
        self, index: sqlite3.Connection, folder: Path, choice: Choice, options: ScanOptions, progress: Progress
    ) -> None:
        self._index, self._folder, self._choice = index, folder, choice
        self._options, self._progress = options, progress
        self._volume_of = lru_cache(maxsize=64)(volume_of)
        self._sheets_in = lru_cache(maxsize=None)(cue_sheets_stamp)
        self._present_volumes: set[bytes] = set()
        self._seen: set[int] = set()
        self._again: list[FileToRead] = []
        self.report = ScanReport()

    def run(self, roots: Sequence[Path]) -> ScanReport:
        """Look, read what is new or changed, drop what is gone, then run the later passes."""
        later_passes = passes_of(labels.thekas(self._folder))
        self.report.rescored = self._choice.rescore(self._progress)
        waiting: dict[str, None] = {}
        filled = {root: self._look(root, waiting) for root in roots}
        self._index.commit()
        if waiting:
            self._read(waiting)
        for root, has_files in filled.items():
            self._drop_missing(root, has_files)
        for later in later_passes:
            self._run_pass(later, roots)
        labels.follow_files(self._index, self._folder)
        self.report.tracks = len(self._seen)
        return self.report

    def _work(
        self, stage: str, function: Callable[[Item], Outcome], items: Iterable[Item], total: int
    ) -> Iterator[tuple[Item, Outcome | AudioError]]:
        """Yield each outcome, and commit what the caller wrote for it."""
        if not total:
            return
        self._progress(stage, 0, total)
        with closing(spread(function, items, self._options)) as outcomes:
            for done, outcome in enumerate(outcomes, start=1):
                yield outcome
                self._index.commit()
                self._progress(stage, done, total)

    def _select(self, condition: str, *values: object) -> list[sqlite3.Row]:
        return self._index.execute(f"SELECT * FROM {_SCANNED} WHERE {condition}", values).fetchall()

    def _look(self, root: Path, waiting: dict[str, None]) -> bool:
        """Add the files that need work to `waiting`. Returns whether there is any file at all."""
        done = 0
        for done, found in enumerate(find_audio([root]) if os.path.exists(root) else (), start=1):
            self._progress("Looking", done, None)
            path, stamp = str(found), Stamp.of(found)
            rows = self._select("path = ?", os.fsencode(path))
            moved = [] if rows else self._follow(found, stamp)
            rows = rows or moved
            if rows and rows[0]["id"] in self._seen:
                continue
            is_read = bool(rows) and _is_as_read(rows[0], stamp) and not rows[0]["former_key"]
            is_read = is_read and rows[0]["sheets"] == self._sheets_in(os.path.split(path)[0])
            if is_read and all(row["model"] == self._choice.digest for row in rows):
                self._keep(rows)
                self.report.unchanged += 0 if moved else len(rows)
            elif is_read and rows[0]["error"] and not self._options.retry:
                self._keep(rows)
                self._fail(path, f"{rows[0]['error']} in an earlier scan; --retry tries it again")
            elif os.path.isdir(path):
                self._fail(path, "the folder cannot be listed")
            else:
                waiting[path] = None
        return done > 0

    def _keep(self, rows: Sequence[sqlite3.Row]) -> None:
        self._seen.update(row["id"] for row in rows)
        self._present_volumes.add(rows[0]["volume"])

    def _is_gone(self, row: sqlite3.Row) -> bool:
        return is_deleted(Path(os.fsdecode(row["path"])), row["volume"], self._present_volumes)

    def _follow(self, path: Path, stamp: Stamp) -> list[sqlite3.Row]:
        """Move a file whose folder was renamed, which leaves name and stamp as they were, without opening it."""
        twins = self._select("name = ? AND size = ? AND modified = ? AND changed = ?", os.fsencode(path.name), *stamp)
        if len({twin["path"] for twin in twins}) != 1 or not self._is_gone(twins[0]):
            return []
        for twin in twins:
            tags = {name: twin[name] for name in records.TAG_COLUMNS}
            records.place(self._index, twin["id"], path, stamp, tags, volume=self._volume_of(path.parent))
        self.report.moved += len(twins)
        return self._select("path = ?", os.fsencode(path))

    def _read(self, paths: dict[str, None]) -> None:
        from taalash.library.contents import read_contents
        from taalash.library.tags import journal

        self._choice.model.prepare()
        read = partial(read_contents, analysis=self._choice.model)
        journalled = journal.former_keys(self._folder)
        wants_former_keys = bool(journalled) or labels.has_former_keys(self._index)
        tasks = (self._task(path, wants_former_keys) for path in paths)
        for round_of_tasks, counted in ((tasks, paths), (self._again, self._again)):
            for task, outcome in self._work("Scanning", read, round_of_tasks, len(counted)):
                if isinstance(outcome, AudioError):
                    self._store_failure(task, outcome)
                    continue
                if renewed := dict.fromkeys(journalled.intersection(outcome.former_keys), outcome.recording):
                    journal.rekey(self._folder, renewed)
                self._store(task, outcome)

    def _task(self, path: str, wants_former_keys: bool) -> "FileToRead":
        """It names the recordings that the file probably holds, if it is an old one moved or retagged."""
        from taalash.library.contents import FileToRead

        stamp = Stamp.of(path)
        here = self._select("path = ?", os.fsencode(path))
        alike = (
            *self._select(f"size = ? AND modified = ? LIMIT {_MOST_COPIES}", stamp.size, stamp.modified),
            *self._select(f"name = ? LIMIT {_MOST_COPIES}", os.fsencode(Path(path).name)),
        )
        known = frozenset(
            (row["recording"], row["stop"]) for row in (*here, *alike) if row["model"] == self._choice.digest
        )
        former_key = here[0]["former_key"] if here and _is_same_file(here[0], stamp) else None
        has_sheets = bool(self._sheets_in(os.path.split(path)[0]))
        return FileToRead(path, stamp, known, former_key, wants_former_keys, has_sheets)

    def _store_failure(self, task: "FileToRead", error: AudioError) -> None:
        self._fail(task.path, error.cause)
        path = Path(task.path)
        if not os.path.exists(path):  # it went during the scan, perhaps with its drive
            return
        held = next(iter(self._select("path = ? ORDER BY part", os.fsencode(path))), None)
        # A failure may pass, so no stamp is kept and the next scan tries again. A hang costs too much for that.
        stamp = task.stamp if _has_hung(error) else Stamp()
        track = self._place(held, path, stamp, None)
        records.forget_sound(self._index, track, error.cause)
        self._index.execute("DELETE FROM tracks WHERE path = ? AND id != ?", (os.fsencode(path), track))

    def _place(self, held: sqlite3.Row | None, path: Path, stamp: Stamp, part: "Part | None") -> int:
        span = {"part": part.part, "start": part.start, "stop": part.stop} if part else _WHOLE_FILE
        where = {"volume": self._volume_of(path.parent), "sheets": self._sheets_in(str(path.parent)), **span}
        number, tags = held["id"] if held else None, part.tags if part else {}
        track = records.place(self._index, number, path, stamp, tags, former_key=None, **where)
        self._seen.add(track)
        return track

    def _store(self, task: "FileToRead", contents: "Contents") -> None:
        # The labels go first. If a kill comes between, the index still asks for this file to be read.
        labels.carry_over(self._index, self._folder, task.path, contents)
        for former_key in contents.former_keys:
            self._index.execute(
                "UPDATE tracks SET recording = ? WHERE former_key = ? AND recording = former_key",
                (contents.recording, former_key),
            )
        if not all(part.analysed or self._source_of(part) for part in contents.parts):
            # Two files traded places, and the other was stored first.
            self._again.append(replace(task, known=frozenset()))
            return
        # A changed cue sheet numbers its tracks anew, so the numbers are freed first.
        path = os.fsencode(task.path)
        self._index.execute("UPDATE tracks SET part = -1 - part WHERE path = ?", (path,))
        rows = {row["recording"] if len(contents.parts) > 1 else None: row for row in self._select("path = ?", path)}
        for part in contents.parts:
            self._store_part(task, part, rows.pop(part.recording if part.part else None, None))
        self._index.execute("DELETE FROM tracks WHERE path = ? AND part < 0", (path,))

    def _source_of(self, part: "Part") -> sqlite3.Row | None:
        same = "recording = ? AND stop IS ? AND model = ? LIMIT 1"
        return next(iter(self._select(same, part.recording, part.stop, self._choice.digest)), None)

    def _store_part(self, task: "FileToRead", part: "Part", row: sqlite3.Row | None) -> None:
        path, source = Path(task.path), self._source_of(part)
        copies = self._select(f"recording = ? AND path != ? LIMIT {_MOST_COPIES}", part.recording, os.fsencode(path))
        moved = None if row else next(filter(self._is_gone, copies), None)
        held = row or moved
        track = self._place(held, path, task.stamp, part)
        self.report.moved += bool(moved)
        if part.analysed:
            if not held or (held["recording"], held["stop"]) != (part.recording, part.stop):
                records.forget_sound(self._index, track)
            records.update(self._index, track, recording=part.recording, duration=part.analysed.result.duration)
            records.store_analysis(self._index, track, self._choice.model.kind, self._choice.digest, part.analysed)
            self.report.decoded += 1
            for warning in part.analysed.result.warnings:
                log.warning("Warning: %s: %s", path, warning)
        elif source:
            records.copy_sound(self._index, source["id"], track)
            self.report.recognised += not moved
        for copy in copies:  # version 1 indexed a file twice if it was named in two cases
            if copy["id"] != track and copy["path"].lower() == os.fsencode(path).lower() and self._is_gone(copy):
                self._index.execute("DELETE FROM tracks WHERE id = ?", (copy["id"],))

    def _run_pass(self, later: Pass, roots: Sequence[Path]) -> None:
        rows = (
            row
            for root in roots
            for row in self._index.execute(
                "SELECT library.*, model FROM library LEFT JOIN analyses ON analyses.id = library.id AND kind = ? "
                f"WHERE {BELOW} AND recording IS NOT NULL",
                (later.kind, *path_range(root)),
            )
        )
        waiting = [
            TrackToAnalyse(row["id"], row["path"], row["start"], row["stop"], setting)
            for row in rows
            if row["id"] in self._seen
            and (setting := later.setting(row)) is not None
            and row["model"] != later.digest + setting
            and (row["model"] != _HUNG or self._options.retry)
        ]
        for track, outcome in self._work(later.stage, partial(analyse_track, later.analysis), waiting, len(waiting)):
            if not isinstance(outcome, AudioError):
                records.store_analysis(self._index, track.id, later.kind, later.digest + track.setting, outcome)
                self.report.heard_for_tala += 1
                continue
            self._fail(os.fsdecode(track.path), outcome.cause)
            if _has_hung(outcome):
                records.store_analysis(self._index, track.id, later.kind, _HUNG, None)

    def _fail(self, path: str, cause: str) -> None:
        self.report.failed += 1
        log.error("Error: %s: %s", path, cause)

    def _drop_missing(self, root: Path, has_files: bool) -> None:
        """A root without one file looks just like the mount point of a drive that is away, so it drops nothing."""
        below = self._index.execute(f"SELECT id, path, volume, former_key FROM tracks WHERE {BELOW}", path_range(root))
        for row in [row for row in below if row["id"] not in self._seen]:
            path = Path(os.fsdecode(row["path"]))
            if is_present(path):  # version 1 walked into recycle bins
                is_dropped = bool(row["former_key"]) and any(map(is_hidden, path.relative_to(root).parts))
            else:
                is_dropped = self._options.forget_missing or (has_files and self._is_gone(row))
                self.report.unreachable += not is_dropped
            if is_dropped:
                self._index.execute("DELETE FROM tracks WHERE id = ?", (row["id"],))
                self.report.removed += 1
        self._index.commit()


def _is_same_file(row: sqlite3.Row, stamp: Stamp) -> bool:
    """A chained Ogg's former key cannot always be worked out again, but two of them hardly share size and time."""
    is_alike = row["name"].lower().endswith(_OGG_SUFFIXES) and stamp[:2] == (row["size"], row["modified"])
    return is_alike or _is_as_read(row, stamp)


def _is_as_read(row: sqlite3.Row, stamp: Stamp) -> bool:
    return stamp.size is not None and stamp == (row["size"], row["modified"], row["changed"])
