"""From a prepared data set to a calibrated model, whatever the architecture."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from taalash import __version__
from taalash.core.arrays import Bools, Floats, Ints
from taalash.core.errors import DatasetError
from taalash.datasets.splits import FOLDS, grouped_folds
from taalash.genre.model import Model
from taalash.models.calibration import Calibration, ClassCentres
from taalash.models.card import Card
from taalash.models.file import ModelFile
from taalash.models.memory import remember
from taalash.theory.vocabulary import OTHER
from taalash.training import background, metrics
from taalash.training.calibrate import fit_centres, fit_gate_radius, fit_radius, fit_temperature, fit_threshold
from taalash.training.extend import extend
from taalash.training.prepared import Prepared
from taalash.training.protocol import Examples, Fit, Fold, Options, architecture

# A class is beyond the gate when the detector rejects more than this share of it.
_GATE_TOLERANCE = 0.25


def as_examples(data: Prepared) -> Examples:
    """The arrays that an architecture learns from."""
    return Examples(
        features=np.array([one.summary.features for one in data.recordings], np.float32),
        labels=data.labels,
        classes=len(data.classes),
        groups=data.grouping.groups,
        copies=[one.copies for one in data.recordings],
        window_files=[one.window_file for one in data.recordings if one.window_file],
        columns=data.recipe.columns,
        parts=list(data.recipe.slices.values()),
    )


def tuning_folds(data: Prepared, seed: int) -> tuple[list[Fold], str]:
    """The data set's own train and valid rows if it has both, else grouped folds; and which it was."""
    train, valid = data.rows("train"), data.rows("valid")
    if len(train) and len(valid):
        if untaught := {data.examples[row].label for row in valid} - {data.examples[row].label for row in train}:
            raise DatasetError(f"the class {min(untaught)!r} has valid rows but no train rows", data.dataset.source)
        return [(train, valid)], "given"
    # Some architectures validate on the first fold alone, so it should hold every class.
    labels, groups = data.labels, data.grouping.groups
    usual = int(np.median([len(set(groups[labels == label])) for label in np.unique(labels)]))
    folds = grouped_folds(labels, groups, seed=seed, count=int(np.clip(usual, 2, FOLDS)))
    return sorted(folds, key=lambda fold: -len(set(labels[fold[1]]))), "grouped"


def fit_model(data: Prepared, options: Options, *, reference: Model | None = None) -> Model:
    """Fit, calibrate and pack a model on all of `data`, which must hold no test rows; or extend `options.base` by it.

    `reference` replaces the built-in model as what stands for other music.
    """
    examples, base = as_examples(data), options.base
    folds, protocol = tuning_folds(data, options.seed)
    if base:
        extension = extend(base, examples, data.classes, folds)
        labels, truth = extension.labels, extension.columns[examples.labels]
        fit, calibration, centres = extension.fit, extension.calibration, extension.centres
    else:
        if len(folds[0][0]) == 0:
            raise DatasetError("all its recordings are copies of one another", data.dataset.source)
        labels, truth = [name for name in data.classes if name != OTHER], examples.labels
        fit = architecture(options.arch).fit(examples, folds, options)
        calibration, centres = _calibrated(data, examples, fit, folds)

    is_music = np.array([one.summary.sound == "music" for one in data.recordings])
    named = truth < len(labels)
    beyond = {labels[k] for k in np.unique(truth[named]) if 1 - is_music[truth == k].mean() > _GATE_TOLERANCE}
    calibration = replace(calibration, beyond_gate=tuple(sorted({*calibration.beyond_gate, *beyond})))
    if taught := [row for row, one in enumerate(data.examples) if one.label in calibration.beyond_gate]:
        positions = [data.recordings[row].summary.position for row in taught]
        own = fit_gate_radius(centres, positions, truth[taught])
        calibration = replace(calibration, gate_radius=max(own, calibration.gate_radius or 0))
    passes = is_music | np.isin([example.label for example in data.examples], calibration.beyond_gate)
    figures = held_out_figures(fit, truth, len(labels), examples.groups, passes) | {"protocol": protocol}

    # An extension of a built-in model has that music among its own classes.
    if (not base or "sample_labels" in base.file.arrays) and (
        reference := reference or background.reference_for(data.recipe)
    ):
        arrays = fit.arrays | background.sample(examples.features, truth, fit.arrays)
        graph = background.with_background(fit.graph, data.recipe, labels, arrays, calibration.temperature, reference)
        fit = replace(fit, graph=graph, arrays=arrays)
    return pack_model(data, options, labels, fit, calibration, centres, figures=figures, notes=data.caveats(protocol))


def _calibrated(
    data: Prepared, examples: Examples, fit: Fit, folds: Sequence[Fold]
) -> tuple[Calibration, ClassCentres]:
    positions = np.array([one.summary.position for one in data.recordings], np.float32)
    copies = examples.copies if examples.features.size else [positions[:0]] * len(positions)
    temperature = fit_temperature(fit.held_out_logits, examples.labels[fit.held_out])
    radius = fit_radius(positions, copies, examples.labels, examples.classes, folds)
    centres = fit_centres(positions, examples.labels, examples.classes)
    return Calibration(temperature, fit_threshold(fit, temperature), radius), centres


def pack_model(
    data: Prepared,
    options: Options,
    labels: list[str],
    fit: Fit,
    calibration: Calibration,
    centres: ClassCentres,
    *,
    figures: dict[str, Any],
    notes: list[str],
) -> Model:
    """The model, with its card and its memory of what it was trained on."""
    card: Card = {
        "task": "genre",
        "arch": options.arch,
        "labels": labels,
        "parameters": fit.parameters,
        "recipe": data.recipe.to_card(),
        "calibration": calibration.to_card(),
        "training": {
            "data": data.dataset.source.absolute().name,
            "recordings": len(data.examples),
            "groups": len(np.unique(data.grouping.groups)),
            "classes": dict(sorted(Counter(example.label for example in data.examples).items())),
            "seed": options.seed,
            "settings": fit.settings,
            "taalash": __version__,
            "skipped": len(data.skipped),
        },
        "figures": figures,
        "notes": notes,
        "curves": fit.curves,
        "details": fit.details,
    }
    memory = remember(
        [one.content for one in data.recordings], [one.peaks for one in data.recordings if len(one.peaks)]
    )
    if base := options.base:
        memory = {name: np.concatenate([base.file.arrays[name], values]) for name, values in memory.items()}
        card["training"]["extends"] = base.digest
        card["credits"] = base.card.get("credits", [])
        card["notes"] = [*notes, f"It extends a model of {len(base.labels)} labels; its figure is of the added data."]
    arrays = {"centres": centres.centres, "spread": centres.spread} | memory | fit.arrays
    return Model(ModelFile(card, fit.graph, arrays).stamped(), recipe=data.recipe)


def held_out_figures(fit: Fit, truth: Ints, labels: int, groups: Ints, passes: Bools) -> dict[str, Any]:
    """Figures over the first `labels` classes. A recording that the detector would not pass counts as wrong."""
    named = truth[fit.held_out] < labels
    rows = fit.held_out[named]
    if not len(rows):
        return {"n": 0}
    logits: Floats = fit.held_out_logits[named, :labels]
    predicted = np.where(passes[rows], logits.argmax(axis=1), metrics.NO_ANSWER)
    confusion = metrics.confusion_matrix(truth[rows], predicted, labels)
    bounds: Sequence[float] = metrics.intervals(truth[rows], predicted, groups[rows], labels)["accuracy"]
    return {
        "n": len(rows),
        "accuracy": round(metrics.accuracy(confusion), 4),
        "accuracy_interval": [round(bound, 4) for bound in bounds],
        "macro_f1": round(metrics.macro_f1(confusion), 4),
    }
