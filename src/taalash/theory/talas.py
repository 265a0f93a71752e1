"""The talas and their thekas.

A theka is written a matra a word. `-` is a rest, bols joined by a dot share a matra equally, and `/` ends a
vibhag. The first theka of a tala is the taught one; the variants are common ways of playing it. Schools
differ, and no musician has checked this list.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tala:
    """A rhythmic cycle. `tali` (claps) and `khali` (waves) count matras from 1, which is sam."""

    name: str
    tali: tuple[int, ...]
    khali: tuple[int, ...]
    theka: str
    variants: tuple[str, ...] = ()
    slow: tuple[str, ...] = ()
    fast: tuple[str, ...] = ()
    usual_tempo: tuple[float, float] = (60, 240)
    lilts: bool = False
    """Whether players swing it, as they do the talas of light music."""

    @property
    def vibhags(self) -> tuple[tuple[str, ...], ...]:
        """The bols of the taught theka, a string a matra, grouped by vibhag."""
        return tuple(tuple(vibhag.split()) for vibhag in self.theka.split("/"))

    @property
    def bols(self) -> tuple[str, ...]:
        """The bols of the taught theka, a string a matra."""
        return tuple(bol for vibhag in self.vibhags for bol in vibhag)

    @property
    def matras(self) -> int:
        """The length of the cycle."""
        return len(self.bols)


def laya(matras_per_minute: float) -> str:
    """The tempo class: vilambit up to 60 matras a minute, madhya up to 150, drut above."""
    if matras_per_minute <= 60:
        return "vilambit"
    return "madhya" if matras_per_minute <= 150 else "drut"


_KNOWN = (
    Tala(
        "teentaal",
        tali=(1, 5, 13),
        khali=(9,),
        theka="dha dhin dhin dha / dha dhin dhin dha / dha tin tin ta / ta dhin dhin dha",
        variants=(
            "dha dhin dhin dha / dha dhin dhin dha / dha tin tin ta / tita dhin dhin dha",
            "dha dhin dhin dha / dha dhin dhin dha / na tin tin na / na dhin dhin dha",
            "dha dhin dhin dha / dha.ge dhin dhin dha / dha.ge tin tin ta / ta.ke dhin dhin dha",
            "dha dhin dhin dha / dha dhin dhin dha / dha tin tin ta / tirakita dhin dhin dha",
        ),
        slow=(
            "dha dhin dhin dha.dha / dha.tita dhin dhin dha.dha / dha.tita tin tin ta.ta / tirakita dhin dhin dha.dha",
            "dha.-.-.ke dhin dhin dha.-.ge.ge / dha.tirakita dhin dhin dha.-.ge.ge"
            " / dha.tirakita tin tin ta.-.ke.ke / ta.tirakita dhin dhin.-.-.ke dha.dha.tita.tita",
        ),
        fast=(
            "na dhin dhin na / na dhin dhin na / na tin tin na / na dhin dhin na",
            "dha dhin dhin na / dha dhin dhin na / dha tin tin na / ta dhin dhin na",
        ),
        usual_tempo=(25, 400),
    ),
    Tala(
        "addha",
        tali=(1, 5, 13),
        khali=(9,),
        theka="dha -.dhi -.ka dha / dha -.dhi -.ka dha / dha -.ti -.ka ta / ta -.dhi -.ka dha",
        variants=(
            "dha -.dhin - dha / dha -.dhin - dha / dha -.tin - ta / ta -.dhin - dha",
            "dha -.dhin -.ge dha / dha -.dhin -.ge dha / dha -.tin -.ke ta / ta -.dhin -.ge dha",
            "dha dhin - dha / dha dhin - dha / dha tin - ta / ta dhin - dha",
            "dha ge.dhin -.ge dha / dha ge.dhin -.ge dha / dha ke.tin -.ke ta / ta ge.dhin -.ge dha",
            "dha dhin -.dha dha / dha dhin -.dha dha / dha tin -.ta ta / ta dhin -.dha dha",
            "dha dhin -.ge dha / dha dhin -.ge dha / dha tin -.ke ta / ta dhin -.ge dha",
        ),
        slow=(
            "dha.-.-.ke -.dhin -.ge dha.ge / dha.tita -.dhin -.ge dha.ge"
            " / dha.tita -.tin -.ke ta.ke / ta.tita -.dhin -.ge dha.dha",
        ),
        usual_tempo=(70, 240),
    ),
    Tala(
        "deepchandi",
        tali=(1, 4, 11),
        khali=(8,),
        theka="dha dhin - / dha dha tin - / ta tin - / dha dha dhin -",
        variants=(
            "dha dhin - / dha ge tin - / ta tin - / dha ge dhin -",
            "dha dhin - / dha dha dhin - / ta tin - / dha dha dhin -",
            "dha dhin ge / dha dha tin ke / ta tin ke / dha dha dhin ge",
        ),
        slow=(
            "dha dhin -.ge / dha.ge dha.ge tin -.ke / ta tin -.ke / dha.ge dha.ge dhin -.ge",
            "dha.-.-.ke dhin tita / dha dha.tita tin ke.ke / ta.-.-.ke tin tita / dha dha.tita dhin ge.ge",
        ),
        usual_tempo=(50, 240),
    ),
    Tala(
        "ektaal",
        tali=(1, 5, 9, 11),
        khali=(3, 7),
        theka="dhin dhin / dha.ge tirakita / tu na / kat ta / dha.ge tirakita / dhin na",
        variants=(
            "dhin dhin / dha.ge tirakita / tin na / kat ta / dha.ge tirakita / dhi dha",
            "dhin dhin / dha.ge traka / tu na / kat tin / dha.ge traka / dhin na",
            "dhin dhin / dha tirakita / tu na / kat ta / dha tirakita / dhi na",
        ),
        slow=(
            "dhin.-.-.ke dhin.-.ge.ge / dha.-.ge.- tirakita / tu.-.-.ke na.-.na.na"
            " / kat.-.tita.- ta.-.ke.ke / dha.-.ge.- tirakita / dhin.-.-.ge dha.-.dha.dha",
        ),
        fast=(
            "dhin dhin / dha traka / tu na / kat ta / dha traka / dhi na",
            "dhin dhin / dha dha / tu na / kat ta / dha dha / dhi na",
            "dhin dhin / na.ge tita / tin na / kat ta / dha.ge tita / dhin na",
        ),
        usual_tempo=(10, 340),
    ),
    Tala(
        "jhaptaal",
        tali=(1, 3, 8),
        khali=(6,),
        theka="dhi na / dhi dhi na / ti na / dhi dhi na",
        variants=(
            "dhin na / dhin dhin na / tin na / dhin dhin na",
            "dhin dha / dhin dhin dha / tin ta / dhin dhin dha",
            "dhin na / dhin dhin na.ke / tin na.tita / dhin dhin na.na",
        ),
        slow=(
            "dhin na.na / dhin.-.-.ke dhin na.tita / tin na.tirakita / dhin.-.-.ke dhin na.na",
            "dhin.-.-.ke dha.ge / dhin dhin dha.tirakita / tin.-.-.ke ta.ke / dhin dhin dha.ge.tita.tita",
        ),
        usual_tempo=(30, 240),
    ),
    Tala(
        "keherwa",
        tali=(1,),
        khali=(5,),
        theka="dha ge na ti / na ke dhi na",
        variants=(
            "dha ge na ke / na ke dhi na",
            "dha ge na tin / na ke dhin -",
            "dha ge na tin / ta ke dhin ge",
            "dha dhin na tin / ta tin dha dhin",
            "dha - na ti / na ke dhin -",
            "dha - ge tin / - na dha ge",
            "dha te te tin / ta te dhin ge",
            "dhin - na ke / tin ke dha ge",
        ),
        slow=("dha.ge ge na.ke tin.ke / na.na ke dhin.ge na.tita",),
        usual_tempo=(100, 400),
        lilts=True,
    ),
    Tala(
        "bhajani",
        tali=(1,),
        khali=(5,),
        theka="dhin na.dhin -.dhin na / dhin na.tin -.tin na",
        variants=(
            "dhin na.dhin -.dhin na / tin na.tin -.tin na",
            "dhin na.dhin -.dhin na.ke / tin na.tin -.tin na.ge",
            "dhin.ge na.dhin -.dhin na.ge / dhin.ke na.tin -.tin na.ke",
            "dhin na.dhin -.dhin na.ge / dhin na.tin -.tin tita",
            "dha -.dhin -.dhin dha / dha -.tin -.tin ta",
        ),
        usual_tempo=(70, 260),
        lilts=True,
    ),
    Tala(
        "rupak",
        tali=(4, 6),
        khali=(1,),
        theka="ti ti na / dhi na / dhi na",
        variants=(
            "tin tin na / dhin na / dhin na",
            "tin tin ta / dhin dha / dhin dha",
            "tin tin na.na / dhin na.na / dhin na.na",
            "tin tin na.ke / dhin dha.ge / dhin dha.ge",
        ),
        slow=(
            "tin.-.-.ke tin na.tita / dhin.-.-.ke na.na / dhin.-.-.ke na.tita",
            "tin ta.ke tirakita / dhin dha.ge / dhin dha.tirakita",
        ),
        usual_tempo=(45, 220),
    ),
    Tala(
        "dadra",
        tali=(1,),
        khali=(4,),
        theka="dha dhi na / dha ti na",
        variants=(
            "dha dhin na / ta tin na",
            "dha dhin na / dha tu na",
            "dha ge na / dha tin na",
            "dha tin tin / ta dhin dhin",
            "dhin dhin na / dha tu na",
            "dha dhin na.ke / dha tin na.ge",
        ),
        slow=("dha.ge dhin.ge na.ke / dha.ke tin.ke na.tita",),
        fast=("dha - tin / ta dhin -", "dha te tin / ta dhin ge"),
        usual_tempo=(80, 400),
        lilts=True,
    ),
)

TALAS: dict[str, Tala] = {tala.name: tala for tala in _KNOWN}
"""The talas that taalash names."""

LOOKALIKES = (
    Tala(
        "tilwada",
        tali=(1, 5, 13),
        khali=(9,),
        theka="dha tirakita dhin dhin / dha dha tin tin / ta tirakita dhin dhin / dha dha dhin dhin",
        usual_tempo=(15, 120),
    ),
    Tala(
        "jhoomra",
        tali=(1, 4, 11),
        khali=(8,),
        theka="dhin -.dha tirakita / dhin dhin dha.ge tirakita / tin -.ta tirakita / dhin dhin dha.ge tirakita",
        usual_tempo=(15, 120),
    ),
    Tala("dhamar", (1, 6, 11), (8,), "ka dhe te dhe te / dha - / ge te te / te te ta -"),
    Tala("chautaal", (1, 5, 9, 11), (3, 7), "dha dha / dhin ta / kita dha / dhin ta / tita kata / gadi gana"),
    Tala("tevra", (1, 4, 6), (), "dha dhin ta / tita kata / gadi gana"),
    Tala("sooltaal", (1, 5, 7), (3, 9), "dha dha / dhin ta / kita dha / tita kata / gadi gana"),
    Tala(
        "ada chautaal",
        tali=(1, 3, 7, 11),
        khali=(5, 9, 13),
        theka="dhin tirakita / dhi na / tu na / kat ta / tirakita dhi / na dhi / dhi na",
    ),
)
"""Talas as long as a known one. The model learns them only so as not to mistake them for it."""
