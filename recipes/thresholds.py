"""Choosing the probability from which an answer is sure."""

import numpy as np
from scipy import special
from sklearn.linear_model import LogisticRegression

from taalash.core.arrays import Bools, Floats

_LOWEST = 0.5


def least_threshold(probabilities: Floats, right: Bools | Floats, precision: float, weights: Floats) -> float | None:
    """The lowest above which answers are right as often as `precision`, allowing for one mistake yet to come."""
    order = np.argsort(-probabilities)
    order = order[probabilities[order] >= _LOWEST]
    reached = np.cumsum((weights * right)[order]) / (np.cumsum(weights[order]) + 1) >= precision
    return round(float(probabilities[order][reached][-1]), 3) if reached.any() else None


def reliability(probabilities: Floats, right: Bools, weights: Floats) -> Floats:
    """Each answer's chance of being right, from a logistic curve through them all (Platt 1999).

    Among a few dozen answers, one sure mistake would otherwise move a threshold by a quarter.
    """
    if len(set(right.tolist())) < 2:
        return right.astype(float)
    odds = special.logit(probabilities.clip(0.01, 0.99))[:, None]
    return LogisticRegression(C=100).fit(odds, right, weights).predict_proba(odds)[:, 1]
