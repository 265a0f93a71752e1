"""The answer for one recording."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeAlias

Status: TypeAlias = Literal["ok", "unsure", "not_music", "too_short", "error"]


@dataclass(frozen=True)
class Result:
    """`label` is set only when `status` is `ok`. `scores`, best first, is set for `ok` and `unsure`."""

    path: str | None
    status: Status
    label: str | None = None
    scores: dict[str, float] | None = None
    duration: float | None = None
    error: str | None = None
    warnings: tuple[str, ...] = ()

    @property
    def best(self) -> str | None:
        """The label with the highest score, even when unsure."""
        return next(iter(self.scores or ()), None)

    def to_dict(self) -> dict[str, Any]:
        """The row that `--format jsonl` prints."""
        return asdict(self) | {"warnings": list(self.warnings)}
