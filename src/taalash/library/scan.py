"""Bringing the index up to date with folders. Each file is committed as it is done, so a scan may stop anywhere."""

import logging
import os
import sqlite3
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path

from taalash.audio import find_audio
from taalash.core.errors import AudioError
from taalash.core.executors.processes import Lost, map_in_processes
from taalash.core.executors.threads import Item, Outcome
from taalash.core.progress import Progress
from taalash.genre.model import Model
from taalash.library import records, talas
from taalash.library.analysis import Analysis, Analyst, Job
from taalash.library.options import ScanOptions, ScanReport
from taalash.library.places import Stamp, is_deleted, path_range, volume_of

log = logging.getLogger(__name__)

_HUNG = "hung"  # in place of the digest of the tala model


def spread(
    function: Callable[[Item], Outcome], items: Iterable[Item], options: ScanOptions
) -> Generator[tuple[Item, Outcome | Lost]]:
    """Run the work in processes on this machine, or on the cluster."""
    if options.cluster is None:
        return map_in_processes(function, items, workers=options.workers, timeout=options.timeout)
    from taalash.core.executors.cluster import map_on_cluster

    return map_on_cluster(function, items, address=options.cluster, timeout=options.timeout)


class Scan:
    """One run over some folders and files, whose paths are canonical."""

    def __init__(self, index: sqlite3.Connection, model: Model, options: ScanOptions, progress: Progress) -> None:
        self._index, self._model, self._options, self._progress = index, model, options, progress
        self._digest = model.card["digest"]
        self._volume_of = lru_cache(maxsize=64)(volume_of)
        self._present_volumes: set[bytes] = set()
        self._seen: set[int] = set()
        self._again: list[Job] = []
        self.report = ScanReport()

    def run(self, roots: Sequence[Path]) -> None:
        """Look, listen to what is new or changed, then drop what is gone."""
        waiting: dict[str, None] = {}
        filled = {root: self._look(root, waiting) for root in roots}
        self._index.commit()
        analyst = Analyst(self._model)
        for job, outcome in self._work("Scanning", analyst, self._jobs(waiting), len(waiting)):
            self._store(job, outcome)
        for job, outcome in self._work("Scanning", analyst, self._again, len(self._again)):
            self._store(job, outcome)
        for root, has_files in filled.items():
            self._drop_missing(root, has_files)
        self._find_talas(roots)
        self.report.tracks = len(self._seen)

    def _work(
        self, stage: str, function: Callable[[Item], Outcome], jobs: Iterable[Item], total: int
    ) -> Iterator[tuple[Item, Outcome | Lost]]:
        """Yield each outcome, and commit what the caller wrote for it."""
        if not total:
            return
        self._progress(stage, 0, total)
        with closing(spread(function, jobs, self._options)) as outcomes:
            for done, outcome in enumerate(outcomes, start=1):
                yield outcome
                self._index.commit()
                self._progress(stage, done, total)

    def _look(self, root: Path, waiting: dict[str, None]) -> bool:
        """Add the files that need work to `waiting`. Returns whether there is any file at all."""
        done = 0
        for done, path in enumerate(find_audio([root]) if os.path.exists(root) else (), start=1):
            self._progress("Looking", done, None)
            stamp = Stamp.of(path)
            row = self._row(path) or self._follow(path, stamp)
            if row is not None and row["id"] in self._seen:
                continue
            if row is None or stamp.size is None or stamp != (row["size"], row["modified"], row["changed"]):
                if os.path.isdir(path):
                    self._fail(path, "the folder cannot be listed")
                else:
                    waiting[str(path)] = None
            elif row["model"] == self._digest:
                self._keep(row)
                self.report.unchanged += 1
            elif row["status"] == "error" and not self._options.retry:
                self._keep(row)
                self._fail(path, f"{row['error']} in an earlier scan; --retry tries it again")
            else:
                waiting[str(path)] = None
        return done > 0

    def _row(self, path: Path) -> sqlite3.Row | None:
        found = self._index.execute("SELECT * FROM tracks WHERE path = ?", (os.fsencode(path),))
        return next(found, None)

    def _keep(self, row: sqlite3.Row) -> None:
        self._seen.add(row["id"])
        self._present_volumes.add(row["volume"])

    def _is_gone(self, row: sqlite3.Row) -> bool:
        return is_deleted(Path(os.fsdecode(row["path"])), row["volume"], self._present_volumes)

    def _follow(self, path: Path, stamp: Stamp) -> sqlite3.Row | None:
        """Move a track whose folder was renamed, which leaves name and stamp as they were, without opening it."""
        twins = self._index.execute(
            "SELECT * FROM tracks WHERE name = ? AND size = ? AND modified = ? AND changed = ? LIMIT 2",
            (os.fsencode(path.name), *stamp),
        ).fetchall()
        if len(twins) != 1 or not self._is_gone(twins[0]):
            return None
        tags = {name: twins[0][name] for name in ("title", "artist", "album")}
        records.place(self._index, twins[0]["id"], path, self._volume_of(path.parent), stamp, tags)
        self.report.moved += 1
        self.report.unchanged -= twins[0]["model"] == self._digest
        return self._row(path)

    def _jobs(self, paths: Iterable[str]) -> Iterator[Job]:
        """Each job names the recordings that its file probably holds, if it is an old one moved or retagged."""
        for path in paths:
            stamp = Stamp.of(path)
            values = {"path": os.fsencode(path), "name": os.fsencode(Path(path).name), "model": self._digest}
            known = frozenset(
                row[0]
                for test in ("path = :path", "size = :size AND modified = :modified", "name = :name")
                for row in self._index.execute(
                    f"SELECT recording FROM tracks WHERE {test} AND model = :model LIMIT 64", values | stamp._asdict()
                )
            )
            yield Job(path, stamp, known)

    def _store(self, job: Job, outcome: Analysis | AudioError | Lost) -> None:
        path = Path(job.path)
        row, volume = self._row(path), self._volume_of(path.parent)
        if not isinstance(outcome, Analysis):
            self._fail(path, outcome.cause)
            if os.path.exists(path):  # if not, it went during the scan, perhaps with its drive
                # A failure may pass, so no stamp is kept and the next scan tries again. A hang costs too much for that.
                stamp = job.stamp if isinstance(outcome, Lost) and outcome.hung else Stamp()
                track = records.place(self._index, row["id"] if row else None, path, volume, stamp, {})
                self._seen.add(track)
                records.store_error(self._index, track, outcome.cause)
            return
        copies = self._index.execute(
            "SELECT * FROM tracks WHERE recording = ? LIMIT 64", (outcome.recording,)
        ).fetchall()
        source = next((copy for copy in copies if copy["model"] == self._digest), None)
        if outcome.summary is None and source is None:  # two files traded places, and the other was stored first
            self._again.append(Job(job.path, job.stamp))
            return
        former = None if row else next(filter(self._is_gone, copies), None)
        held = row or former
        track = records.place(self._index, held["id"] if held else None, path, volume, job.stamp, outcome.tags)
        self._seen.add(track)
        if outcome.summary and outcome.result:
            records.store_summary(self._index, track, outcome.recording, outcome.summary, self._model)
            records.store_result(self._index, track, outcome.result, self._model)
            self.report.decoded += 1
            for warning in outcome.result.warnings:
                log.warning("Warning: %s: %s", path, warning)
        elif source:
            records.copy_sound(self._index, source["id"], track)
            self.report.recognised += not former
        self.report.moved += bool(former)

    def _find_talas(self, roots: Sequence[Path]) -> None:
        rows = [row for root in roots for row in talas.north_indian(self._index, root) if row["id"] in self._seen]
        model = talas.tala_model() if rows else None
        settled = (model,) if self._options.retry else (model, _HUNG)
        jobs = [(row["id"], row["path"]) for row in rows if row["tala_model"] not in settled]
        for (track, path), outcome in self._work("Finding talas", talas.hear_tala, jobs, len(jobs)):
            if isinstance(outcome, tuple):
                records.update(self._index, track, tala_model=model, tala=outcome[0], tempo=outcome[1])
                self.report.heard_for_tala += 1
            else:
                self._fail(Path(os.fsdecode(path)), outcome.cause)
                if isinstance(outcome, Lost) and outcome.hung:
                    records.update(self._index, track, tala_model=_HUNG)

    def _fail(self, path: Path, cause: str) -> None:
        self.report.failed += 1
        log.error("Error: %s: %s", path, cause)

    def _drop_missing(self, root: Path, has_files: bool) -> None:
        """A root without one file looks just like the mount point of a drive that is away, so it drops nothing."""
        below = self._index.execute(
            "SELECT id, path, volume FROM tracks WHERE path = ? OR (path > ? AND path < ?)", path_range(root)
        )
        missing = [row for row in below if row["id"] not in self._seen and not os.path.exists(row["path"])]
        for row in missing:
            if self._options.forget_missing or (has_files and self._is_gone(row)):
                self._index.execute("DELETE FROM tracks WHERE id = ?", (row["id"],))
                self.report.removed += 1
            else:
                self.report.unreachable += 1
        self._index.commit()
