"""A paper's comparison as it came out here, and the clock that it ran against."""

import time
from dataclasses import asdict, dataclass, field
from statistics import fmean, stdev
from typing import Any, Literal, TypeAlias

from taalash.core.progress import Progress
from taalash.evaluation.result import Evaluation
from taalash.training.protocol import OutOfTime

# `honest` is the data's own split or, without one, folds that keep artists and recordings on one side.
SplitKind: TypeAlias = Literal["random", "honest"]
SPLIT_KINDS: tuple[SplitKind, ...] = ("random", "honest")


@dataclass
class Runs:
    """One method on one kind of split: the top-1 and the non-zero parameters of each run that ended in time."""

    accuracies: list[float] = field(default_factory=list)
    parameters: list[int] = field(default_factory=list)
    interval: tuple[float, float] | None = None  # 95 %, of a lone run
    epochs: float | None = None

    @property
    def accuracy(self) -> float | None:
        return fmean(self.accuracies) if self.accuracies else None

    def __str__(self) -> str:
        if self.accuracy is None:
            return "no time"
        if len(self.accuracies) > 1:
            return f"{self.accuracy:.1%} ± {100 * stdev(self.accuracies):.1f}"
        bounds = f" ({100 * self.interval[0]:.0f} to {100 * self.interval[1]:.0f})" if self.interval else ""
        return f"{self.accuracy:.1%}{bounds}" + ("" if self.epochs is None else f", {self.epochs:.3g} epochs")


@dataclass
class Method:
    """A row of the comparison. `claimed` is the paper's figure, on the paper's data."""

    name: str
    claimed: float | None = None
    runs: dict[SplitKind, Runs] = field(default_factory=lambda: {kind: Runs() for kind in SPLIT_KINDS})

    def to_dict(self) -> dict[str, Any]:
        """The row that `--format jsonl` prints."""
        shares = {str(kind): runs.accuracy for kind, runs in self.runs.items()}
        details = {f"{kind}_{key}": value for kind, runs in self.runs.items() for key, value in asdict(runs).items()}
        return {"method": self.name, "paper": self.claimed, **shares, **details}


@dataclass
class Reproduction:
    """A paper's methods by name, and the full `evaluations` of those that were trained as `train` does."""

    citation: str
    methods: dict[str, Method]
    protocol: str  # of the honest split: `given` or `grouped`
    notes: list[str]
    evaluations: list[Evaluation] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def table(self) -> list[tuple[str, ...]]:
        """The header and rows for people."""
        honest = "the given split" if self.protocol == "given" else "grouped folds"
        rows = [("Method", "Paper", "Random 80:20 (optimistic)", f"Honest: {honest}")]
        for one in self.methods.values():
            claimed = "" if one.claimed is None else f"{100 * one.claimed:g}%"
            rows.append((one.name, claimed, str(one.runs["random"]), str(one.runs["honest"])))
        return list(rows)


class Budget:
    """Minutes on the wall clock. As a `Progress`, it raises `OutOfTime` once they are spent."""

    def __init__(self, minutes: float, progress: Progress) -> None:
        self._deadline, self.progress = time.monotonic() + 60 * minutes, progress

    @property
    def minutes_left(self) -> float:
        return (self._deadline - time.monotonic()) / 60

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if self.minutes_left <= 0:
            raise OutOfTime
        self.progress(stage, done, total)
