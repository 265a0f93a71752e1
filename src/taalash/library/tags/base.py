"""What the tags of every format offer."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import ClassVar, TypeAlias

from taalash.library.tags import older
from taalash.library.tags.older import Fields

# The values of each place that taalash may write to, by the format's own name for it. The journal stores these.
Slots: TypeAlias = dict[str, list[str]]

GENRE, TALA = "genre", "tala"
# Each holds what taalash last wrote to the field, which tells that from what another program set.
MARKS = {GENRE: "TAALASH_GENRE", TALA: "TAALASH_TALA"}
# Each holds BY_MODEL or BY_USER. It travels with a converted file, whose sound the library no longer knows.
AUTHORS = {field: f"{mark}_BY" for field, mark in MARKS.items()}
BY_MODEL, BY_USER = "model", "user"
OWN_FIELDS = (*MARKS.values(), *AUTHORS.values())
PRESENT = ["yes"]


class Tags(ABC):
    """One file's tags, read when it is made."""

    places: ClassVar[Mapping[str, tuple[str, ...]]]  # the slots that hold each field
    # Players read only the newest kind of tag in a file, so a first one must start with what the older kinds say.
    # This slot is PRESENT once the file has the newest kind. None where the format knows no other.
    presence: ClassVar[str | None] = None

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

    def older_fields(self) -> Fields:
        """What the ID3 and APEv2 tags at either end of the file say, which taggers add to any format."""
        return older.id3v1(self.path) | older.apev2(self.path) | older.id3v2(self.path)

    def values(self, field: str) -> list[str]:
        """A field's distinct values."""
        return self.values_in(self.slots, field)

    @classmethod
    def values_in(cls, slots: Slots, field: str) -> list[str]:
        """A field's distinct values in slots of this format."""
        held = (cls._text(slot, value).strip() for slot in cls.places[field] for value in slots.get(slot, ()))
        return list(dict.fromkeys(filter(None, held)))

    @classmethod
    def _text(cls, slot: str, stored: str) -> str:
        return stored

    def genres(self, slots: Slots | None = None) -> list[str]:
        """The genres in whichever kind of tag has any."""
        return self.values_in(slots or self.slots, GENRE) or self.older_fields().get(GENRE, [])

    def own_genres(self) -> list[str]:
        """The genres, unless they are a model's answer."""
        held = self.genres()
        return [] if held == self.values(MARKS[GENRE]) and self.values(AUTHORS[GENRE]) != [BY_USER] else held

    def with_values(self, values: Mapping[str, str]) -> Slots:
        """The slots once these fields are set, or removed by an empty text."""
        slots = dict(self.slots)
        if self.presence and not slots[self.presence]:
            slots |= {self.presence: PRESENT} | self._placed(GENRE, self.genres())
        for field, text in values.items():
            slots |= {slot: [] for slot in self.places[field]} | self._placed(field, [text] if text else [])
        return slots

    def _placed(self, field: str, texts: list[str]) -> Slots:
        return {self.places[field][0]: texts}

    def restored(self, before: Slots, fields: Collection[str], *, untouched: bool) -> Slots:
        """The slots once `fields` are as they were `before`.

        A tag that taalash added goes if the file is `untouched` since, or if nothing else is in it.
        """
        whole = {slot: before.get(slot, held if slot == self.presence else []) for slot, held in self.slots.items()}
        if untouched:
            return whole
        names = [name for field in fields for name in (field, MARKS[field], AUTHORS[field])]
        slots = self.slots | {slot: whole[slot] for name in names for slot in self.places[name]}
        if self.presence and not whole[self.presence]:
            if slots | {self.presence: []} == whole and not self.others():
                return whole
            if GENRE in fields:
                slots |= self._placed(GENRE, self.genres(slots))
        return slots

    def _differing(self, slots: Slots) -> Slots:
        return {slot: values for slot, values in slots.items() if values != self.slots[slot] and slot != self.presence}
