"""How long work tells its caller where it is."""

from collections.abc import Callable
from typing import TypeAlias

# Called with the stage's name, the steps done and the steps in all (None if unknown).
Progress: TypeAlias = Callable[[str, int, int | None], None]


def no_progress(stage: str, done: int, total: int | None) -> None:
    """The `Progress` of a caller who does not watch."""
