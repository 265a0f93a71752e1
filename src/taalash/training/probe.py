"""`probe`: class means and nearest neighbours on frozen features, blended on held-out groups.

All but the blend is closed form, so a fit takes seconds. The means hold up with five recordings a class; the
neighbours follow classes that have several styles.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from scipy import optimize, special

from taalash.core.arrays import Floats, Ints
from taalash.training.calibrate import balanced_weights, soft_targets
from taalash.training.exemplars import Exemplars, Probe
from taalash.training.projection import Projection, Scatter
from taalash.training.protocol import Examples, Fit, Fold, Options

SPECTROGRAM, ENCODER = False, "musicnn"

_SHRINKAGES = (0.5, 2.0, 8.0)
_MUTED = 200.0  # a shrinkage that leaves an encoder out
_BLEND_UNIT, _BLEND_BOUNDS = 10.0, (0.001, 30.0)  # scores are cosines, so logits are some ten times as large


def defaults(options: Options) -> dict[str, Any]:
    return {}


def fit(
    examples: Examples,
    folds: Sequence[Fold],
    options: Options,
    *,
    weights: Floats | None = None,
    priors: Floats | None = None,
) -> Fit:
    """Choose each encoder's shrinkage and the blend by held-out log loss, then fit on everything.

    Classes weigh equally, unless `weights` gives each recording's weight in that loss. Each row of `priors` has a
    logit for each class, and the blend also learns how much of each row to add.
    """
    encoders = max(1, len(examples.parts))
    candidates = [one for one in product((*_SHRINKAGES, _MUTED), repeat=encoders) if min(one) < _MUTED]

    def exemplars(projection: Projection, rows: Ints) -> Exemplars:
        return Exemplars.of(
            projection(examples.features[rows]), examples.labels[rows], examples.groups[rows], examples.classes
        )

    by_fold = []
    for number, (learn, held) in enumerate(folds):
        options.progress("Fitting", number, len(folds) + 1)
        projections = map(Scatter(examples, learn).projection, candidates)
        by_fold.append(np.array([exemplars(one, learn).scores(one(examples.features[held])) for one in projections]))
    scores = np.concatenate(by_fold, axis=2)  # (candidates, 3, held-out rows, classes)
    held_out = np.concatenate([held for _, held in folds])
    truth = examples.labels[held_out]
    taught = np.concatenate([np.isin(examples.labels[held], examples.labels[learn]) for learn, held in folds])
    counted = (balanced_weights(truth) if weights is None else weights[held_out]) * taught
    priors = np.zeros((1, examples.classes)) if priors is None else priors / _BLEND_UNIT
    offsets = np.broadcast_to(priors[:, None], (len(scores), len(priors), *scores.shape[2:]))
    scores = np.concatenate([scores, offsets], axis=1)
    choice, blend = _best(scores, truth, counted)

    # Each fold is scored with settings chosen on the other folds, so that the figure is not flattered.
    logits = np.tensordot(blend, scores[choice], 1)
    fold_of = np.repeat(np.arange(len(folds)), [len(held) for _, held in folds])
    for inside in (fold_of == number for number in range(len(folds)) if len(folds) > 1):
        their_choice, their_blend = _best(scores[:, :, ~inside], truth[~inside], counted[~inside])
        logits[inside] = np.tensordot(their_blend, scores[their_choice][:, inside], 1)

    options.progress("Fitting", len(folds), len(folds) + 1)
    every = np.arange(len(examples.labels))
    projection = Scatter(examples, every).projection(candidates[choice])
    of_scores, of_priors = np.split(blend, [-len(priors)])
    probe = Probe(projection, exemplars(projection, every), of_scores, of_priors @ priors, np.zeros(len(every)))
    withheld = [np.delete(logits[truth == label], label, axis=1) for label in np.unique(truth) if examples.classes > 3]
    settings = {"shrinkage": list(candidates[choice]), "blend": [round(float(weight), 3) for weight in probe.blend]}
    return Fit(probe.graph(), probe.parameters, held_out, logits, settings, withheld, arrays=probe.to_arrays())


def _best(scores: Floats, truth: Ints, weights: Floats) -> tuple[int, Floats]:
    """The candidate of least loss, and the weights of its scores."""
    shares = (weights / max(weights.sum(), 1e-9))[:, None]
    targets = soft_targets(truth, scores.shape[-1]) * shares

    def loss(blend: Floats, own: Floats) -> tuple[float, Floats]:
        log_probabilities = special.log_softmax(np.tensordot(blend, own, 1), axis=1)
        gradient = np.tensordot(own, np.exp(log_probabilities) * shares - targets, 2)
        return -float((targets * log_probabilities).sum()), gradient

    results, blend = [], np.full(scores.shape[1], 0.5)
    for own in scores:
        bounds, precision = [_BLEND_BOUNDS] * len(blend), {"ftol": 1e-6}
        results.append(optimize.minimize(loss, blend, (_BLEND_UNIT * own,), jac=True, bounds=bounds, options=precision))
    choice = int(np.argmin([result.fun for result in results]))
    return choice, _BLEND_UNIT * results[choice].x
