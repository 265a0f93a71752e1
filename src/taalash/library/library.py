"""`Library`: the one object through which programs use a music library."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from taalash.core.errors import LibraryError, UsageError
from taalash.core.progress import Progress, no_progress
from taalash.core.storage import data_dir
from taalash.library import labels, queries
from taalash.library.options import ScanOptions, ScanReport
from taalash.library.places import Stamp, canonical
from taalash.library.queries import Order, Query, open_index
from taalash.library.store import sole_writer
from taalash.library.track import Track

if TYPE_CHECKING:
    from taalash.datasets.dataset import Dataset
    from taalash.genre.model import Model, ModelLike
    from taalash.library.similarity import Seed

PathLike: TypeAlias = str | os.PathLike[str]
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
        from taalash.library import scoring
        from taalash.library.scan import Scan

        roots = roots_of(paths)
        for root in roots:
            if not os.path.exists(root) and not (options.forget_missing and self.count(Query(under=root))):
                raise UsageError("there is no such folder or file; if it is on a drive, is that mounted?", root)
        with sole_writer(self.folder), open_index(self.folder, briefly=False) as index:
            loaded = self._prepared(model)
            scoring.remember(index, self.folder, loaded)
            scan = Scan(index, loaded, options, progress)
            scan.report.rescored = scoring.rescore(index, loaded, progress)
            scan.run(roots)
            labels.follow_files(index, self.folder)
        return scan.report

    @property
    def model_name(self) -> str:
        """The library's model: a built-in name or a file's path."""
        from taalash.library import scoring

        with open_index(self.folder) as index:
            return scoring.remembered(index)["name"]

    def model(self) -> "Model":
        """Load the library's model."""
        from taalash.library import scoring

        with open_index(self.folder) as index:
            return scoring.remembered_model(index, self.folder)

    def use_model(self, model: "ModelLike", *, progress: Progress = no_progress) -> int:
        """Make `model` the library's, and score the tracks again without decoding them.

        Returns how many keep an older answer until they are scanned, because this model hears them in another way.
        """
        loaded = self._prepared(model)
        self.scan([], loaded, progress=progress)
        with open_index(self.folder) as index:
            stale = index.execute("SELECT count(*) FROM tracks WHERE model != ?", (loaded.card["digest"],))
            return int(stale.fetchone()[0])

    def _prepared(self, model: "ModelLike | None") -> "Model":
        from taalash.genre.model import load_model

        loaded = self.model() if model is None else load_model(model)
        loaded.prepare()
        return loaded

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

    def talas(self, query: Query = EVERYTHING) -> dict[str, int]:
        """The number of matching tracks in each tala, commonest first."""
        return self._tally("tala", query)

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

    def least_certain(self, query: Query = EVERYTHING, *, limit: int = 20, offset: int = 0) -> list[Track]:
        """The music that no person has labelled, from the model's lowest confidence up."""
        unlabelled = replace(query, labelled=False, statuses=("ok", "unsure"))
        return self.find(unlabelled, order=Order.doubt, limit=limit, offset=offset)

    def similar(self, track: int | PathLike, query: Query = EVERYTHING, *, limit: int = 10) -> list[Track]:
        """The matching tracks that sound most like an id or any file, nearest first and without duplicates."""
        from taalash.library.similarity import nearest

        seed = self._seed(track)
        with open_index(self.folder) as index:
            return nearest(index, seed, query, limit)

    def _seed(self, track: int | PathLike) -> "Seed":
        from taalash.library.similarity import heard_seed, seed_of

        known = self._existing(track) if isinstance(track, int) else self.get(track)
        with open_index(self.folder) as index:
            seed = seed_of(index, known) if known else None
            stamp = queries.stamp(index, known.id) if known else None
        if not isinstance(track, int) and stamp != Stamp.of(track):
            seed = heard_seed(Path(track))
        if seed is None:
            raise UsageError("it holds too little sound to compare", known.path if known else str(track))
        return seed

    def _existing(self, track: int | PathLike) -> Track:
        if found := self.get(track):
            return found
        if isinstance(track, int):
            raise LibraryError(f"there is no track {track} in the library")
        raise LibraryError("it is not in the library; scan it first", track)

    def set_label(self, track: int | PathLike, label: str | None) -> Track:
        """Give a track, and its copies, a person's label; None takes it away. `other` means none of the genres."""
        found = self._existing(track)
        if label is not None:
            with open_index(self.folder) as index:
                label = labels.spelled(label, queries.genre_names(index))
        labels.give(self.folder, found, label)
        return self._existing(found.id)

    def label_counts(self) -> dict[str, int]:
        """How many recordings were given each label, commonest first."""
        with open_index(self.folder) as index:
            return dict(index.execute("SELECT label, count(*) FROM labels GROUP BY 1 ORDER BY 2 DESC, 1").fetchall())

    def labels_manifest(self) -> str:
        """The labels as CSV text that `taalash train` reads. Files that are missing now are left out."""
        with open_index(self.folder) as index:
            return labels.manifest(labels.placed(index))

    def labels_dataset(self) -> "Dataset":
        """The labels as a data set for `taalash.train`."""
        from taalash.datasets.dataset import Dataset, Example

        with open_index(self.folder) as index:
            rows = labels.placed(index)
        return Dataset(self.folder, tuple(Example(Path(path), label, artist or None) for path, label, artist in rows))


def roots_of(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    """One path or several, as the index spells them, without any that lies within another."""
    named = dict.fromkeys(map(canonical, [paths] if isinstance(paths, str | os.PathLike) else paths))
    return [path for path in named if not any(parent in named for parent in path.parents)]
