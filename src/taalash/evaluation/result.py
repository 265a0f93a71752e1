"""A model's figures on labelled recordings."""

import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from taalash.core.results import Result
from taalash.training import metrics

_MISTAKES = 20


class Case(NamedTuple):
    """One scored recording. `label` is the model's spelling of the truth."""

    label: str
    group: int
    result: Result


@dataclass(frozen=True)
class Mistake:
    """A wrong best score. Confident ones are often wrong labels."""

    path: str
    label: str
    predicted: str
    confidence: float


@dataclass(frozen=True)
class Evaluation:
    """Shares run from 0 to 1, and intervals hold 95 %.

    An unsure recording counts by its best score, and one without scores as wrong: the last column of
    `confusion`. `answered` is the share that was `ok`.
    """

    n: int
    accuracy: float
    accuracy_interval: tuple[float, float]
    macro_f1: float
    macro_f1_interval: tuple[float, float]
    answered: float
    answered_accuracy: float | None
    calibration_error: float
    labels: tuple[str, ...]
    classes: dict[str, metrics.ClassScores]
    confusion: list[list[int]]
    calibration: list[metrics.CalibrationBin]
    mistakes: list[Mistake]
    errors: list[str]
    arch: str = ""
    protocol: str = "given"
    parameters: int = 0
    seconds: float = 0.0
    peak_memory_mb: float | None = None
    left_out: list[str] = field(default_factory=list)  # recordings that the model was trained on
    notes: list[str] = field(default_factory=list)
    card: dict[str, Any] = field(default_factory=dict, repr=False)

    def further_figures(self) -> list[tuple[str, str]]:
        """Names and values, for people, of figures that only some kinds of model have."""
        return []

    def to_dict(self) -> dict[str, Any]:
        """The document that `--format json` prints."""
        return {key: value for key, value in asdict(self).items() if key != "card"} | {"labels": list(self.labels)}


def score(cases: Sequence[Case], labels: Sequence[str], **context: Any) -> Evaluation:
    """The figures for some cases. `context` fills the fields that they cannot tell."""
    position = {label: number for number, label in enumerate(labels)}
    results = [case.result for case in cases]
    truth = np.array([position[case.label] for case in cases])
    predicted = np.array([position.get(result.best or "", metrics.NO_ANSWER) for result in results])
    probabilities = np.array([[(result.scores or {}).get(label, 0.0) for label in labels] for result in results])
    correct, confidence = truth == predicted, probabilities.max(axis=1)
    answered, scored = np.array([result.status == "ok" for result in results]), predicted != metrics.NO_ANSWER

    confusion = metrics.confusion_matrix(truth, predicted, len(labels))
    bounds = metrics.intervals(truth, predicted, np.array([case.group for case in cases]), len(labels))
    bins = metrics.calibration_bins(confidence[scored], correct[scored])
    wrong = sorted(np.flatnonzero(scored & ~correct), key=lambda row: -confidence[row])[:_MISTAKES]
    return Evaluation(
        n=len(cases),
        accuracy=metrics.accuracy(confusion),
        accuracy_interval=bounds["accuracy"],
        macro_f1=metrics.macro_f1(confusion),
        macro_f1_interval=bounds["macro_f1"],
        answered=float(answered.mean()),
        answered_accuracy=float(correct[answered].mean()) if answered.any() else None,
        calibration_error=metrics.calibration_error(bins),
        labels=tuple(labels),
        classes=dict(zip(labels, metrics.class_scores(truth, predicted, probabilities), strict=True)),
        confusion=confusion.tolist(),
        calibration=bins,
        mistakes=[
            Mistake(results[row].path or "", labels[truth[row]], labels[predicted[row]], float(confidence[row]))
            for row in wrong
        ],
        errors=[result.error for result in results if result.error],
        peak_memory_mb=peak_memory_mb(),
        **context,
    )


def peak_memory_mb() -> float | None:
    """The most memory that this process has held so far, where the system tells."""
    if sys.platform == "win32":
        return None
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return round(peak / (2**20 if sys.platform == "darwin" else 2**10), 1)
