"""`taalash.compare`: architectures side by side on the same folds."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from taalash.core.errors import DatasetError, UsageError
from taalash.core.progress import Progress, no_progress
from taalash.datasets.layouts import Target
from taalash.datasets.load import DatasetLike, load_dataset
from taalash.datasets.splits import FOLDS, grouped_folds, random_split
from taalash.evaluation.evaluate import answer_cases, stranger_notes
from taalash.evaluation.result import Case, Evaluation, score
from taalash.theory.vocabulary import OTHER
from taalash.training.assemble import caveats, fit_model
from taalash.training.prepared import Prepared, split_overlaps
from taalash.training.protocol import Fold, Options, architecture
from taalash.training.train import choose_recipe, hear_dataset

log = logging.getLogger(__name__)

OPTIMISTIC = "Optimistic: a random 80:20 split puts the same artists and recordings on both sides."


def compare(
    data: DatasetLike,
    archs: Sequence[str] = ("probe",),
    *,
    encoder: str | None = None,
    seed: int = 0,
    augment: int | None = None,
    folds: int = FOLDS,
    target: Target = "form",
    settings: Mapping[str, Any] | None = None,
    progress: Progress = no_progress,
) -> list[Evaluation]:
    """Each architecture's figure on grouped folds, or on the data's own split; then on a random 80:20 split.

    Only the first `folds` of the five grouped folds are run. Each of `settings` goes to the architectures
    that have it. A row's `seconds` is its mean training time, without feature extraction.
    """
    dataset = load_dataset(data, target=target)
    options = _options([archs] if isinstance(archs, str) else archs, seed, settings or {}, progress)
    recipes = [choose_recipe(dataset, one.arch, encoder) for one in options]
    for note in dataset.notes:
        log.warning(note)
    prepared = {recipe: hear_dataset(dataset, recipe, augment, progress) for recipe in dict.fromkeys(recipes)}
    honest, flattering = [], []
    for one, recipe in zip(options, recipes, strict=True):
        heard = prepared[recipe]
        protocol, splits, notes = honest_folds(heard, seed)
        honest.append(measure(heard, splits[:folds], one, protocol, notes))
        flattering.append(
            measure(without_split(heard), [random_split(heard.labels, seed=seed)], one, "random", [OPTIMISTIC])
        )
    return [*honest, *flattering]


def _options(archs: Sequence[str], seed: int, settings: Mapping[str, Any], progress: Progress) -> list[Options]:
    options = []
    for arch in dict.fromkeys(archs):
        known = architecture(arch).defaults(Options(arch, seed, settings))
        options.append(Options(arch, seed, {k: v for k, v in settings.items() if k in known}, progress))
        options[-1].merged(known)
    if not options:
        raise UsageError("name at least one architecture")
    if unused := set(settings).difference(*(one.settings for one in options)):
        raise UsageError(f"none of these architectures has the setting {min(unused)!r}")
    return options


def without_split(data: Prepared) -> Prepared:
    """The same examples, free to be split anew."""
    examples = tuple(replace(example, split=None) for example in data.examples)
    return replace(data, dataset=replace(data.dataset, examples=examples))


def honest_folds(data: Prepared, seed: int) -> tuple[str, list[Fold], list[str]]:
    """The protocol's name, its folds and its caveats: the data's own split if it has one, else by group."""
    if not data.dataset.has_split:
        return (
            "grouped",
            grouped_folds(data.labels, data.grouping.groups, seed=seed),
            caveats(data, "grouped"),
        )
    fold = (data.rows("train", "valid"), data.rows("test")) if len(data.rows("test")) else None
    fold = fold or (data.rows("train"), data.rows("valid"))
    if not len(fold[1]):
        raise DatasetError("its split has neither test nor valid rows", data.dataset.source)
    return "given", [fold], split_overlaps(data.dataset, data.grouping.recordings)


def measure(
    data: Prepared, folds: Sequence[Fold], options: Options, protocol: str, notes: Sequence[str] = ()
) -> Evaluation:
    """Train on each fold's first part, with all tuning inside it, and score the second parts together."""
    cases: list[Case] = []
    seconds, parameters = [], []
    for number, (learn, held) in enumerate(folds, start=1):
        log.info("%s, %s: fold %d of %d", options.arch, protocol, number, len(folds))
        began = time.perf_counter()
        model = fit_model(data.subset(learn), options)
        seconds.append(time.perf_counter() - began)
        parameters.append(model.card["parameters"])
        cases += answer_cases(model, data.subset(held), options.progress)
    labels = [name for name in data.classes if name != OTHER]
    evaluation = score(
        [case for case in cases if case.label != OTHER],
        labels,
        arch=options.arch,
        protocol=protocol,
        parameters=round(float(np.mean(parameters))),
        seconds=round(float(np.mean(seconds)), 2),
        notes=[*notes, *stranger_notes(cases, labels)],
        card=model.card,
    )
    return replace(evaluation, errors=[result.error or f"{result.path}: {result.status}" for _, result in data.skipped])
