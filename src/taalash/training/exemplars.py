"""Scoring a point by the training recordings' own points, which is what lets a model take more classes later."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from taalash.core.arrays import Floats, Ints
from taalash.core.graphs import GraphBuilder
from taalash.training.projection import LEVELS, Projection, as_floats, on_sphere

# Each is the factor of a cosine in an exponent: the larger, the more only the nearest recordings count.
_NEIGHBOUR_SHARPNESS, _CORRECTION_SHARPNESS = 20.0, 5.0
_LEAST_AGREEMENT = 0.3  # the share of a class mean's squared length that is never put down to chance
_PREFIX = "probe_"


@dataclass(frozen=True)
class Exemplars:
    """One point a recording, with its class and its group."""

    directions: NDArray[np.int8]
    labels: Ints
    groups: Ints
    classes: int

    @classmethod
    def of(cls, points: Floats, labels: Ints, groups: Ints, classes: int) -> Self:
        directions = np.round(points * LEVELS / np.abs(points).max(axis=1, keepdims=True))
        return cls(directions.astype(np.int8), labels, groups, classes)

    def subset(self, rows: Ints) -> Self:
        return replace(self, directions=self.directions[rows], labels=self.labels[rows], groups=self.groups[rows])

    @cached_property
    def points(self) -> Floats:
        return on_sphere(self.directions.astype(np.float32))

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.labels, minlength=self.classes)

    @cached_property
    def members(self) -> Floats:
        """(recordings, classes): a product with it averages over each class."""
        return np.asarray(np.eye(self.classes)[self.labels] / np.maximum(self.counts, 1), np.float32)

    @cached_property
    def means(self) -> tuple[Floats, Floats]:
        """Each class's mean point, and the squared length that it would have with many groups.

        That is the mean cosine between recordings of different groups. The plain length flatters a class of a few
        recordings or of one album, which would then be chosen too seldom.
        """
        means = self.members.T @ self.points
        squares = np.square(means).sum(axis=1)
        for label in np.flatnonzero(self.counts > 1):
            points, groups = self.points[self.labels == label], self.groups[self.labels == label]
            groups = np.unique(groups, return_inverse=True)[1] if len(set(groups)) > 1 else np.arange(len(points))
            sums = np.zeros((groups.max() + 1, points.shape[1]))
            np.add.at(sums, groups, points)
            pairs = len(points) ** 2 - np.square(np.bincount(groups)).sum()
            across = (np.square(sums.sum(axis=0)).sum() - np.square(sums).sum()) / pairs
            squares[label] = max(across, _LEAST_AGREEMENT * squares[label])
        return means, np.maximum(squares, 1e-6)

    def scores(self, points: Floats) -> Floats:
        """(3, points, classes): nearness to the class's mean, the cosine with it, and that with its nearest members.

        A class without recordings scores as low as the lowest.
        """
        means, squares = self.means
        products = points @ means.T
        nearest = np.exp(_NEIGHBOUR_SHARPNESS * (points @ self.points.T)) @ self.members
        with np.errstate(divide="ignore"):
            scores = np.stack([products - squares / 2, products / squares**0.5, np.log(nearest) / _NEIGHBOUR_SHARPNESS])
        scores[..., self.counts == 0] = scores[..., self.counts > 0].min(axis=-1, keepdims=True)
        return scores


@dataclass(frozen=True)
class Probe:
    """A projection, exemplars, the weights of their three scores, and an offset for each class.

    `corrections` has a number for each exemplar, which is added to its class's logit there and fades with distance.
    """

    projection: Projection
    exemplars: Exemplars
    blend: Floats
    offsets: Floats
    corrections: Floats

    def logits(self, points: Floats) -> Floats:
        """What the graph gives, from projected points."""
        corrected = np.flatnonzero(self.corrections)
        local = reach(points, self.exemplars.points[corrected]) @ self._votes(corrected)
        return np.asarray(np.tensordot(self.blend, self.exemplars.scores(points), 1) + self.offsets + local)

    def subset(self, rows: Ints) -> Self:
        return replace(self, exemplars=self.exemplars.subset(rows), corrections=self.corrections[rows])

    def joined(self, added: Exemplars) -> Self:
        """With more exemplars, which come last and have no corrections."""
        pairs = ((getattr(self.exemplars, name), getattr(added, name)) for name in ("directions", "labels", "groups"))
        directions, labels, groups = map(np.concatenate, pairs)
        exemplars = Exemplars(directions, labels, groups, added.classes)
        return replace(self, exemplars=exemplars, corrections=np.pad(self.corrections, (0, len(added.labels))))

    def _votes(self, rows: Ints) -> Floats:
        return np.asarray(np.eye(self.exemplars.classes)[self.exemplars.labels[rows]] * self.corrections[rows, None])

    def graph(self) -> bytes:
        """`features` -> `logits`."""
        graph = GraphBuilder()
        logits = self.add_to(graph, "features")
        return graph.build({"features": [len(self.projection.mean)]}, {"logits": (logits, self.exemplars.classes)})

    def add_to(self, graph: GraphBuilder, features: str) -> str:
        """The logits as nodes of a graph."""
        exemplars = self.exemplars
        add, (means, squares), (near, cosine, neighbours) = graph.add, exemplars.means, self.blend
        points = self.projection.add_to(graph, features)
        lengths = np.linalg.norm(exemplars.directions.astype(np.float32), axis=1)
        cosines = add("Div", add("MatMul", points, as_floats(graph, exemplars.directions.T)), lengths)
        nearest = add("Log", add("MatMul", add("Exp", add("Mul", cosines, [_NEIGHBOUR_SHARPNESS])), exemplars.members))
        linear = graph.dense(points, means.T * (near + cosine / squares**0.5), self.offsets - near * squares / 2)
        logits = add("Add", linear, add("Mul", nearest, [neighbours / _NEIGHBOUR_SHARPNESS]))
        if len(corrected := np.flatnonzero(self.corrections)):
            gaps = add("Sub", add("Gather", cosines, corrected, axis=1), [1.0])
            local = add("MatMul", add("Exp", add("Mul", gaps, [_CORRECTION_SHARPNESS])), self._votes(corrected))
            logits = add("Add", logits, local)
        return logits

    @property
    def parameters(self) -> int:
        """The non-zero numbers that were learned."""
        return int(np.count_nonzero(self.projection.axes) + np.count_nonzero(self.exemplars.directions))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """For the model file."""
        arrays = {part.name: getattr(self.projection, part.name) for part in fields(Projection)}
        arrays |= {name: getattr(self.exemplars, name) for name in ("directions", "labels", "groups")}
        arrays |= {"blend": self.blend, "offsets": self.offsets, "corrections": self.corrections}
        return {_PREFIX + name: values for name, values in arrays.items()}

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]]) -> Self | None:
        """The probe in a model file; None if it holds none."""
        own = {name.removeprefix(_PREFIX): values for name, values in arrays.items() if name.startswith(_PREFIX)}
        if not own:
            return None
        projection = Projection(*(own[part.name] for part in fields(Projection)))
        exemplars = Exemplars(own["directions"], own["labels"], own["groups"], len(own["offsets"]))
        return cls(projection, exemplars, own["blend"], own["offsets"], own["corrections"])


def reach(points: Floats, corrected: Floats) -> Floats:
    """The share of each corrected exemplar's correction that each point gets."""
    return np.asarray(np.exp(_CORRECTION_SHARPNESS * (points @ corrected.T - 1)))
