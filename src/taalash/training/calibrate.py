"""Fitting a model's calibration on recordings that its network had not seen."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, special

from taalash.arrays import Floats, Ints
from taalash.metrics import softmax
from taalash.models.calibration import Territory
from taalash.training.protocol import Fit, Fold

# The share of an untaught class's recordings that may pass as `ok`.
_STRANGERS_PASSING = 0.32
_LEAST_ANSWERED = 0.6
_THRESHOLDS = (0.55, 0.9)
_PLAIN_THRESHOLD = 0.7
_INSIDE_RADIUS = 0.985


def held_out_loss(logits: Floats, truth: Ints) -> float:
    """Log loss with every class weighed equally.

    Targets are softened by one imagined mistake, or a few recordings with none would call for certainty.
    """
    log_probabilities = special.log_softmax(logits, axis=1)
    doubt = 2 / (len(truth) + 2)
    losses = -(1 - doubt) * log_probabilities[np.arange(len(truth)), truth] - doubt * log_probabilities.mean(1)
    return float(np.average(losses, weights=1 / np.bincount(truth)[truth]))


def fit_temperature(logits: Floats, truth: Ints) -> float:
    """The divisor of the logits that gives the least held-out loss."""
    found = optimize.minimize_scalar(
        lambda power: held_out_loss(logits / np.exp(power), truth), bounds=(-4, 6), method="bounded"
    )
    return float(np.exp(found.x))


def fit_threshold(fit: Fit, temperature: float) -> float:
    """The least probability for `ok`: high enough to stop most strangers, low enough to answer most others."""
    if not fit.stranger_logits:
        return _PLAIN_THRESHOLD
    tops = [softmax(logits / temperature).max(axis=1) for logits in fit.stranger_logits]
    weights = np.concatenate([np.full(len(top), 1 / len(top)) for top in tops])
    strict = np.quantile(np.concatenate(tops), 1 - _STRANGERS_PASSING, weights=weights, method="inverted_cdf")
    lenient = np.quantile(softmax(fit.held_out_logits / temperature).max(axis=1), 1 - _LEAST_ANSWERED)
    return float(np.clip(min(strict, lenient), *_THRESHOLDS))


def fit_radius(places: Floats, copies: Sequence[Floats], labels: Ints, classes: int, folds: Sequence[Fold]) -> float:
    """The distance from its class within which nearly every new recording of it lies, degraded ones too."""
    distances = []
    for learn, held in folds:
        territory = Territory.of(places[learn], labels[learn], classes)
        distances += [territory.distance(np.vstack([places[row], *copies[row]]), labels[row]) for row in held]
    # A few recordings understate how far the next one may lie.
    return float(np.quantile(np.concatenate(distances), _INSIDE_RADIUS) * (1 + 2 / len(distances)))
