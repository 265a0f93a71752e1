"""A theka as strokes: which, when and how hard. No sound is made here."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from taalash.core.arrays import Floats, Ints
from taalash.theory.bols import READINGS, spell_out
from taalash.theory.talas import Tala

_LEAD_IN_SECONDS = 0.25
_OFF_BEAT_FORCE = 0.7


class Stroke(NamedTuple):
    """One stroke: seconds, the sound of each drum, and the amplitude of each, around 1."""

    time: float
    bayan: str | None
    dayan: str | None
    bayan_force: float
    dayan_force: float


@dataclass(frozen=True)
class Performance:
    """Strokes, with the time of every matra and its place in the cycle (0 is sam)."""

    strokes: list[Stroke]
    matra_times: Floats
    matra_numbers: Ints
    seconds: float

    @property
    def sam_times(self) -> Floats:
        """When each cycle begins, in seconds."""
        return np.extract(self.matra_numbers == 0, self.matra_times)


def perform(tala: Tala, matras_per_minute: float, seconds: float) -> Performance:
    """Play `tala` as it is taught, from sam and in strict time."""
    period, bols = 60 / matras_per_minute, tala.bols
    times = np.arange(_LEAD_IN_SECONDS, seconds, period)
    numbers = np.arange(len(times)) % len(bols)
    strokes = [
        Stroke(time + place * period, *_commonest_hands(bol), 1.0, _OFF_BEAT_FORCE if place else 1.0)
        for time, number in zip(times, numbers, strict=True)
        for place, bol in spell_out(bols[number])
        if time + place * period < seconds
    ]
    return Performance(strokes, times, numbers, seconds)


def _commonest_hands(bol: str) -> tuple[str | None, str | None]:
    bayan, dayan = READINGS[bol]
    return max(bayan, key=bayan.__getitem__), max(dayan, key=dayan.__getitem__)
