"""From a prepared data set to a calibrated model, whatever the architecture."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from taalash import __version__
from taalash.core.arrays import Bools, Floats
from taalash.core.errors import DatasetError
from taalash.datasets.splits import FOLDS, grouped_folds
from taalash.genre.model import Model
from taalash.models.calibration import Calibration
from taalash.models.file import ModelFile
from taalash.models.memory import remember
from taalash.theory.vocabulary import OTHER
from taalash.training import metrics
from taalash.training.calibrate import fit_radius, fit_temperature, fit_territory, fit_threshold
from taalash.training.prepared import Prepared
from taalash.training.protocol import Examples, Fit, Fold, Options, architecture

# A class is beyond the gate when the gate rejects more than this share of it.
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


def fit_model(data: Prepared, options: Options, *, card: dict[str, Any] | None = None) -> Model:
    """Fit, calibrate and pack a model on all of `data`, which must hold no test rows. `card` adds to its card."""
    examples = as_examples(data)
    folds, protocol = tuning_folds(data, options.seed)
    if len(folds[0][0]) == 0:
        raise DatasetError("all its recordings are copies of one another", data.dataset.source)
    fit = architecture(options.arch).fit(examples, folds, options)

    places, copies = examples.features, examples.copies
    if not places.shape[1]:
        places = np.array([one.summary.embedding for one in data.recordings], np.float32)
        copies = [places[:0]] * len(places)
    is_music = np.array([one.summary.sound == "music" for one in data.recordings])
    labels = [name for name in data.classes if name != OTHER]
    temperature = fit_temperature(fit.held_out_logits, examples.labels[fit.held_out])
    calibration = Calibration(
        temperature=temperature,
        threshold=fit_threshold(fit, temperature),
        radius=fit_radius(places, copies, examples.labels, examples.classes, folds),
        beyond_gate=tuple(
            name for k, name in enumerate(labels) if 1 - is_music[examples.labels == k].mean() > _GATE_TOLERANCE
        ),
    )
    territory = fit_territory(places, examples.labels, examples.classes)
    heard = is_music | np.isin([example.label for example in data.examples], calibration.beyond_gate)
    written = {
        "task": "genre",
        "arch": options.arch,
        "labels": labels,
        "parameters": fit.parameters,
        "recipe": data.recipe.to_card(),
        "calibration": asdict(calibration) | {"beyond_gate": list(calibration.beyond_gate)},
        "training": {
            "data": data.dataset.source.absolute().name,
            "recordings": len(data.examples),
            "groups": len(np.unique(examples.groups)),
            "classes": dict(sorted(Counter(example.label for example in data.examples).items())),
            "seed": options.seed,
            "settings": fit.settings,
            "taalash": __version__,
            "skipped": len(data.skipped),
        },
        "figures": _figures(data, examples, fit, calibration, heard) | {"protocol": protocol},
        "notes": caveats(data, protocol),
        "curves": fit.curves,
        "details": fit.details,
    }
    arrays = {"centres": territory.centres, "spread": territory.spread} | remember(
        [one.content for one in data.recordings], [one.peaks for one in data.recordings if len(one.peaks)]
    )
    return Model(ModelFile(written | (card or {}), fit.graph, arrays).stamped(), recipe=data.recipe)


def caveats(data: Prepared, protocol: str) -> list[str]:
    """What a figure measured under this protocol does not show."""
    notes = []
    if protocol == "grouped" and data.dataset.columns and not any(e.group for e in data.examples):
        notes.append("Not tested on new artists: the table names none, so folds are blocks of neighbouring rows.")
    elif protocol == "grouped" and (names := data.grouping.by_recording_only):
        notes.append(
            f"Not tested on new artists: {', '.join(names)} (one artist or none known, so grouped by recording)."
        )
    return notes


def _figures(data: Prepared, examples: Examples, fit: Fit, calibration: Calibration, heard: Bools) -> dict[str, Any]:
    """Held-out figures. A recording that the gate would turn away counts as wrong, as it would in use."""
    count = len(set(data.classes) - {OTHER})
    named = examples.labels[fit.held_out] < count
    rows = fit.held_out[named]
    if not len(rows):
        return {"n": 0}
    probabilities: Floats = calibration.probabilities(fit.held_out_logits[named])[:, :count]
    truth, predicted = (
        examples.labels[rows],
        np.where(heard[rows], probabilities.argmax(1), metrics.NO_ANSWER),
    )
    confusion = metrics.confusion_matrix(truth, predicted, count)
    bounds: Sequence[float] = metrics.intervals(truth, predicted, examples.groups[rows], count)["accuracy"]
    return {
        "n": len(rows),
        "accuracy": round(metrics.accuracy(confusion), 4),
        "accuracy_interval": [round(bound, 4) for bound in bounds],
        "macro_f1": round(metrics.macro_f1(confusion), 4),
    }
