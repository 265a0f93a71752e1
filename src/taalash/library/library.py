"""`Library`: the one object through which programs use a music library."""

import json
import logging
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from taalash.core.errors import LibraryError, UsageError
from taalash.core.progress import Progress, no_progress
from taalash.core.storage import PathLike, data_dir
from taalash.library import labels, queries, records
from taalash.library.model_choice import Choice
from taalash.library.options import ScanOptions, ScanReport
from taalash.library.places import canonical, path_range
from taalash.library.queries import Order, Query, open_index
from taalash.library.schemas import INDEX, LABELS
from taalash.library.store import connect, sole_writer
from taalash.library.track import Album, Origin, Track

if TYPE_CHECKING:
    from taalash.datasets.dataset import Dataset
    from taalash.encoders.recipe import Recipe
    from taalash.encoders.summary import Summary
    from taalash.genre.model import Model, ModelLike
    from taalash.library.export import LabelledFile
    from taalash.library.proposals import Proposal

log = logging.getLogger(__name__)

EVERYTHING = Query()
_USUAL = ScanOptions()
_PAGE = 1000


class Library:
    """The library kept in `folder`; by default, the one that the command line uses.

    It holds nothing open, so threads and processes may share it, and read and label while it is scanned.
    What decodes or scores is imported when it is first needed, so that a search starts quickly.
    """

    def __init__(self, folder: PathLike | None = None) -> None:
        self.folder = data_dir("library") if folder is None else Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)

    def scan(
        self,
        paths: PathLike | Iterable[PathLike],
        model: "ModelLike | None" = None,
        *,
        options: ScanOptions = _USUAL,
        progress: Progress = no_progress,
    ) -> ScanReport:
        """Bring the index up to date with folders and files. A `model` becomes the library's.

        Files that fail are logged, counted, and stored with the status `error`.
        """
        from taalash.library.scan import Scan

        roots = roots_of(paths)
        for root in roots:
            if not os.path.exists(root) and not (options.forget_missing and self.count(Query(under=root))):
                raise UsageError("there is no such folder or file; if it is on a drive, is that mounted?", root)
        with sole_writer(self.folder), open_index(self.folder, briefly=False) as index:
            choice = Choice(index, self.folder).brought_up_to_date(model)
            return Scan(index, self.folder, choice, options, progress).run(roots)

    @contextmanager
    def trial(self, paths: PathLike | Iterable[PathLike]) -> Iterator["Library"]:
        """A throw-away library with this one's labels and its tracks below `paths`, to try another model on."""
        from tempfile import TemporaryDirectory

        with TemporaryDirectory(prefix="taalash-") as folder:
            with connect(self.folder, LABELS) as store, closing(sqlite3.connect(Path(folder, LABELS.name))) as copy:
                store.backup(copy)
            with connect(self.folder, INDEX), connect(Path(folder), INDEX) as index:
                index.execute("ATTACH CAST(? AS TEXT) AS real", (os.fsencode(self.folder / INDEX.name),))
                for root in roots_of(paths):
                    index.execute(
                        f"INSERT INTO tracks SELECT * FROM real.tracks WHERE {queries.BELOW}", path_range(root)
                    )
                for table in records.SOUND_TABLES:
                    index.execute(f"INSERT INTO {table} SELECT * FROM real.{table} WHERE id IN (SELECT id FROM tracks)")
            yield Library(folder)

    @property
    def model_name(self) -> str:
        """The library's model: a built-in name or a file's path."""
        with open_index(self.folder) as index:
            return Choice(index, self.folder).name

    def model(self) -> "Model":
        """Load the library's model."""
        with open_index(self.folder) as index:
            choice = Choice(index, self.folder)
        return choice.model

    def use_model(self, model: "ModelLike", *, progress: Progress = no_progress) -> int:
        """Make `model` the library's, and score the tracks again without decoding them.

        Returns how many keep an older answer until they are scanned, because this model needs another encoder.
        """
        self.scan([], model, progress=progress)
        with open_index(self.folder) as index:
            return len(Choice(index, self.folder).stale_tracks())

    def thekas(self) -> str:
        """The user's own talas, as TOML."""
        return labels.thekas(self.folder)

    def use_thekas(self, path: PathLike | None = None, *, toml: str = "") -> None:
        """Make a file's talas, or those of a text, the library's own in place of any earlier. Scans look for them."""
        if path is None:
            labels.keep_thekas(self.folder, toml)
        else:
            labels.keep_thekas_file(self.folder, Path(path))

    def find(
        self, query: Query = EVERYTHING, *, order: Order = Order.path, limit: int | None = None, offset: int = 0
    ) -> list[Track]:
        """One page of the tracks that match."""
        with open_index(self.folder) as index:
            return queries.tracks(index, queries.matching_ids(index, query, order, limit, offset))

    def each(
        self, query: Query = EVERYTHING, *, order: Order = Order.path, limit: int | None = None
    ) -> Iterator[Track]:
        """Like `find`, holding only a few tracks at a time."""
        with open_index(self.folder) as index:
            ids = queries.matching_ids(index, query, order, limit)
        for first in range(0, len(ids), _PAGE):
            yield from self.tracks(ids[first : first + _PAGE])

    def count(self, query: Query = EVERYTHING) -> int:
        """How many tracks match."""
        with open_index(self.folder) as index:
            return queries.count(index, query)

    def genres(self, query: Query = EVERYTHING) -> dict[str, int]:
        """The number of matching tracks in each genre, commonest first."""
        return self._tally("genre", query)

    def families(self, query: Query = EVERYTHING) -> dict[str, int]:
        """The number of matching tracks in each family, broad ones first. A track counts in all that hold it."""
        with open_index(self.folder) as index:
            return queries.family_tally(index, query)

    def albums(self, query: Query = EVERYTHING, *, limit: int | None = None, offset: int = 0) -> list[Album]:
        """One page of the albums that have matching tracks."""
        with open_index(self.folder) as index:
            return queries.albums(index, query, limit, offset)

    def talas(self, query: Query = EVERYTHING) -> dict[str, int]:
        """The number of matching tracks in each tala, commonest first."""
        return self._tally("tala", query)

    def scored_labels(self) -> list[str]:
        """The labels that the tracks' `scores` may have."""
        with open_index(self.folder) as index:
            return queries.scored_labels(index)

    def _tally(self, column: str, query: Query) -> dict[str, int]:
        with open_index(self.folder) as index:
            return queries.tally(index, column, query)

    def tracks(self, ids: Sequence[int]) -> list[Track]:
        """Those of these tracks that exist, in the same order."""
        with open_index(self.folder) as index:
            return queries.tracks(index, ids)

    def get(self, track: int | PathLike) -> Track | None:
        """A track by its id or its path."""
        if isinstance(track, int):
            return next(iter(self.tracks([track])), None)
        return None if os.path.isdir(track) else next(iter(self.find(Query(under=track), limit=1)), None)

    def analyses(self, track: int) -> dict[str, dict[str, Any]]:
        """What is stored of each kind of analysis of a track, with the digest of its `model`."""
        number = self._existing(track).id
        with open_index(self.folder) as index:
            rows = index.execute("SELECT kind, model, result FROM analyses WHERE id = ?", (number,))
            return {kind: json.loads(result) | {"model": model} for kind, model, result in rows}

    def least_certain(self, query: Query = EVERYTHING, *, limit: int = 20, offset: int = 0) -> list[Track]:
        """The music that no person has labelled, from the model's lowest confidence up."""
        unlabelled = replace(query, labelled=False, statuses=("ok", "unsure"))
        return self.find(unlabelled, order=Order.doubt, limit=limit, offset=offset)

    def similar(self, track: int | PathLike, query: Query = EVERYTHING, *, limit: int = 10) -> list[Track]:
        """The matching tracks that sound most like an id, any file or an album's folder, without duplicates."""
        from taalash.library import similarity

        known = self._existing(track) if isinstance(track, int) else canonical(track)
        with open_index(self.folder, briefly=False) as index:
            return similarity.nearest(index, similarity.seeds_of(index, known), query, limit)

    def _existing(self, track: int) -> Track:
        if found := self.get(track):
            return found
        raise LibraryError(f"there is no track {track} in the library")

    def label(
        self,
        paths: PathLike | Iterable[PathLike],
        *,
        genre: str | None = None,
        tala: str | None = None,
        part: int | None = None,
    ) -> tuple[int | None, list[Track]]:
        """Give a genre, a tala or both to all the scanned music in folders and files. With neither, take both away.

        `part` picks one track of a cue sheet. Returns the number of the run, for `undo_labels`, and the tracks.
        """
        wanted: dict[labels.Kind, str | None] = {"genre": genre, "tala": tala}
        wanted = {kind: name for kind, name in wanted.items() if name is not None} or wanted
        tracks = [track for root in roots_of(paths) for track in self._on_disk(root) if part in (None, track.part)]
        if not tracks and part is not None:
            raise UsageError(f"no cue sheet there has a track {part}")
        return self._give(tracks, wanted)

    def set_label(self, track: int | PathLike, label: str | None) -> Track:
        """Give a track, and its copies, a person's label; None takes it away. `other` means none of the genres."""
        return self._give(self._meant(track), {"genre": label})[1][0]

    def set_tala(self, track: int | PathLike, tala: str | None) -> Track:
        """State a track's tala, or `none`; None takes that back. The next scan finds its tempo."""
        return self._give(self._meant(track), {"tala": tala})[1][0]

    def _meant(self, track: int | PathLike) -> list[Track]:
        """The tracks of a file, or the one with an id unless other music has taken its file's place."""
        from taalash.library.on_disk import tracks_in

        if not isinstance(track, int):
            if os.path.isdir(track):
                raise LibraryError("it is a folder; `label` takes those", track)
            return self._on_disk(canonical(track))
        found = self._existing(track)
        if found.recording and os.path.exists(found.path):
            with open_index(self.folder, briefly=False) as index:
                if found.recording not in (held.recording for held in tracks_in(index, Path(found.path))):
                    raise LibraryError("it has changed since it was scanned; scan it again", found.path)
        return [found]

    def _on_disk(self, root: Path, *, with_tags: bool = False) -> list[Track]:
        from taalash.library.on_disk import tracks_below

        with open_index(self.folder, briefly=False) as index:
            tracks, unscanned = tracks_below(index, root, with_tags=with_tags)
        if not tracks:
            raise LibraryError("the library has no readable track there; scan it first", root)
        if unscanned:
            log.warning("%d file(s) are left out as unscanned or unreadable, such as %s", len(unscanned), unscanned[0])
        return tracks

    def _give(self, tracks: Sequence[Track], wanted: dict[labels.Kind, str | None]) -> tuple[int | None, list[Track]]:
        from taalash.library.passes import own_talas

        with open_index(self.folder, briefly=False) as index:
            if (genre := wanted.get("genre")) is not None:
                wanted["genre"] = labels.spelled_genre(genre, queries.genre_names(index))
            if (tala := wanted.get("tala")) is not None:
                wanted["tala"] = labels.spelled_tala(tala, own_talas(self.thekas()))
            changes = [labels.Change(track, kind, name) for track in tracks for kind, name in wanted.items()]
            run = labels.give(index, self.folder, changes)
            now = {track.id: track for track in queries.tracks(index, [track.id for track in tracks])}
        return run, [replace(now.get(track.id, track), path=track.path) for track in tracks]

    def proposals(
        self,
        among: Query | Iterable[PathLike] | PathLike = EVERYTHING,
        *,
        origins: Sequence[Origin] = ("tags", "names"),
    ) -> Iterator["Proposal"]:
        """The labels that tags and names give to the tracks of a query, or to folders and files as they are now."""
        from taalash.library.proposals import propose

        with open_index(self.folder, briefly=False) as index:
            if isinstance(among, Query):
                yield from propose(index, self.each(among), origins)
                return
            found = {root: self._on_disk(root, with_tags="tags" in origins) for root in roots_of(among)}
            for root, tracks in found.items():
                yield from propose(index, tracks, origins, root)

    def proposals_for(self, ids: Sequence[int]) -> list["Proposal"]:
        """The proposals for these tracks, as a query would give them."""
        from taalash.library.proposals import propose

        with open_index(self.folder) as index:
            return list(propose(index, queries.tracks(index, ids), ("tags", "names")))

    def adopt(self, proposals: Iterable["Proposal"]) -> int | None:
        """Make proposals labels, but never in place of a person's own. Returns the run's number, for `undo_labels`."""
        from taalash.library.proposals import changes

        adopted = changes(proposals)
        with open_index(self.folder, briefly=False) as index:
            return labels.give(index, self.folder, adopted)

    def reject(self, proposals: Iterable["Proposal"]) -> None:
        """Never propose these again."""
        from taalash.library.proposals import rejections

        labels.reject(self.folder, rejections(proposals))

    def undo_labels(self, run: int | None = None) -> list[Track]:
        """Take back a run of labels, by default the latest. Returns the tracks that changed."""
        recordings = json.dumps(labels.undo(self.folder, run))
        with open_index(self.folder) as index:
            rows = index.execute(f"SELECT id FROM tracks WHERE recording {queries.AMONG} ORDER BY path", (recordings,))
            return queries.tracks(index, [row[0] for row in rows])

    def label_counts(self) -> dict[str, int]:
        """How many recordings were given each label, commonest first."""
        counted = "SELECT genre, count(*) FROM labels WHERE genre IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1"
        with connect(self.folder, LABELS) as store:
            return dict(store.execute(counted).fetchall())

    def labelled_files(self) -> list["LabelledFile"]:
        """A file for each labelled recording. Those that cannot be trained on now say why, in `left_out`."""
        from taalash.library.export import labelled_files

        with open_index(self.folder) as index:
            return labelled_files(index)

    def labels_manifest(self, *, everything: bool = False) -> str:
        """The labels as CSV text that `taalash train` reads. What cannot train is logged and left out by default."""
        from taalash.library import export

        files = self.labelled_files()
        for note in () if everything else export.notes(files):
            log.warning("%s", note)
        return export.manifest(file for file in files if everything or not file.left_out)

    def labels_dataset(self) -> "Dataset":
        """The labels as a data set for `taalash.train`. Its notes tell what is left out."""
        from taalash.datasets.dataset import Dataset, Example
        from taalash.library import export

        files = self.labelled_files()
        examples = (Example(Path(f.path), f.label, f.artist, album=f.album) for f in files if not f.left_out)
        return Dataset(self.folder, tuple(examples), notes=export.notes(files), summaries=self.summaries)

    def summaries(self, paths: Sequence[Path], recipe: "Recipe") -> dict[Path, "Summary"]:
        """What scans stored of these files, for those that still hold that sound and that `recipe` needs no more of."""
        from taalash.library.export import stored_summary

        if not (self.folder / INDEX.name).exists():
            return {}
        with open_index(self.folder) as index:
            return {path: summary for path in paths if (summary := stored_summary(index, canonical(path), recipe))}


def roots_of(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    """One path or several, as the index spells them, without any that lies within another."""
    named = dict.fromkeys(map(canonical, [paths] if isinstance(paths, str | os.PathLike) else paths))
    return [path for path in named if not any(parent in named for parent in path.parents)]
