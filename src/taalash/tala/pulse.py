"""Candidate matra grids: in every narrow band of tempo, the pulse that fits the strokes best."""

import numpy as np

from taalash.core.arrays import Floats
from taalash.tala.strokes import Strokes

TEMPO_BANDS = 22
"""Bands a quarter octave apart, from 480 down to 9.5 a minute. Each spans 3:4, so neighbours overlap."""

_PERIODS = np.arange(30, 41)  # in ticks, whose length differs by band
_STEP, _REACH = int(_PERIODS[0]), int(_PERIODS[-1])
_CHANGE_COST = 0.07 * np.abs(_PERIODS[:, None] - _PERIODS) ** 1.6
# Off-beats count too, or a syncopated theka would pull the pulse on and off the beat.
_OFF_BEAT = 0.6


def band_period(band: float) -> float:
    """The period in the middle of a tempo band, in seconds."""
    return float(60 / 480 * 2 ** (band / 4) * 35 / 30)


def track_pulse(strokes: Strokes, seconds: float, band: int) -> Floats:
    """Beat times over the whole recording and a little beyond, with tempo free to drift inside `band`."""
    tick = band_period(band) / 35
    blocks = int(seconds / tick) // _STEP + 2
    salience = _salience(strokes, tick, blocks * _STEP + _REACH)

    # Dynamic programming over (tick, period), a block of ticks at a time: no beat follows one in its own block.
    rows, columns = np.arange(_STEP)[:, None] + _REACH, np.arange(len(_PERIODS))
    before, between, weight = rows - _PERIODS, rows - _PERIODS // 2, _PERIODS / 35
    # Tempo drifts by the second, so from one quick beat to the next it can change less.
    costs = _CHANGE_COST * max(1, 0.5 / band_period(band))
    onward = np.zeros((_REACH + _STEP, len(_PERIODS)))
    came_by = np.empty((blocks, _STEP, len(_PERIODS)), np.int8)
    for block in range(blocks):
        near = salience[block * _STEP :]
        score = onward[before, columns] + weight * (near[rows] + _OFF_BEAT * near[between])
        options = score[:, None, :] - costs
        came_by[block] = choice = options.argmax(2)
        onward[_REACH:] = score[rows - _REACH, choice] - costs[columns, choice]
        onward[:_REACH] = onward[_STEP:]

    last, period = np.unravel_index(score.argmax(), score.shape)
    ticks, choices = [(blocks - 1) * _STEP + int(last)], came_by.reshape(-1, len(_PERIODS))
    while ticks[-1] >= 0:
        period = choices[ticks[-1], period]
        ticks.append(ticks[-1] - int(_PERIODS[period]))
    return np.asarray(tick * np.array(ticks[::-1]))


def both_phases(beats: Floats, seconds: float) -> tuple[Floats, Floats]:
    """A pulse and its off-beats, either of which may be the matras, cut to the recording."""
    slack = 0.1 * (beats[1] - beats[0])
    off_beats = (beats[1:] + beats[:-1]) / 2
    return beats[(beats > -slack) & (beats < seconds)], off_beats[(off_beats > -slack) & (off_beats < seconds)]


def _salience(strokes: Strokes, tick: float, length: int) -> Floats:
    """A bump at every stroke, on ticks that start `_REACH` before the recording."""
    places = strokes.times / tick + _REACH
    heights = strokes.traits[:, 0] * (0.7 + 0.6 * strokes.traits[:, -2:].max(axis=1))
    width = max(1.5, 0.013 / tick)
    near = np.round(places).astype(int)[:, None] + np.arange(-6, 7)
    bumps = heights[:, None] * np.exp(-0.5 * ((near - places[:, None]) / width) ** 2)
    salience = np.zeros(length)
    np.maximum.at(salience, near.clip(0, length - 1).ravel(), bumps.ravel())
    return salience
