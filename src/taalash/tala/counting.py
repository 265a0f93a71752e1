"""The third stage: counting the matras of one tala through a section, with its slips and changes of speed.

It is a bar-pointer model (Whiteley et al. 2006; for talas, Srinivasamurthy et al. 2015) that steps from beat to beat.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from taalash.core.arrays import Floats, Ints
from taalash.tala.beats import EARLY_SLOTS, describe_beats, played_rows, written_rows
from taalash.tala.evidence import FEWEST_BEATS
from taalash.tala.matching import Networks, Repertoire, fold, in_blocks
from taalash.tala.onsets import FORCES, Events, Onsets
from taalash.tala.settings import Costs
from taalash.tala.viterbi import viterbi
from taalash.tala.windows import WINDOW_BEATS
from taalash.theory.bols import matras_of, spell_out
from taalash.theory.talas import Tala

_BEATS_A_PIECE = 4096
_LEAST_MATCH_TO_TRIM, _TRIM_COST = 0.3, 3.0  # nats a beat; nats
_FIRM_STROKE, _EARLY = 0.3, 0.1  # its strength, and how early it may be as a share of the period
_RINGING_BOLS, _SELDOM = ("dha", "dhin", "na", "ta", "tin"), 0.3
_SAM_PULL = 2.0  # nats: a player starts on sam, and ends on it
_STRAY_SHARE = 0.05  # of beats that hold something else than the theka


class Count(NamedTuple):
    """For each matra its time, its number (1 is sam, 0 an added one), its speed over the beat and its match."""

    times: Floats
    numbers: Ints
    speeds: Floats
    rewards: Floats

    def between(self, start: float, end: float) -> "Count":
        """The matras from `start` up to `end`."""
        inside = slice(*np.searchsorted(self.times, [start, end]))
        return Count(self.times[inside], self.numbers[inside], self.speeds[inside], self.rewards[inside])


def embed_beats(onsets: Onsets, beats: Floats, networks: Networks) -> Floats:
    """What was played on each beat."""
    pieces = np.array_split(beats, len(beats) // _BEATS_A_PIECE + 1)
    return np.concatenate([networks["played"](played_rows(describe_beats(onsets, piece))) for piece in pieces])


def nearest_form(played: Floats, repertoire: Repertoire, index: int) -> str:
    """The form of a tala that was played most, wherever its sam lay."""
    tala = repertoire.talas[index]
    folded = fold(in_blocks(played), tala.matras)
    by_block = (folded.reshape(len(folded), -1) @ repertoire.templates[index]).reshape(len(folded), -1, tala.matras)
    return tala.forms[int(by_block.max(axis=2).sum(axis=0).argmax())]


def transcribe(onsets: Onsets, beats: Floats, played: Floats, matras: int, repertoire: Repertoire) -> str:
    """A theka for a cycle that has none, from the middle of its section. It starts at the heaviest bass stroke."""
    middle = slice(max(0, (len(beats) - WINDOW_BEATS) // 2), (len(beats) + WINDOW_BEATS) // 2)
    bols = (fold(in_blocks(played[middle]), matras).sum(axis=0) @ repertoire.matras.T).argmax(axis=1)
    strokes = describe_beats(onsets, beats[middle]).strokes[:, EARLY_SLOTS - 1 : EARLY_SLOTS + 2].sum(axis=1)
    weights = strokes[:, 1] + strokes[:, FORCES.start + 1 :].sum(axis=1)
    places = np.arange(len(weights)) % matras
    sam = int((np.bincount(places, weights) / np.bincount(places)).argmax())
    theka: Sequence[str] = [repertoire.vocabulary[bol] for bol in np.roll(bols, -sam)]
    return " ".join(["dha" if theka[0] == "-" else theka[0], *theka[1:]])


def silent_matras(count: Count, strokes: Events, tala: Tala) -> int:
    """At how many matras the drum nearly always rests, though every form of the tala has it ring there."""
    starts = count.times - _EARLY * np.gradient(count.times)
    heard = strokes.times[strokes.traits[:, 0] > _FIRM_STROKE]
    is_struck = np.diff(np.searchsorted(heard, starts)) > 0
    silent = 0
    for number, written in enumerate(zip(*map(matras_of, tala.forms), strict=True), start=1):
        struck = is_struck[count.numbers[:-1] == number]
        rings = all(any(bol in _RINGING_BOLS for _, bol in spell_out(matra)) for matra in written)
        silent += bool(rings and len(struck) > 1 and struck.mean() < _SELDOM)
    return silent


def count_matras(beats: Floats, played: Floats, theka: str, costs: Costs, networks: Networks) -> Count:
    """The best count of a theka along a pulse, whose beats may hold half a matra each, one or two."""
    matras = len(matras_of(theka))
    states = _states(matras)
    halves = np.stack([written_rows(theka, 0.5), written_rows(theka, 0.5, matras / 2)]).reshape(2 * matras, -1)
    doubles = np.concatenate([written_rows(theka, 2, first)[:1] for first in range(matras)])
    singles = written_rows(theka)
    matches = played @ networks["written"](np.concatenate([singles, singles, halves, doubles])).T
    rewards = np.logaddexp(matches + np.float32(np.log(1 - _STRAY_SHARE)), np.float32(np.log(_STRAY_SHARE)))
    rewards[:, states.is_added] = rewards[:, states.is_added].clip(min=0)  # what is added may be any bol
    rewards[0, states.is_added] = -np.inf
    path = viterbi(rewards, _transition_costs(matras, costs))

    places, speeds, gains = states.places[path], states.speeds[path], rewards[np.arange(len(path)), path]
    beat = np.repeat(np.arange(len(path)), np.where(speeds == 2, 2, places % 1 == 0))
    is_second = np.diff(beat, prepend=-1) == 0
    times = beats[beat] + is_second * np.gradient(beats)[beat] / 2
    numbers = np.where(states.is_added[path[beat]], 0, (places[beat].astype(int) + is_second) % matras + 1)
    return Count(times, numbers, speeds[beat], gains[beat])


def trimmed(count: Count, start: float, end: float) -> Count:
    """Less the matras at either end where the theka is not played. Where the match is too loose, the span does."""
    own = count.between(start, end)
    if len(own.times) < FEWEST_BEATS or own.rewards.mean() < _LEAST_MATCH_TO_TRIM:
        return own
    totals = np.concatenate([[0], np.cumsum(_gains(count, start, end))])
    middle = int(np.searchsorted(count.times, (start + end) / 2))
    cuts = _TRIM_COST * (np.arange(len(totals)) % (len(totals) - 1) > 0)
    pull = _SAM_PULL * (count.numbers == 1)
    first = int((totals + cuts - np.append(pull, 0))[: middle + 1].argmin())
    last = middle + int((totals - cuts + np.append(0, pull))[middle:].argmax())
    return Count(*(column[first:last] for column in count))  # type: ignore[arg-type]


def handover(earlier: Count, later: Count, otherwise: float) -> float:
    """The time that best parts two counts that may overlap."""
    if not len(earlier.times) or not len(later.times):
        return otherwise
    times = np.sort(np.concatenate([earlier.times, later.times, [np.inf]]))
    before, after = (np.append(0, np.cumsum(_gains(c)))[np.searchsorted(c.times, times)] for c in (earlier, later))
    return float(times[(before - after).argmax()])


def _gains(count: Count, start: float = -np.inf, end: float = np.inf) -> Floats:
    """How much each matra says that the tala is being played: its match, less half that of those within the span."""
    own = count.between(start, end).rewards
    return np.asarray(count.rewards - 0.5 * max(float(own.mean()) if len(own) else 0, 0))


class _States(NamedTuple):
    """Where in the cycle a beat starts, from 0, how many matras it holds, and whether it is one too many."""

    places: Floats
    speeds: Floats
    is_added: np.ndarray


@cache
def _states(matras: int) -> _States:
    whole = np.arange(matras, dtype=float)
    kinds = np.repeat(np.arange(4), [matras, matras, 2 * matras, matras])
    places = np.concatenate([whole, whole, np.arange(2 * matras) / 2, whole])
    return _States(places, np.array([1, 1, 0.5, 2])[kinds], kinds == 1)


@cache
def _transition_costs(matras: int, costs: Costs) -> Floats:
    places, speeds, is_added = _states(matras)
    ahead = (places[:, None] - places - speeds) % matras  # (to, from): 0 is the next in order
    is_played, keeps_speed, is_single = ~is_added[:, None], speeds[:, None] == speeds, speeds[:, None] == 1
    table = np.where(is_played & is_single, costs.restart, np.inf) + np.zeros_like(ahead)
    table[is_played & keeps_speed & (ahead == 0)] = 0
    table[is_played & ~keeps_speed & (ahead == 0) & (places[:, None] == 0)] = costs.speed
    # A cycle always has its sam; one that was not played is counted as the loss of the matra beside it.
    table[is_played & keeps_speed & is_single & (ahead == 1) & (places[:, None] != 1)] = costs.slip
    table[~is_played & keeps_speed & (ahead == matras - 1)] = costs.slip
    return np.asarray(table)
