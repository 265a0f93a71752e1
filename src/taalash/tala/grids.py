"""The second stage: what each beat of a candidate grid holds, and which matra of which tala that makes it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from taalash.core.arrays import Floats, Ints
from taalash.tala.strokes import TRAITS, Strokes
from taalash.theory.talas import Tala

_SLOTS = 8
_LAGS = (*range(1, 19), 20, 24, 28, 32)
FEATURES = _SLOTS * len(TRAITS) + len(_LAGS) + 2

KINDS = ("known", "unknown", "off")
"""The outputs after the states: the beat is a matra of a known tala, of another cycle, or no matra at all."""

_PIECE, _MARGIN = 2048, 96  # beats
_STEADY_BEATS = 49


@dataclass(frozen=True)
class Reading:
    """One grid read as each tala in turn.

    `matras` (beats, talas) is each beat's place in the cycle, 0 being sam. `support` (beats, talas) is the
    network's belief in that place, and `unknown` (beats,) its belief in a cycle that it cannot name.
    """

    matras: Ints
    support: Floats
    unknown: Floats


def describe_beats(strokes: Strokes, beats: Floats) -> Floats:
    """For each beat, values from 0 to 1: (beats, FEATURES).

    They are the strokes in each eighth of the beat, how unlike the music is to itself so many beats away,
    the tempo, and a 1 that tells a beat from the padding around the recording.
    """
    edges = np.concatenate([[2 * beats[0] - beats[1]], beats, [2 * beats[-1] - beats[-2]]])
    near = slice(*np.searchsorted(strokes.times, edges[[0, -1]]))
    places = np.interp(strokes.times[near], edges, _SLOTS * np.arange(len(edges)))
    traits = strokes.traits[near] * strokes.traits[near, :1]
    traits[:, 0] = strokes.traits[near, 0]
    slots, late = places.astype(int), (places % 1)[:, None].astype(np.float32)
    table = np.zeros((_SLOTS * len(edges), len(TRAITS)), np.float32)
    np.add.at(table, slots, traits * (1 - late))
    np.add.at(table, slots + 1, traits * late)

    # A beat starts an eighth early, so that it keeps a stroke that anticipates it.
    own = slice(_SLOTS - 1, _SLOTS * (len(beats) + 1) - 1)
    blurred = table + 0.7 * (np.roll(table, 1, axis=0) + np.roll(table, -1, axis=0))
    tempo = np.log(np.diff(edges[1:]) / 0.12) / np.log(64)
    parts = [table[own].reshape(len(beats), -1), _unlikeness(blurred[own].reshape(len(beats), -1))]
    return np.column_stack([*parts, tempo, np.ones(len(beats))]).clip(0, 1).astype(np.float32)


def read_grid(strokes: Strokes, beats: Floats, network: Callable[[Floats], Floats], talas: list[Tala]) -> Reading:
    """Follow every tala along a grid. `network` maps `describe_beats` to (beats, states + len(KINDS))."""
    matras = np.empty((len(beats), len(talas)), np.int8)
    support, unknown = np.empty(matras.shape, np.float32), np.empty(len(beats), np.float32)
    for start in range(0, len(beats), _PIECE):
        first = max(0, start - _MARGIN)
        beliefs = network(describe_beats(strokes, beats[first : start + _PIECE + _MARGIN]))
        into, own = slice(start, start + _PIECE), slice(start - first, start - first + _PIECE)
        unknown[into] = beliefs[own, -2]
        # An odd form of a known theka may pass for an unknown cycle, and should still get its best guess.
        is_matra = beliefs[:, -3, None] + 0.5 * beliefs[:, -2, None]
        for column, tala in enumerate(talas):
            states = beliefs[:, sum(one.matras for one in talas[:column]) :][:, : tala.matras] * is_matra
            places = _steady_count(states)
            matras[into, column] = places[own]
            support[into, column] = states[np.arange(len(states)), places][own]
    return Reading(matras, support, unknown)


def _steady_count(states: Floats) -> Ints:
    """Each beat's matra, by the count through whole cycles that the beats around it believe in most."""
    beats, matras = np.arange(len(states)), states.shape[1]
    by_phase = np.take_along_axis(states, (beats[:, None] + np.arange(matras)) % matras, axis=1)
    # Near an end the window stays full, or an opening fill could start a count of its own.
    inset = min(_STEADY_BEATS // 2, (len(states) - 1) // 2)
    phases = _running_sum(by_phase, _STEADY_BEATS).argmax(axis=1)[beats.clip(inset, len(states) - 1 - inset)]
    places: Ints = (beats + phases) % matras
    return places


def _unlikeness(beats: Floats) -> Floats:
    """Distance to the beats a lag away, against the mean over lags: 0.5 is usual, or too far to tell."""
    distances, counts = np.zeros((2, len(beats), len(_LAGS)))
    for column, lag in enumerate(lag for lag in _LAGS if lag < len(beats)):
        change = beats[lag:] - beats[:-lag]
        middle = slice(lag // 2, lag // 2 + len(change))
        distances[middle, column], counts[middle, column] = np.einsum("ij,ij->i", change, change), 1
    nearby, pairs = _running_sum(distances, 41), _running_sum(counts, 41)
    usual = nearby.sum(axis=1, keepdims=True) / pairs.sum(axis=1, keepdims=True) + 0.01
    ratio = (nearby + 2 * usual) / (pairs + 2) / usual
    return np.asarray(0.5 + 0.3 * np.tanh(np.log(ratio)) + 0.07 * np.log(ratio))


def _running_sum(values: Floats, width: int) -> Floats:
    total = np.cumsum(np.concatenate([np.zeros_like(values[:1]), values]), axis=0, dtype=np.float64)
    rows = np.arange(len(values))
    return total[np.minimum(rows + width // 2 + 1, len(values))] - total[np.maximum(rows - width // 2, 0)]
