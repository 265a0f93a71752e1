"""Choosing the probability from which an answer is sure."""

import numpy as np

from taalash.core.arrays import Bools, Floats

_LOWEST = 0.5


def least_threshold(probabilities: Floats, right: Bools, precision: float, weights: Floats) -> float | None:
    """The lowest above which answers are right as often as `precision`, allowing for one mistake yet to come."""
    order = np.argsort(-probabilities)
    order = order[probabilities[order] >= _LOWEST]
    reached = np.cumsum((weights * right)[order]) / (np.cumsum(weights[order]) + 1) >= precision
    return round(float(probabilities[order][reached][-1]), 3) if reached.any() else None
