"""What tala recognition answers."""

from dataclasses import dataclass, field
from typing import Any, Literal

from taalash.theory.talas import TALAS, Tala, laya

TalaStatus = Literal["ok", "unsure", "no_tala", "not_music", "too_short", "error"]


@dataclass(frozen=True, kw_only=True)
class Answer:
    """`label` is set only when `status` is `ok`. The rest describes `best_guess`, for `unsure` too."""

    status: TalaStatus
    scores: dict[str, float] | None = None
    matras_per_minute: float | None = None
    matra_times: tuple[float, ...] = field(default=(), repr=False)
    """Seconds from the start of the recording."""
    matra_numbers: tuple[int, ...] = field(default=(), repr=False)
    """The place in the cycle of each of `matra_times`; 1 is sam."""
    reason: str | None = None
    """Why the answer is `unsure`."""

    @property
    def best_guess(self) -> Tala | None:
        """The tala with the highest score."""
        return TALAS[max(self.scores, key=self.scores.__getitem__)] if self.scores else None

    @property
    def best(self) -> str | None:
        """The name of `best_guess`."""
        return self.best_guess.name if self.best_guess else None

    @property
    def label(self) -> str | None:
        """The name of the tala, if it can be trusted."""
        return self.best if self.status == "ok" else None

    @property
    def sam_times(self) -> list[float]:
        """When each cycle begins, in seconds."""
        return [time for time, number in zip(self.matra_times, self.matra_numbers, strict=True) if number == 1]

    @property
    def laya(self) -> str | None:
        """`vilambit`, `madhya` or `drut`."""
        return laya(self.matras_per_minute) if self.matras_per_minute else None

    @property
    def summary(self) -> str:
        """The answer in a few words, such as `rupak, 120 matras a minute (madhya)`."""
        if self.best_guess is None:
            return self.status.replace("_", " ")
        name = self.label or f"unsure, perhaps {self.best_guess.name}"
        return f"{name}, {self.matras_per_minute:.0f} matras a minute ({self.laya})" if self.laya else name

    def _row(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "label": self.label,
            "scores": self.scores,
            "matras_per_minute": self.matras_per_minute,
            "laya": self.laya,
            "sam_times": self.sam_times,
            "reason": self.reason,
        }


@dataclass(frozen=True, kw_only=True)
class Section(Answer):
    """A stretch in one tala, or in none, from `start` to `end` in seconds."""

    start: float
    end: float

    def to_dict(self) -> dict[str, Any]:
        """The section as JSON values."""
        return {"start": self.start, "end": self.end, **self._row()}


@dataclass(frozen=True, kw_only=True)
class TalaResult(Answer):
    """The answer for a recording: that of its longest section in a tala, and all the `sections` in order."""

    path: str | None = None
    duration: float | None = None
    sections: tuple[Section, ...] = ()
    error: str | None = None
    warnings: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The row that the command line and the HTTP API give."""
        sections = [section.to_dict() for section in self.sections]
        return {
            "path": self.path,
            **self._row(),
            "sections": sections,
            "duration": self.duration,
            "error": self.error,
            "warnings": list(self.warnings),
        }
