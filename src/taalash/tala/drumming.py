"""Where a drum plays, and how clearly."""

from collections.abc import Iterator

import numpy as np

from taalash.tala.evidence import FEWEST_BEATS
from taalash.tala.onsets import Events
from taalash.tala.settings import Settings, Style

_LEAST_SECONDS = 0.8  # of drumming, for the quickest grid to have its fewest beats
_RUN_MARGIN_SECONDS = 0.1
_REST_IN_USUAL_GAPS = 5


def clarity(strokes: Events) -> float:
    """How sure the stroke network is of a typical stroke. Plucked strings and foreign drums leave it in doubt."""
    onsets = strokes.traits[:, 0]
    return float(np.sum(onsets**3) / (np.sum(onsets**2) + 1e-9))


def drummed_runs(strokes: Events, style: Style, settings: Settings) -> Iterator[tuple[float, float]]:
    """The stretches of clear strokes without a rest, which is a gap far longer than the usual ones."""
    clear = strokes.times[strokes.traits[:, 0] > style.clear_stroke]
    for passage in np.split(clear, np.flatnonzero(np.diff(clear) > settings.longest_rest_seconds) + 1):
        if len(passage) >= FEWEST_BEATS:
            gaps = np.diff(passage)
            # By time, not by number: a slow theka has many quick strokes between its long gaps.
            usual = np.sort(gaps)[np.searchsorted(np.cumsum(np.sort(gaps)), gaps.sum() / 2)]
            rests = gaps > max(style.least_rest_seconds, _REST_IN_USUAL_GAPS * usual)
            for run in np.split(passage, np.flatnonzero(rests) + 1):
                if len(run) >= FEWEST_BEATS and run[-1] - run[0] + 2 * _RUN_MARGIN_SECONDS >= _LEAST_SECONDS:
                    yield run[0] - _RUN_MARGIN_SECONDS, run[-1] + _RUN_MARGIN_SECONDS
