"""From the readings of every grid to sections, each with its tala, tempo and matras.

Evidence is gathered in steps of about a second. One best path through the talas cuts the recording into
sections; within a section a second path, through the grids, follows the tempo from band to band.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from taalash.core.arrays import Bools, Floats, Ints
from taalash.tala.grids import read_grid
from taalash.tala.pulse import TEMPO_BANDS, both_phases, track_pulse
from taalash.tala.result import TalaSection as Section
from taalash.tala.strokes import Strokes
from taalash.theory.talas import Tala

_FEWEST_BEATS = 4

# Evidence is a belief from 0 to 1 for each step, so costs are in seconds of full belief.
_NO_TALA_BELIEF = 0.2
_SECTION_COST = 5.0
_NEXT_BAND_COST, _FAR_BAND_COST = 0.5, 5.0

_CLEAR_STROKE = 0.7
_LONGEST_REST = 8.0  # seconds without a clear stroke inside a theka
# The less the strokes sound like a tabla's, the better a theka must fit for them to count as one.
_CLARITIES, _BELIEFS_NEEDED = (0.72, 0.87, 0.9), (0.7, 0.35, 0)
_OK_BELIEF, _OK_SHARE, _OK_CYCLES = 0.45, 0.7, 1.5


@dataclass(frozen=True)
class _Evidence:
    """For each grid its band, beats and counts; and beliefs (steps, grids, talas + 1), unknown cycles last."""

    edges: Floats
    bands: Ints
    beats: list[Floats]
    matras: list[Ints]
    beliefs: Floats


def decode(
    strokes: Strokes, seconds: float, network: Callable[[Floats], Floats], known: list[Tala], spread: Any
) -> list[Section]:
    """Sections that cover the recording. `network` is the one that `read_grid` takes."""
    edges = np.linspace(0, seconds, max(1, round(seconds)) + 1)
    drummed = _drummed(strokes, edges)
    evidence = _gather(strokes, edges, network, known, spread) if drummed.any() else None
    if evidence is None:
        return [Section(status="no_tala", start=0.0, end=round(seconds, 3))]
    talas = evidence.beliefs[:, :, :-1].max(axis=1) * drummed[:, None]
    rewards = np.column_stack([talas, np.full(len(talas), _NO_TALA_BELIEF)])
    path = best_path(rewards, _SECTION_COST * (1 - np.eye(rewards.shape[1])))
    sections: list[Section] = []
    for steps in _runs(np.where(drummed, path, -1)):
        start, end = np.round(edges[[steps.start, steps.stop]], 3).tolist()
        blank = Section(status="no_tala", start=start, end=end)
        section = _judge(blank, evidence, strokes, steps, known) if drummed[steps.start] else blank
        if sections and sections[-1].status == section.status == "no_tala":
            section = replace(section, start=sections.pop().start)
        sections.append(section)
    return sections


def best_path(rewards: Floats, costs: Floats) -> Ints:
    """The states (steps,) with the most `rewards` (steps, states), less `costs` (to, from) of changing."""
    came_from = np.empty(rewards.shape, np.int16)
    total = np.zeros(rewards.shape[1])
    for step, reward in enumerate(rewards):
        options = total - costs
        came_from[step] = options.argmax(axis=1)
        total = options.max(axis=1) + reward
    path = [int(total.argmax())]
    for step in range(len(rewards) - 1, 0, -1):
        path.append(came_from[step, path[-1]])
    return np.array(path[::-1])


def _drummed(strokes: Strokes, edges: Floats) -> Bools:
    """The steps in which a tabla plays: runs of clear strokes with no long rest between them."""
    clear = strokes.times[strokes.traits[:, 0] > _CLEAR_STROKE]
    drummed = np.zeros(len(edges) - 1, bool)
    for run in np.split(clear, np.flatnonzero(np.diff(clear) > _LONGEST_REST) + 1):
        if len(run) >= _FEWEST_BEATS:
            start = run[0] if run[0] > _LONGEST_REST / 2 else 0
            end = run[-1] if run[-1] < edges[-1] - _LONGEST_REST / 2 else edges[-1]
            drummed |= (edges[1:] > start - 0.1) & (edges[:-1] < end + 0.1)
    return drummed


def _gather(
    strokes: Strokes, edges: Floats, network: Callable[[Floats], Floats], known: list[Tala], spread: Any
) -> _Evidence | None:
    def read(grid: tuple[int, Floats]) -> tuple[int, Floats, Ints, Floats]:
        band, beats = grid
        reading = read_grid(strokes, beats, network, known)
        return band, beats, reading.matras, _by_step(np.column_stack([reading.support, reading.unknown]), beats, edges)

    seconds = float(edges[-1])
    grids: list[Floats] = []
    bands, matras = [], []
    beliefs = np.zeros((len(edges) - 1, 2 * TEMPO_BANDS, len(known) + 1), np.float32)
    # Tracking holds the interpreter's lock and the network does not, so one grid is read while the next is laid.
    laid = (
        (band, beats)
        for band in range(TEMPO_BANDS)
        for beats in both_phases(track_pulse(strokes, seconds, band), seconds)
        if len(beats) >= _FEWEST_BEATS
    )
    for band, beats, places, by_step in spread(read, laid):
        beliefs[:, len(grids)] = by_step
        bands.append(band)
        grids.append(beats)
        matras.append(places)
    return _Evidence(edges, np.array(bands), grids, matras, beliefs[:, : len(grids)]) if grids else None


def _by_step(values: Floats, beats: Floats, edges: Floats) -> Floats:
    """The mean over each step of values that hold from one beat to the next."""
    bounds = np.concatenate([edges[:1], beats[1:], edges[-1:]])
    areas = np.cumsum(np.pad(values * np.diff(bounds)[:, None], ((1, 0), (0, 0))), axis=0)
    totals = np.column_stack([np.interp(edges, bounds, area) for area in areas.T])
    return np.asarray(np.diff(totals, axis=0) / (edges[1] - edges[0]))


def _judge(blank: Section, evidence: _Evidence, strokes: Strokes, steps: slice, known: list[Tala]) -> Section:
    """Name the tala of a drummed stretch, and say whether the name can be trusted."""
    beliefs = evidence.beliefs[steps]
    apart = np.abs(evidence.bands[:, None] - evidence.bands)
    costs = np.where(apart == 1, _NEXT_BAND_COST, _FAR_BAND_COST) * (1 - np.eye(len(apart)))
    paths = [best_path(beliefs[:, :, column], costs) for column in range(beliefs.shape[2])]
    *means, unknown = (beliefs[np.arange(len(path)), path, column].mean() for column, path in enumerate(paths))
    odds = (np.array(means, float) + 1e-6) / (1.02 - np.array(means, float))
    shares = odds / odds.sum()
    best = int(shares.argmax())
    clarity = _clarity(strokes, blank)
    if means[best] < np.interp(clarity, _CLARITIES, _BELIEFS_NEEDED):
        return blank
    tala = known[best]
    times, places = _follow(evidence, steps, paths[best], best)
    times = _settle(times, strokes)

    reason = None
    if len(times) < _OK_CYCLES * tala.matras:
        reason = "too few cycles are heard"
    elif unknown > means[best]:
        reason = "the cycle is none that taalash knows"
    elif means[best] < _OK_BELIEF:
        reason = "no theka fits the drumming well"
    elif shares[best] < _OK_SHARE:
        reason = "another tala fits nearly as well"
    return replace(
        blank,
        status="unsure" if reason else "ok",
        label=None if reason else tala.name,
        best_guess=tala,
        matras=tala.matras,
        reason=reason,
        scores={known[k].name: round(float(shares[k]), 8) for k in np.argsort(-shares, kind="stable")},
        matras_per_minute=_tempo(times, tala),
        matra_times=tuple(np.round(times, 3).tolist()),
        matra_numbers=tuple((places + 1).tolist()),
    )


def _clarity(strokes: Strokes, section: Section) -> float:
    """How sure the first network is of a typical stroke. Plucked strings and other drums leave it in doubt."""
    onsets = strokes.traits[slice(*np.searchsorted(strokes.times, [section.start, section.end])), 0]
    return float(np.sum(onsets**3) / (np.sum(onsets**2) + 1e-9))


def _follow(evidence: _Evidence, steps: slice, path: Ints, column: int) -> tuple[Floats, Ints]:
    """The times and places of the matras along a path through the grids."""
    edges = evidence.edges[steps.start :]
    times, places = np.empty(0), np.empty(0, int)
    for run in _runs(path):
        beats = evidence.beats[path[run.start]]
        # Two grids differ by a few milliseconds, so the seam is put half a beat after the last one kept.
        start = times[-1] + np.median(np.diff(beats[:9])) / 2 if len(times) else edges[0] or -np.inf
        own = slice(*np.searchsorted(beats, [start, edges[run.stop]]))
        times = np.concatenate([times, beats[own]])
        places = np.concatenate([places, evidence.matras[path[run.start]][own, column]])
    return times, places


def _settle(times: Floats, strokes: Strokes) -> Floats:
    """Move each matra from the grid, which may run early or late for a while, onto the stroke that marks it."""
    if len(times) < 2:
        return times.clip(min=0)
    periods = np.gradient(times)
    shifts = np.pad(_pulled(times, strokes, 0.25 * periods) - times, 4, mode="symmetric")
    aligned = times + np.median(sliding_window_view(shifts, 9), axis=1)
    return _pulled(aligned, strokes, 0.05 * periods + 0.02).clip(min=0)


def _pulled(times: Floats, strokes: Strokes, reach: Floats) -> Floats:
    """For each time the strongest and nearest stroke within `reach` seconds, or else the time itself."""
    near = (np.searchsorted(strokes.times, times)[:, None] + np.arange(-2, 2)).clip(0, len(strokes.times) - 1)
    pull = strokes.traits[near, 0] * (1 - ((strokes.times[near] - times[:, None]) / reach[:, None]) ** 2)
    nearest = near[np.arange(len(times)), pull.argmax(axis=1)]
    return np.where(pull.max(axis=1) > 0, strokes.times[nearest], times)


def _tempo(times: Floats, tala: Tala) -> float | None:
    """Matras a minute over the median cycle."""
    lag = min(tala.matras, len(times) - 1)
    return round(60 * lag / float(np.median(times[lag:] - times[:-lag])), 1) if lag > 0 else None


def _runs(values: Ints) -> Iterator[slice]:
    changes = [0, *(np.flatnonzero(np.diff(values)) + 1), len(values)]
    return (slice(int(start), int(stop)) for start, stop in pairwise(changes))
