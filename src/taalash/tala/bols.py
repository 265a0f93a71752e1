"""From written bols to what each hand does."""

from collections.abc import Iterator

import numpy as np

BAYAN_SOUNDS = ("ge", "ke")
"""The bass drum rings (ge) or is slapped shut (ke)."""

DAYAN_SOUNDS = ("na", "tin", "tun", "te")
"""The treble drum rings at the rim (na), further in (tin) or freely (tun), or is struck shut (te)."""

SOUNDS = BAYAN_SOUNDS + DAYAN_SOUNDS

Hands = tuple[str | None, str | None]
"""The sounds of the bayan and of the dayan in one stroke."""

_PHRASES = {
    "tirakita": ("te", "te", "ke", "te"),
    "kitataka": ("ke", "te", "te", "ke"),
    "traka": ("te", "ke"),
    "tita": ("te", "te"),
    "kita": ("ke", "te"),
    "kata": ("ke", "ta"),
    "gadi": ("ge", "dhun"),
    "gana": ("ge", "te"),
}

_Odds = dict[str | None, float]
_SILENT: _Odds = {None: 1}
_OPEN: _Odds = {"ge": 1}
_SHUT: _Odds = {"ke": 1}

# One bol is played in several ways. Each entry gives the odds for the bayan and for the dayan.
_READINGS: dict[str, tuple[_Odds, _Odds]] = {
    "dha": (_OPEN, {"na": 0.92, "tin": 0.08}),
    "dhin": (_OPEN, {"tin": 0.62, "tun": 0.25, "te": 0.08, "na": 0.05}),
    "dhi": (_OPEN, {"tin": 0.5, "tun": 0.25, "te": 0.25}),
    "dhun": (_OPEN, {"tun": 1}),
    "dhe": (_OPEN, {"te": 1}),
    "ge": (_OPEN, _SILENT),
    "ke": (_SHUT, _SILENT),
    "ka": (_SHUT, {None: 0.8, "te": 0.2}),
    "kat": (_SHUT, {None: 0.7, "te": 0.3}),
    "na": ({None: 0.92, "ke": 0.08}, {"na": 1}),
    "ta": ({None: 0.75, "ke": 0.25}, {"na": 0.8, "tin": 0.15, "te": 0.05}),
    "tin": ({None: 0.5, "ke": 0.5}, {"tin": 0.58, "tun": 0.35, "te": 0.07}),
    "ti": ({None: 0.6, "ke": 0.4}, {"tin": 0.35, "tun": 0.25, "te": 0.4}),
    "tu": ({None: 0.7, "ke": 0.3}, {"tun": 0.8, "tin": 0.2}),
    "te": (_SILENT, {"te": 1}),
}


def matras_of(theka: str) -> list[str]:
    """The matras of a written theka, without the vibhag marks."""
    return theka.replace("/", " ").split()


def spell_out(matra: str) -> Iterator[tuple[float, str]]:
    """Each single bol of a written matra, with its place in the matra from 0 up to 1."""
    parts = matra.split(".")
    for slot, part in enumerate(parts):
        bols = _PHRASES.get(part, (part,))
        for index, bol in enumerate(bols):
            if bol != "-":
                yield (slot + index / len(bols)) / len(parts), bol


def choose_fingering(rng: np.random.Generator | None) -> dict[str, Hands]:
    """One player's way of playing every bol; the commonest way without `rng`."""

    def choose(odds: _Odds) -> str | None:
        if rng is None:
            return max(odds, key=odds.__getitem__)
        return list(odds)[int(np.searchsorted(np.cumsum(list(odds.values()))[:-1], rng.random()))]

    return {bol: (choose(bayan), choose(dayan)) for bol, (bayan, dayan) in _READINGS.items()}
