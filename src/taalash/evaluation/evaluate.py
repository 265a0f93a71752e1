"""`taalash.evaluate`: a model's figures on recordings that it was not trained on."""

import logging
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from taalash.core.errors import DatasetError, ModelError
from taalash.core.executors import map_in_threads
from taalash.core.progress import Progress, no_progress
from taalash.core.results import Result
from taalash.datasets.dataset import Dataset, Example
from taalash.datasets.layouts import Target
from taalash.datasets.load import DatasetLike, load_dataset
from taalash.datasets.sheets import read_sheet
from taalash.datasets.tables import read_table
from taalash.encoders.extraction import Recording
from taalash.evaluation.result import Case, Evaluation, score
from taalash.genre.model import Model, ModelLike, load_model
from taalash.models.memory import recognise
from taalash.theory.vocabulary import label_key
from taalash.training.prepared import Prepared, prepare, split_overlaps, table_recordings

log = logging.getLogger(__name__)


def evaluate(
    model: ModelLike, data: DatasetLike, *, target: Target = "form", progress: Progress = no_progress
) -> Evaluation:
    """Score a model on labelled data: on its test rows if it has a split, otherwise on all of it.

    Recordings that the model was trained on, and classes that it does not have, are left out and reported.
    """
    if model == "tala":
        from taalash.evaluation.tala import evaluate_tala

        return evaluate_tala(data, progress=progress)
    began = time.perf_counter()
    loaded = load_model(model)
    whole = load_dataset(data, target=target)
    dataset = whole.only(("test",))
    if not dataset.examples:
        raise DatasetError("it has a split, but no test rows", dataset.source)
    if not dataset.columns:
        loaded.prepare()
    elif not loaded.recipe.columns:
        raise ModelError("it classifies audio, and this data set is a feature table", loaded.name)
    spelling = {label_key(label): label for label in loaded.labels}
    if not any(label_key(example.label) in spelling for example in dataset.examples):
        raise DatasetError(f"none of its classes is one of the model's: {', '.join(loaded.labels)}", dataset.source)

    # A spectrogram network hears each file afresh, so only fingerprints are wanted from the cache.
    recipe = replace(loaded.recipe, encoders=(), spectrogram=False) if loaded.recipe.spectrogram else loaded.recipe
    prepared = prepare(dataset, recipe, progress=progress)
    heard = prepared.recordings
    trained = recognise(loaded.file.arrays, [one.content for one in heard], [one.peaks for one in heard])
    trained = np.isin(prepared.grouping.recordings, prepared.grouping.recordings[trained])
    fresh = replace(prepared.subset(np.flatnonzero(~trained)), skipped=prepared.skipped)
    cases = list(answer_cases(loaded, fresh, progress))
    known = [case._replace(label=spelling[key]) for case in cases if (key := label_key(case.label)) in spelling]
    if not known or trained.all():
        raise DatasetError(
            "the model was trained on every recording in it, so nothing is left to measure; "
            "use other recordings, or `taalash compare`",
            dataset.source,
        )
    notes = [*dataset.notes, *split_overlaps(whole), *stranger_notes(cases, loaded.labels)]
    if trained.any():
        notes.append(f"Left out {trained.sum()} recording(s) that the model was trained on.")
    return score(
        known,
        loaded.labels,
        arch=loaded.card["arch"],
        parameters=loaded.card["parameters"],
        seconds=round(time.perf_counter() - began, 2),
        left_out=[str(prepared.examples[row].path) for row in np.flatnonzero(trained)],
        notes=notes,
        card=loaded.card,
    )


def answer_cases(model: Model, data: Prepared, progress: Progress = no_progress) -> Iterator[Case]:
    """The answer that `classify` would give for each example, the unusable ones last."""

    def answer(pair: tuple[Example, Recording]) -> Result:
        example, recording = pair
        if model.recipe.spectrogram:
            return model.classify(example.path)
        return model.answer(recording.summary, str(example.path))

    pairs = zip(data.examples, data.recordings, strict=True)
    for row, result in enumerate(map_in_threads(answer, pairs, workers=None if model.recipe.spectrogram else 1)):
        progress("Scoring", row + 1, len(data.examples))
        yield Case(data.examples[row].label, int(data.grouping.groups[row]), result)
    for number, (example, result) in enumerate(data.skipped, start=1):
        yield Case(example.label, -number, result)


def stranger_notes(cases: Sequence[Case], labels: Sequence[str]) -> list[str]:
    """How the model treated recordings of classes that it does not have, `other` among them."""
    keys = set(map(label_key, labels))
    strangers = [case for case in cases if label_key(case.label) not in keys]
    if not strangers:
        return []
    names = ", ".join(sorted({case.label for case in strangers}))
    fooled = sum(case.result.status == "ok" for case in strangers)
    return [
        f"Not counted: {len(strangers)} recording(s) of classes that the model does not have ({names}); "
        f"it wrongly gave {fooled} of them a label."
    ]


def classify_table(path: str | os.PathLike[str], model: Model) -> list[Result]:
    """The answer for each row of a feature table, which needs no labels."""
    table: Dataset = read_table(read_sheet(Path(path), labelled=False), labelled=False)
    rows = zip(table.examples, table_recordings(table, model.recipe), strict=True)
    return [replace(model.answer(row.summary, str(example.path)), duration=None) for example, row in rows]
