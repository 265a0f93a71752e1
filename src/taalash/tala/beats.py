"""What each beat of a grid holds, in the same form for what was played and for a written theka."""

from functools import cache
from typing import NamedTuple

import numpy as np

from taalash.core.arrays import Floats
from taalash.tala.onsets import PITCH_FRAME_RATE, Events, Onsets
from taalash.theory.bols import READINGS, SOUNDS, matras_of, spell_out

SLOTS = 12
"""Parts of a beat: enough for its quarters and its thirds."""

EARLY_SLOTS = 2
"""A beat starts this early, so that it keeps a stroke that anticipates it."""

_CONTEXT_BEATS = 49  # what a drum usually sounds like is the mean over so many


class Beats(NamedTuple):
    """For each of the `times`, the traits of its `strokes` and `attacks` by slot, and its mean `pitches`."""

    times: Floats
    strokes: Floats
    attacks: Floats
    pitches: Floats


def describe_beats(onsets: Onsets, times: Floats) -> Beats:
    """What lies on a grid of two beats or more."""
    edges = _edges(times)
    strokes = onsets.strokes.between(edges[0], edges[-1])
    # A doubtful stroke counts for less in every trait. Which drum it was says nothing about the theka.
    weighted = strokes.traits[:, :-1] * strokes.traits[:, :1]
    weighted[:, 0] = strokes.traits[:, 0]
    bounds = np.round(edges[1:] * PITCH_FRAME_RATE).astype(int).clip(0, len(onsets.pitches))
    return Beats(
        times,
        _by_slot(Events(strokes.times, weighted), edges),
        _by_slot(onsets.attacks.between(edges[0], edges[-1]), edges),
        np.diff(onsets.pitch_totals[bounds], axis=0).astype(np.float32)
        / np.maximum(np.diff(bounds), 1).astype(np.float32)[:, None],
    )


def played_rows(beats: Beats) -> Floats:
    """A row a beat for the network that embeds playing: its strokes, the usual ones around it, and its tempo."""
    strokes = beats.strokes.reshape(len(beats.times), -1)
    totals = np.cumsum(np.pad(beats.strokes.sum(axis=1), ((1, 0), (0, 0))), axis=0)
    first = (np.arange(len(strokes)) - _CONTEXT_BEATS // 2).clip(0, max(0, len(strokes) - _CONTEXT_BEATS))
    last = (first + _CONTEXT_BEATS).clip(max=len(strokes))
    usual = (totals[last] - totals[first]) / (last - first)[:, None]
    shares, tempo = usual / (usual[:, :1] + 0.05), np.log(np.diff(_edges(beats.times))[1:, None])
    return np.concatenate([strokes, shares, np.log(usual[:, :1] + 0.05), tempo], axis=1, dtype=np.float32)


def written_rows(theka: str, speed: float = 1, offset: float = 0) -> Floats:
    """A row a beat for the network that embeds writing: the strokes that a theka leads one to expect.

    Each beat holds `speed` matras, and the first starts at the matra `offset`. There are as many as it has matras.
    """
    matras = matras_of(theka)
    places, bols = zip(*((n + at, bol) for n, matra in enumerate(matras) for at, bol in spell_out(matra)), strict=True)
    cycles = np.arange(-1, int(speed) + 2)
    times = (np.array(places) + len(matras) * cycles[:, None]).ravel()
    events = Events(times, np.tile([_expected_traits(bol) for bol in bols], (len(cycles), 1)))
    edges = offset + speed * np.arange(-1, len(matras) + 1)
    return _by_slot(events.between(edges[0], edges[-1]), edges).reshape(len(matras), -1)


@cache
def _expected_traits(bol: str) -> tuple[float, ...]:
    bayan, dayan = READINGS[bol]
    return 1, *((bayan | dayan).get(sound, 0) for sound in SOUNDS)


def _edges(times: Floats) -> Floats:
    return np.concatenate([[2 * times[0] - times[1]], times, [2 * times[-1] - times[-2]]])


def _by_slot(events: Events, edges: Floats) -> Floats:
    """Each event shared between the two nearest slots: (beats, SLOTS, traits). `edges` has a spare beat at each end."""
    places = np.interp(events.times, edges, SLOTS * np.arange(len(edges)))
    width, slots = events.traits.shape[1], places.astype(int)
    cells = (slots[:, None] * width + np.arange(width)).ravel()
    late = (events.traits * (places - slots)[:, None]).astype(np.float32).ravel()
    table = np.zeros((SLOTS * len(edges), width), np.float32)
    np.add.at(table.ravel(), cells, events.traits.astype(np.float32).ravel() - late)
    np.add.at(table.ravel(), cells + width, late)
    return table[SLOTS - EARLY_SLOTS : SLOTS * (len(edges) - 1) - EARLY_SLOTS].reshape(-1, SLOTS, width)
