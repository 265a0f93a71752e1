"""Training the small network with Adam, L2 and dropout. Pruned weights stay zero."""

import math
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from taalash.training.calibrate import held_out_loss
from taalash.training.donn.network import Network, Rows

Curve: TypeAlias = dict[str, list[float]]
_BETAS = (0.9, 0.999)


def train(
    network: Network,
    rows: Rows,
    valid: Rows | None,
    settings: Mapping[str, Any],
    epochs: int,
    rng: np.random.Generator,
) -> tuple[Network, Curve]:
    """The network after `epochs`, and its curve, which has validation figures if `valid` is given."""
    network = replace(network, values=network.values.copy())
    values, kept = network.values, network.kept.astype(np.float32)
    decay = network.shape.filled(settings["l2"], settings["l2"], 0)
    first, second = np.zeros_like(values), np.zeros_like(values)
    batch, count, survival = settings["batch"], len(rows.labels), 1 - settings["dropout"]
    steps = max(settings["least_steps"], math.ceil(count / batch))
    curve: Curve = {}
    for epoch in range(epochs):
        began = time.perf_counter()
        order = np.resize(rng.permutation(count), (steps, batch))
        inputs, labels, weights = rows.inputs[order], rows.labels[order], rows.weights[order]
        if settings["input_noise"]:
            inputs += (rng.random(inputs.shape, np.float32) - 0.5) * (settings["input_noise"] * 12**0.5)
        survivors = (rng.random((steps, batch, network.shape.units)) < survival) / np.float32(survival)
        outputs = []
        for step in range(steps):
            gradient, probabilities = network.gradient(Rows(inputs[step], labels[step], weights[step]), survivors[step])
            gradient = (gradient + decay * values) * kept
            first += (1 - _BETAS[0]) * (gradient - first)
            second += (1 - _BETAS[1]) * (gradient * gradient - second)
            done = epoch * steps + step + 1
            rate = settings["learning_rate"] * math.sqrt(1 - _BETAS[1] ** done) / (1 - _BETAS[0] ** done)
            if settings["anneal"]:
                rate *= 1 - (done - 1) / (epochs * steps)
            values -= rate * first / (np.sqrt(second) + 1e-8)
            outputs.append(probabilities)
        # L2 shrinks an idle weight without end, and denormal numbers are a hundred times slower.
        for array, floor in ((values, 1e-12), (first, 1e-18), (second, 1e-30)):
            array[np.abs(array) < floor] = 0
        figures = {"seconds": time.perf_counter() - began}
        scores, truth = np.concatenate(outputs), labels.ravel()
        figures["loss"] = -np.log(scores[np.arange(len(truth)), truth] + 1e-12).mean()
        figures["accuracy"] = (scores.argmax(axis=1) == truth).mean()
        if valid is not None:
            logits = network.logits(valid.inputs)
            figures["valid_loss"] = held_out_loss(logits, valid.labels)
            figures["valid_accuracy"] = (logits.argmax(axis=1) == valid.labels).mean()
        for name, figure in figures.items():
            curve.setdefault(name, []).append(round(float(figure), 5))
    return network, curve
