"""`probe`: a linear discriminant and a kernel regression on frozen features, blended on held-out groups.

Both are solved in closed form, so a fit takes seconds. The discriminant holds up with ten recordings a
class; the kernel follows classes that have several styles.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy import linalg, optimize

from taalash.core.arrays import Floats, Ints
from taalash.core.graphs import GraphBuilder
from taalash.training.calibrate import held_out_loss
from taalash.training.protocol import Examples, Fit, Fold, Options, mean_and_scale

SPECTROGRAM, ENCODER = False, "musicnn"

_SHARPNESSES, _RIDGES = (0.4, 1.2), (0.04, 0.15, 0.6)
_CANDIDATES = tuple(product(_SHARPNESSES, _RIDGES))
_DIMENSIONS, _CENTRES = 256, 1024
_STRANGERS = 16
_CHUNK = 4096


def defaults(options: Options) -> dict[str, Any]:
    return {}


def fit(examples: Examples, folds: Sequence[Fold], options: Options) -> Fit:
    """Choose the kernel and the blend by held-out log loss, then fit on everything."""
    parts = []
    for number, (learn, held) in enumerate(folds):
        options.progress("Fitting", number, len(folds) + 1)
        solver = _Solver(examples, learn, options.seed)
        parts.append(np.array([solver.solve(*setting).parts(examples.features[held]) for setting in _CANDIDATES]))
    outputs = np.concatenate(parts, axis=2)  # (candidates, 2, held-out rows, classes)
    held_out = np.concatenate([held for _, held in folds])
    truth = examples.labels[held_out]
    choice, blend = _best(outputs, truth)

    # Each fold is scored with settings chosen on the other folds, so that the figure is not flattered.
    logits = np.tensordot(blend, outputs[choice], 1)
    fold_of = np.repeat(np.arange(len(folds)), [len(held) for _, held in folds])
    for inside in (fold_of == number for number in range(len(folds)) if len(folds) > 1):
        their_choice, their_blend = _best(outputs[:, :, ~inside], truth[~inside])
        logits[inside] = np.tensordot(their_blend, outputs[their_choice][:, inside], 1)

    options.progress("Fitting", len(folds), len(folds) + 1)
    sharpness, ridge = _CANDIDATES[choice]
    solver = _Solver(examples, np.arange(len(examples.labels)), options.seed)
    graph, parameters = solver.solve(sharpness, ridge).export(blend)
    strangers = []
    if examples.classes > 3:
        for label in np.random.default_rng(options.seed).permutation(examples.classes)[:_STRANGERS]:
            unaware = solver.solve(sharpness, ridge, without=label)
            both = unaware.parts(examples.features[examples.labels == label])
            strangers.append(np.delete(np.tensordot(blend, both, 1), label, axis=1))
    settings = {
        "sharpness": sharpness,
        "ridge": ridge,
        "blend": [round(float(weight), 4) for weight in blend],
    }
    return Fit(graph, parameters, held_out, logits, settings, strangers)


def _best(outputs: Floats, truth: Ints) -> tuple[int, Floats]:
    """The candidate of least loss, and its weights for the discriminant and the kernel."""
    results = []
    for both in outputs:
        scales = both.std(axis=2).mean(axis=1) + 1e-9

        def loss(weights: Floats, both: Floats = both, scales: Floats = scales) -> float:
            return held_out_loss(np.tensordot(weights / scales, both, 1), truth)

        found = optimize.minimize(loss, [1.0, 1.0], bounds=[(0.01, 20)] * 2, options={"ftol": 1e-6})
        results.append((found.fun, found.x / scales))
    choice = int(np.argmin([value for value, _ in results]))
    return choice, results[choice][1]


@dataclass(frozen=True)
class _Probe:
    mean: Floats
    linear: Floats
    bias: Floats
    projection: Floats
    centres: Floats
    sharpness: float
    votes: Floats

    def parts(self, features: Floats) -> Floats:
        """The discriminant's and the kernel's outputs, (2, rows, classes)."""
        centred = features - self.mean
        kernel = _kernel(centred @ self.projection, self.centres, self.sharpness)
        return np.stack([centred @ self.linear + self.bias, kernel @ self.votes])

    def export(self, blend: Floats) -> tuple[bytes, int]:
        graph = GraphBuilder()
        centred = graph.add("Sub", "features", self.mean)
        points = graph.add("MatMul", centred, self.projection)
        own = graph.add("Mul", graph.add("ReduceSumSquare", points, axes=[1]), [self.sharpness])
        closeness = graph.dense(
            points, 2 * self.sharpness * self.centres.T, -self.sharpness * (self.centres**2).sum(axis=1)
        )
        kernel = graph.add("Exp", graph.add("Sub", closeness, own))
        logits = graph.add(
            "Add",
            graph.dense(centred, blend[0] * self.linear, blend[0] * self.bias),
            graph.add("MatMul", kernel, blend[1] * self.votes),
        )
        learned = (self.linear, self.bias, self.projection, self.centres, self.votes)
        built = graph.build({"features": [len(self.mean)]}, {"logits": (logits, len(self.bias))})
        return built, sum(int(np.count_nonzero(values)) for values in learned)


def _kernel(points: Floats, centres: Floats, sharpness: float) -> Floats:
    squares = (points**2).sum(axis=1)[:, None] + (centres**2).sum(axis=1) - 2 * points @ centres.T
    return np.asarray(np.exp(-sharpness * squares))


class _Solver:
    """What every candidate shares on one set of rows: scaling, the discriminant, the projection, the centres."""

    def __init__(self, examples: Examples, rows: Ints, seed: int) -> None:
        features, owners, self._weights = examples.with_copies(rows)
        self._labels, self._classes = examples.labels[owners], examples.classes
        self._mean, scale = mean_and_scale(features)
        features -= self._mean
        features /= scale

        members = np.eye(self._classes, dtype=np.float32)[self._labels] * self._weights[:, None].astype(np.float32)
        mass = members.sum(axis=0)
        class_means = (members.T @ features).astype(np.float64) / np.maximum(mass, 1e-9)[:, None]
        total = self._moment(features, np.arange(len(features))) / len(rows)
        within = total - (class_means.T * mass) @ class_means / len(rows)

        # The fewer recordings there are for each feature, the less their covariance is believed.
        width = len(scale)
        shrunk = within + np.clip(0.1 * width / len(rows), 0.01, 2) * np.eye(width)
        linear = linalg.solve(shrunk, class_means.T, assume_a="pos")
        self._linear, self._bias = linear / scale[:, None], -0.5 * (class_means * linear.T).sum(axis=1)

        # Distances are taken along the main axes, with those that vary within a class turned down.
        kept = min(_DIMENSIONS, width, len(features))
        axes = linalg.eigh(total, subset_by_index=[width - kept, width - 1])[1]
        variances, turn = linalg.eigh(axes.T @ within @ axes)
        projection = axes @ turn / np.sqrt(variances + 1)
        projection /= np.sqrt(np.trace(projection.T @ total @ projection)) + 1e-12
        self._points = (features @ projection.astype(np.float32)).astype(np.float64)
        self._projection = projection / scale[:, None]

        # One centre a recording, the mean of its versions; a large set takes them evenly from its classes.
        order = np.random.default_rng(seed).permutation(rows)
        rank = np.empty(len(order))
        for label in range(self._classes):
            inside = examples.labels[order] == label
            rank[inside] = np.arange(inside.sum())
        chosen = order[np.argsort(rank, kind="stable")[:_CENTRES]]
        self._centres = np.array([self._points[owners == row].mean(axis=0) for row in chosen])
        self._centre_labels = examples.labels[chosen]
        self._equations: dict[float, tuple[Floats, Floats]] = {}

    def _moment(self, values: Floats, rows: Ints, sharpness: float | None = None) -> Floats:
        """The weighted sum of outer products of `values[rows]`, or of their kernels, a chunk at a time."""
        moment: Floats = np.zeros(())
        for chunk in np.array_split(rows, 1 + len(rows) // _CHUNK):
            block = values[chunk] if sharpness is None else _kernel(values[chunk], self._centres, sharpness)
            block = block * np.sqrt(self._weights[chunk])[:, None]
            moment = moment + block.T @ block
        return moment

    def solve(self, sharpness: float, ridge: float, *, without: int | None = None) -> _Probe:
        """Regress one-hot labels on the kernel, leaving one class's rows and centres out if asked."""
        if sharpness not in self._equations:
            rows = np.arange(len(self._labels))
            targets: Floats = np.zeros((len(self._centres), self._classes))
            for chunk in np.array_split(rows, 1 + len(rows) // _CHUNK):
                weighted = np.eye(self._classes)[self._labels[chunk]] * self._weights[chunk, None]
                targets += _kernel(self._points[chunk], self._centres, sharpness).T @ weighted
            self._equations[sharpness] = self._moment(self._points, rows, sharpness), targets
        moment, targets = self._equations[sharpness]
        if without is not None:
            moment = moment - self._moment(self._points, np.flatnonzero(self._labels == without), sharpness)
        kept = self._centre_labels != without
        centres = self._centres[kept]
        penalty = ridge * _kernel(centres, centres, sharpness) + 1e-4 * np.eye(len(centres))
        votes = linalg.cho_solve(linalg.cho_factor(moment[kept][:, kept] + penalty), targets[kept])
        return _Probe(self._mean, self._linear, self._bias, self._projection, centres, sharpness, votes)
