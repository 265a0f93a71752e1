"""A data set before any audio is read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self, TypeAlias

from taalash.core.arrays import Floats

Split: TypeAlias = Literal["train", "valid", "test"]
SPLIT_NAMES: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("valid", "val", "validation", "dev"), "valid"),
    **dict.fromkeys(("test", "testing"), "test"),
}


@dataclass(frozen=True)
class Example:
    """One labelled recording, or one row of a feature table, whose `path` is then only its name."""

    path: Path
    label: str
    group: str | None = None  # the artist or group that the data set itself gives
    split: Split | None = None
    album: str | None = None  # its folder within its class
    fields: dict[str, str] = field(default_factory=dict, compare=False)  # a manifest's other columns
    values: Floats | None = field(default=None, compare=False)  # a table's features


@dataclass(frozen=True)
class Dataset:
    """Examples, the feature names if it is a table, and what the user should know about how it was read."""

    source: Path
    examples: tuple[Example, ...]
    columns: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def has_split(self) -> bool:
        """Whether the data set says which rows are for what."""
        return any(example.split for example in self.examples)

    def only(self, splits: Sequence[Split]) -> Self:
        """The rows of those splits, or every row when there is no split."""
        return replace(self, examples=tuple(e for e in self.examples if e.split in (None, *splits)))
