"""A network of one ReLU layer in NumPy: its loss, its first and second derivatives, and its export."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from taalash.arrays import Bools, Floats, Ints
from taalash.graphs import GraphBuilder
from taalash.metrics import softmax

_CACHE_FLOATS = 150_000  # a population is scored in parts that stay in the processor's cache


class Rows(NamedTuple):
    """Standardised inputs, their labels, and weights that average 1."""

    inputs: Floats
    labels: Ints
    weights: Floats


class Layers(NamedTuple):
    """Views of a flat vector, or of a stack of them."""

    hidden: Floats  # (units, inputs)
    hidden_bias: Floats
    output: Floats  # (classes, units)
    output_bias: Floats


@dataclass(frozen=True)
class Shape:
    """How a flat vector of parameters is laid out."""

    inputs: int
    units: int
    classes: int

    @property
    def size(self) -> int:
        return (self.inputs + 1) * self.units + (self.units + 1) * self.classes

    def layers(self, flat: Floats) -> Layers:
        first = self.inputs * self.units
        second, lead = first + self.units, flat.shape[:-1]
        return Layers(
            flat[..., :first].reshape(*lead, self.units, self.inputs),
            flat[..., first:second],
            flat[..., second : -self.classes].reshape(*lead, self.classes, self.units),
            flat[..., -self.classes :],
        )

    def filled(self, hidden: float, output: float, bias: float) -> Floats:
        """A vector with one value for each layer's weights and one for all biases."""
        flat = np.full(self.size, bias, np.float32)
        layers = self.layers(flat)
        layers.hidden[:], layers.output[:] = hidden, output
        return flat

    def population_losses(self, population: Floats, rows: Rows) -> Floats:
        """The weighted cross-entropy of each of (n, size) networks."""
        count = len(rows.labels)
        inputs = np.ascontiguousarray(rows.inputs.T)
        answers = rows.labels * count + np.arange(count)
        part = max(1, _CACHE_FLOATS // (count * (self.units + self.classes)), self.inputs // 64)
        losses = []
        for start in range(0, len(population), part):
            layers = self.layers(population[start : start + part])
            hidden = (layers.hidden.reshape(-1, self.inputs) @ inputs).reshape(-1, self.units, count)
            hidden += layers.hidden_bias[..., None]
            logits = layers.output @ np.maximum(hidden, 0, out=hidden)
            logits += layers.output_bias[..., None]
            logits -= logits.max(axis=1, keepdims=True)
            right = logits.reshape(len(logits), -1).take(answers, axis=1)
            losses.append((np.log(np.exp(logits, out=logits).sum(axis=1)) - right) @ rows.weights / count)
        return np.concatenate(losses)


@dataclass(frozen=True)
class Network:
    """Parameters, and which of them have not been pruned."""

    shape: Shape
    values: Floats
    kept: Bools

    @classmethod
    def whole(cls, shape: Shape, values: Floats) -> Self:
        return cls(shape, values.copy(), np.ones(shape.size, bool))

    @property
    def layers(self) -> Layers:
        return self.shape.layers(self.values)

    @property
    def parameters(self) -> int:
        return int(np.count_nonzero(self.values))

    def activations(self, inputs: Floats) -> Floats:
        layers = self.layers
        return np.maximum(inputs @ layers.hidden.T + layers.hidden_bias, 0)

    def logits(self, inputs: Floats) -> Floats:
        layers = self.layers
        return self.activations(inputs) @ layers.output.T + layers.output_bias

    def gradient(self, rows: Rows, survivors: Floats | float = 1.0) -> tuple[Floats, Floats]:
        """The gradient of the mean weighted cross-entropy, and the probabilities. `survivors` is dropout's mask."""
        layers, gradient = self.layers, np.empty_like(self.values)
        hidden = self.activations(rows.inputs) * survivors
        probabilities = softmax(hidden @ layers.output.T + layers.output_bias)
        at_logits = probabilities.copy()
        at_logits[np.arange(len(rows.labels)), rows.labels] -= 1
        at_logits *= rows.weights[:, None] / len(rows.labels)
        at_hidden = at_logits @ layers.output * (hidden > 0) * survivors
        into = self.shape.layers(gradient)
        into.hidden[:], into.hidden_bias[:] = at_hidden.T @ rows.inputs, at_hidden.sum(axis=0)
        into.output[:], into.output_bias[:] = at_logits.T @ hidden, at_logits.sum(axis=0)
        return gradient, probabilities

    def hessian_diagonal(self, rows: Rows) -> Floats:
        """The second derivative of the mean weighted cross-entropy by each parameter.

        This is the Gauss-Newton form. The logits are piecewise linear in any one parameter, so the term that it
        drops is zero and it is exact, except on a ReLU's corner.
        """
        layers, diagonal = self.layers, np.empty_like(self.values)
        hidden, probabilities = self.activations(rows.inputs), softmax(self.logits(rows.inputs))
        share = rows.weights[:, None] / len(rows.labels)
        at_logits = share * probabilities * (1 - probabilities)
        at_hidden = share * (hidden > 0) * (probabilities @ layers.output**2 - (probabilities @ layers.output) ** 2)
        into = self.shape.layers(diagonal)
        into.hidden[:], into.hidden_bias[:] = at_hidden.T @ rows.inputs**2, at_hidden.sum(axis=0)
        into.output[:], into.output_bias[:] = at_logits.T @ hidden**2, at_logits.sum(axis=0)
        return diagonal

    def export(self, columns: Ints, mean: Floats, scale: Floats, width: int) -> bytes:
        """The graph from `width` raw features, of which the network standardised `columns`."""
        layers, graph = self.layers, GraphBuilder()
        used = np.flatnonzero(layers.hidden.any(axis=0)) if layers.hidden.any() else np.arange(1)
        centred = graph.add("Sub", graph.add("Gather", "features", columns[used], axis=1), mean[used])
        hidden = graph.add("Relu", graph.dense(centred, (layers.hidden / scale).T[used], layers.hidden_bias))
        logits = graph.dense(hidden, layers.output.T, layers.output_bias)
        return graph.build({"features": [width]}, {"logits": (logits, self.shape.classes)})
