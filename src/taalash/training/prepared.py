"""A data set with its audio heard, its bad files set aside and its groups found."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse
from typing import Self

import numpy as np

from taalash.audio.fingerprint import overlapping
from taalash.core.arrays import Ints
from taalash.core.errors import AudioError, DatasetError
from taalash.core.executors import map_in_threads
from taalash.core.progress import Progress, no_progress
from taalash.core.results import Result, Status
from taalash.datasets import groups
from taalash.datasets.dataset import Dataset, Example
from taalash.encoders.cache import NO_SUCH_FILE
from taalash.encoders.extraction import Mapper, Recording, extract
from taalash.encoders.recipe import Recipe
from taalash.encoders.summary import Summary
from taalash.models.memory import row_digest
from taalash.theory.vocabulary import OTHER

log = logging.getLogger(__name__)

_USELESS: dict[str, tuple[Status, str]] = {
    "silence": ("not_music", "it is silent"),
    "too_short": ("too_short", "it is shorter than a second"),
}


@dataclass(frozen=True)
class Prepared:
    """The usable examples with their recordings and groups, and the others with their answer."""

    dataset: Dataset
    recipe: Recipe
    recordings: tuple[Recording, ...]
    grouping: groups.Grouping
    skipped: tuple[tuple[Example, Result], ...] = ()

    @property
    def examples(self) -> tuple[Example, ...]:
        return self.dataset.examples

    @property
    def classes(self) -> list[str]:
        """In name order, `other` last."""
        return sorted({example.label for example in self.examples}, key=lambda name: (name == OTHER, name))

    @property
    def labels(self) -> Ints:
        """Each example's position in `classes`."""
        position = {name: number for number, name in enumerate(self.classes)}
        return np.array([position[example.label] for example in self.examples])

    def rows(self, *splits: str | None) -> Ints:
        """The positions of the examples in these splits."""
        return np.flatnonzero([example.split in splits for example in self.examples])

    def subset(self, rows: Ints) -> Self:
        """Only these examples, with the groups that they had in the whole."""
        grouping = self.grouping
        return replace(
            self,
            dataset=replace(self.dataset, examples=tuple(self.examples[row] for row in rows)),
            recordings=tuple(self.recordings[row] for row in rows),
            grouping=replace(grouping, recordings=grouping.recordings[rows], groups=grouping.groups[rows]),
            skipped=(),
        )


def prepare(
    dataset: Dataset,
    recipe: Recipe,
    *,
    copies: int = 0,
    progress: Progress = no_progress,
    mapper: Mapper = map_in_threads,
) -> Prepared:
    """Hear every file, or take a table's columns as `recipe` names them, and group the examples."""
    if dataset.columns:
        recordings = table_recordings(dataset, recipe)
        labels = [example.label for example in dataset.examples]
        return Prepared(dataset, recipe, recordings, groups.group(labels, *groups.table_ties(dataset.examples)))
    paths = [example.path for example in dataset.examples]
    for path in filterfalse(os.path.exists, paths):  # said first, while stopping to mend it costs nothing
        log.warning("Cannot use %s: %s", path, NO_SUCH_FILE)
    outcomes = extract(paths, recipe, copies=copies, progress=progress, mapper=mapper)
    examples, heard, skipped = [], [], []
    for example, outcome in zip(dataset.examples, outcomes, strict=True):
        if isinstance(outcome, AudioError):
            skipped.append((example, Result(str(example.path), "error", error=str(outcome))))
            if outcome.cause != NO_SUCH_FILE:
                log.warning("Cannot use %s", outcome)
        elif outcome.summary.sound in _USELESS:
            status, cause = _USELESS[outcome.summary.sound]
            skipped.append((example, Result(str(example.path), status)))
            log.warning("Cannot use %s: %s", example.path, cause)
        else:
            examples.append(example)
            heard.append(outcome)
    if not heard:
        raise DatasetError("none of its recordings can be used", dataset.source)
    progress("Looking for duplicates", 0, None)
    same = [*groups.sharing([one.content] for one in heard), *overlapping([one.peaks for one in heard])]
    ties = [groups.ties_of(example, one.tags) for example, one in zip(examples, heard, strict=True)]
    grouping = groups.group([example.label for example in examples], ties, same)
    return Prepared(replace(dataset, examples=tuple(examples)), recipe, tuple(heard), grouping, tuple(skipped))


def table_recordings(dataset: Dataset, recipe: Recipe) -> tuple[Recording, ...]:
    """A table's rows in the shape of heard recordings."""
    if missing := [name for name in recipe.columns if name not in dataset.columns]:
        raise DatasetError(f"it lacks columns that the model needs: {', '.join(missing[:8])}", dataset.source)
    wanted = [dataset.columns.index(name) for name in recipe.columns]
    nothing, no_copies = np.empty(0, np.uint32), np.empty((0, len(wanted)), np.float32)
    rows = (np.asarray(example.values)[wanted] for example in dataset.examples)
    return tuple(Recording(row_digest(r), Summary(0, "music", r), nothing, {}, no_copies, None) for r in rows)


def check_trainable(dataset: Dataset, recordings: Sequence[int] | None = None) -> None:
    """Refuse a data set that cannot teach or be tested. `recordings` tells copies of one recording apart."""
    numbers = range(len(dataset.examples)) if recordings is None else recordings
    counts = Counter(label for label, _ in {(e.label, n) for e, n in zip(dataset.examples, numbers, strict=True)})
    named = sorted(set(counts) - {OTHER})
    if len(named) < 2:
        found = f"only one class, {named[0]!r}" if named else "no class"
        raise DatasetError(f"it has {found} to train on; at least two are needed", dataset.source)
    if lone := sorted(label for label, count in counts.items() if count < 2):
        raise DatasetError(
            f"only one recording (copies aside) in the class {', '.join(map(repr, lone))}; "
            "a class needs at least two, and ten to be useful",
            dataset.source,
        )


def split_overlaps(dataset: Dataset, recordings: Ints | None = None) -> list[str]:
    """Notes on how a given split leaks: by the data set's artists and, if known, by recording."""
    examples = dataset.examples
    kinds: dict[str, Sequence[object]] = {"an artist or group": [groups.identity(e.group) for e in examples]}
    if recordings is not None:
        kinds["their recording"] = recordings.tolist()
    notes = []
    for later, earlier in (("valid", ("train",)), ("test", ("train", "valid"))):
        for kind, keys in kinds.items():
            seen = {key for key, e in zip(keys, examples, strict=True) if e.split in earlier} - {None}
            if count := sum(e.split == later and key in seen for key, e in zip(keys, examples, strict=True)):
                notes.append(
                    f"The given split overlaps: {count} {later} row(s) share {kind} with {' or '.join(earlier)}."
                )
    return notes
