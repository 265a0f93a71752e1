"""What the tags of every format offer."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

# The values of each place that taalash may write to, by the format's own name for it. The journal stores these.
Slots: TypeAlias = dict[str, list[str]]

GENRE, TALA = "genre", "tala"
# Each holds what taalash last wrote to the field, which tells its own answer from the user's.
MARKS = {GENRE: "TAALASH_GENRE", TALA: "TAALASH_TALA"}


class Tags(ABC):
    """One file's tags, read when it is made."""

    places: Mapping[str, tuple[str, ...]]  # the slots that hold each field or mark

    def __init__(self, path: Path) -> None:
        self.path = path
        self.slots = self._read()

    @abstractmethod
    def _read(self) -> Slots: ...

    @abstractmethod
    def write(self, slots: Slots) -> None:
        """Change the file in place so that it holds these slots."""

    @abstractmethod
    def others(self) -> set[str]:
        """Every tag that is not in a slot, in a form that can be compared."""

    def values(self, field: str) -> list[str]:
        """A field's distinct values."""
        held = (self._text(slot, value).strip() for slot in self.places[field] for value in self.slots[slot])
        return list(dict.fromkeys(filter(None, held)))

    def _text(self, slot: str, stored: str) -> str:
        return stored

    def with_values(self, values: Mapping[str, str | None]) -> Slots:
        """The slots once these fields are set, or removed by None. Each goes in its first place."""
        slots = dict(self.slots)
        for field, text in values.items():
            first, *rest = self.places[field]
            slots |= {first: [text] if text else []} | {slot: [] for slot in rest}
        return slots

    def _differing(self, slots: Slots) -> Slots:
        return {slot: values for slot, values in slots.items() if values != self.slots[slot]}
