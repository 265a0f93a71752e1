"""A theka as a player would play it: which strokes, when and how hard. No sound is made here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from taalash.core.arrays import Floats, Ints
from taalash.tala.bols import choose_fingering, matras_of, spell_out
from taalash.theory.talas import Tala

_T = TypeVar("_T")

# `X` stands for the matra's own first bol and `B` for the bayan, open or shut as that bol is.
_LIGHT_ORNAMENTS = ("X.B", "X.B", "X.X", "X.te", "X.na", "X.ke", "X.-.-.B", "X.tita", "tita", "tirakita")
_SLOW_ORNAMENTS = (
    *("X.B", "X.X", "X.-.-.B", "X.-.-.ke", "X.tita", "X.-.B.B", "X.-.X.X", "X.tirakita"),
    *("X.te.te.te", "X.B.na.B", "X.-.te.-", "X.B.tita.tita", "X.-.-.traka", "X.-.B"),
)
_FILL_PHRASES = tuple(
    phrase.split()
    for phrase in (
        *("te te ke te", "dha - te te ke te", "dha ge te te", "dha ge na", "dha te dha ge", "tin na ke na"),
        *("dhin na ge na", "ta ke te te", "ke te te ke", "dha dha te te", "dha ge tu na", "dha -", "na na"),
    )
)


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


def perform(
    tala: Tala, matras_per_minute: float, seconds: float, *, rng: np.random.Generator | None = None
) -> Performance:
    """Play `tala`: as taught and from sam, or, with `rng`, from anywhere and with a player's freedom."""
    period = 60 / matras_per_minute
    count = int(seconds / period * 1.25) + 3
    fingering = choose_fingering(rng)
    if rng is None:
        times, numbers = 0.25 + period * np.arange(count), np.arange(count) % tala.matras
        strokes = [
            Stroke(time + place * period, *fingering[bol], 1.0, 0.7 if place else 1.0)
            for time, number in zip(times, numbers, strict=True)
            for place, bol in spell_out(tala.bols[number])
        ]
    else:
        player = _Player(tala, matras_per_minute, rng)
        first = int(rng.integers(tala.matras))
        times, numbers = _drifting_times(period, count, rng), (first + np.arange(count)) % tala.matras
        written: list[str] = []
        while len(written) < first + count:
            written += player.next_cycle()
        strokes = [
            player.strike(fingering[bol], bol, numbers[index], place, times[index], times[index + 1])
            for index in range(int(np.searchsorted(times[:-1], seconds)))
            for place, bol in spell_out(written[first + index])
        ]
    inside = (times >= 0) & (times < seconds)
    heard = sorted((stroke for stroke in strokes if 0 <= stroke.time < seconds), key=lambda s: s.time)
    return Performance(heard, times[inside], numbers[inside], seconds)


def invent_tala(matras: int, rng: np.random.Generator) -> Tala:
    """A plausible theka of any length, pieced together from common vibhags."""
    vibhags = (
        *("dhi na", "dhi dhi na", "ti na", "dha dhin dhin dha", "dha tin tin ta", "dha.ge tirakita", "tu na"),
        *("kat ta", "dha dhin -", "tin tin na", "dha ge na", "dhin tirakita", "na ke dhi na", "dha.ge na.dha"),
    )
    bols: list[str] = []
    while len(bols) < matras:
        bols += _pick(vibhags, rng).split()
    return Tala(f"{matras} matras", tali=(1,), khali=(), theka=" ".join(bols[:matras]))


def _pick(options: Sequence[_T], rng: np.random.Generator) -> _T:
    return options[int(rng.random() * len(options))]


def _drifting_times(period: float, count: int, rng: np.random.Generator) -> Floats:
    wander = np.cumsum(rng.normal(0, _pick((0, 0, 0.002, 0.005, 0.008), rng), count))
    push = np.linspace(0, _pick((0, 0, 0, 1), rng) * rng.uniform(-0.12, 0.04), count)
    return np.cumsum(period * np.exp(wander + push)) - period * rng.uniform(1, 2)


class _Player:
    """The habits of one performance: a favourite form of the theka, its accents, and how often it varies."""

    def __init__(self, tala: Tala, tempo: float, rng: np.random.Generator) -> None:
        self.rng, self.tala, self.tempo = rng, tala, tempo
        forms = [tala.theka] * (1 + len(tala.variants) // 2) + list(tala.variants)
        forms += tala.slow * (3 if tempo < 60 else 1 if tempo < 110 else 0)
        forms += tala.fast * (2 if tempo > 200 else 1 if tempo > 130 else 0)
        self.forms = [matras_of(form) for form in forms]
        self.ornament_rate = _pick((0, 0, 0.1, 0.3, 0.6), rng) * min(2.5, 90 / tempo)
        self.ornament_rate += 0.6 * (tempo < 35)
        self.habit = self._vary(_pick(self.forms, rng), mixing=_pick((0, 0, 0.3), rng))
        self.restlessness = _pick((0, 0, 0.2, 0.5, 0.9), rng)
        self.fill_rate = _pick((0, 0, 0, 0.15, 0.3, 0.6), rng)
        self.jitter = _pick((0.001, 0.004, 0.008, 0.014), rng) * max(1, 70 / tempo)
        self.unevenness = _pick((0.03, 0.1, 0.2, 0.3), rng)
        self.softness = rng.uniform(0.35, 1)
        self.swing = rng.uniform(0, 0.16) * (rng.random() < (0.5 if tala.lilts else 0.15))
        self.accents = np.exp(rng.normal(0, rng.uniform(0.03, 0.35), (tala.matras, 2)))
        self.accents[0] *= rng.uniform(1, 1.4)
        # A bayan that still rings is often not struck again, above all in dha.
        self.spared = rng.random(tala.matras) < _pick((0, 0, 0.25, 0.5), rng)
        self.spared[0] = False

    def next_cycle(self) -> list[str]:
        rng = self.rng
        cycle = list(self.habit)
        if rng.random() < self.restlessness:
            fresh = self._vary(_pick(self.forms, rng), mixing=0.2)
            cycle = [new if rng.random() < 0.6 else old for old, new in zip(cycle, fresh, strict=True)]
        if rng.random() < self.fill_rate:
            length = max(1, round(len(cycle) * _pick((0.15, 0.25, 0.25, 0.4, 0.5, 0.5, 1), rng)))
            cycle[-length:] = self._fill(length)
        return cycle

    def strike(
        self, hands: tuple[str | None, str | None], bol: str, matra: int, place: float, start: float, end: float
    ) -> Stroke:
        bayan, dayan = hands
        if bol == "dha" and self.spared[matra]:
            bayan = None
        lean = self.swing * (place == 0.5)
        if self.tala.name == "keherwa" and self.tempo > 140:
            lean = self.swing * (matra % 2) * (1 - place)
        noise = self.rng.standard_normal(3)
        force = self.accents[matra] * np.exp(self.unevenness * noise[:2]) * (self.softness if place else 1)
        time = start + (place + lean) * (end - start) + self.jitter * noise[2]
        return Stroke(float(time), bayan, dayan, float(force[0]), float(force[1]))

    def _vary(self, form: list[str], *, mixing: float) -> list[str]:
        rng, other = self.rng, _pick(self.forms, self.rng)
        varied = []
        for index, matra in enumerate(form):
            matra = other[index] if rng.random() < mixing else matra
            if "." not in matra and len(matra) <= 4 and rng.random() < self.ornament_rate:
                ornament = _pick(_SLOW_ORNAMENTS if self.tempo < 75 else _LIGHT_ORNAMENTS, rng)
                if index or ornament.startswith("X"):
                    matra = ornament.replace("X", matra).replace("B", "ge" if matra[0] in "dg" else "ke")
            varied.append(matra)
        return varied

    def _fill(self, matras: int) -> list[str]:
        """A run of quick bols; half the time a tihai, whose third ending is the next sam."""
        rng = self.rng
        speed = _pick([s for s in (1, 2, 2, 3, 4, 4, 6, 8, 16) if 190 <= s * self.tempo <= 850] or [16], rng)
        slots = matras * speed
        bols: list[str] = []
        while len(bols) < slots:
            bols += _pick(_FILL_PHRASES, rng)
        bols = bols[:slots]
        if slots >= 7 and rng.random() < 0.5:
            phrase = bols[: min((slots - 4) // 3, 8)]
            tihai = [*phrase, "dha", "-", *phrase, "dha", "-", *phrase]
            bols[-len(tihai) :] = tihai
        return [".".join(bols[start : start + speed]) for start in range(0, slots, speed)]
