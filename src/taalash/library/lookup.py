"""Genres for another program's files: a person's label if there is one, else the model's answer."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace

from taalash.core.executors.processes import map_in_processes
from taalash.core.results import Result
from taalash.genre.model import ModelLike, load_model
from taalash.library import labels
from taalash.library.analysis import Analysis, Analyst, Job
from taalash.library.library import Library
from taalash.library.options import ScanOptions
from taalash.library.places import Stamp
from taalash.theory.vocabulary import OTHER


class GenreLookup:
    """Reads the library's labels and, by default, uses its model. It adds nothing to the library."""

    def __init__(self, library: Library | None = None, model: ModelLike | None = None) -> None:
        self._library = library or Library()
        self._model = self._library.model() if model is None else load_model(model)
        self._model.prepare()

    def genres(self, paths: Iterable[str]) -> Iterator[Result]:
        """A result for each file, in any order."""
        jobs = (Job(path, Stamp()) for path in paths)
        with closing(map_in_processes(Analyst(self._model), jobs, timeout=ScanOptions.timeout)) as outcomes:
            for job, outcome in outcomes:
                if not isinstance(outcome, Analysis):
                    yield Result(job.path, "error", error=f"{job.path}: {outcome.cause}")
                elif label := labels.given(self._library.folder, outcome.recording):
                    yield Result(job.path, "unsure") if label == OTHER else Result(job.path, "ok", label)
                elif outcome.result:
                    yield replace(outcome.result, path=job.path)
