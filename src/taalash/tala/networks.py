"""The model's small dense networks. They run in NumPy: a call takes less time than ONNX Runtime needs to start one."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from taalash.core.arrays import Floats


@dataclass(frozen=True)
class Dense:
    """Layers with ReLU between them. Each holds its weights, (inputs, outputs), and then its bias as one more row."""

    layers: tuple[Floats, ...]

    def __call__(self, inputs: Floats) -> Floats:
        """(..., inputs) to (..., outputs)."""
        values = inputs.reshape(-1, inputs.shape[-1])
        for number, layer in enumerate(self.layers):
            values = (np.maximum(values, 0) if number else values) @ layer[:-1]
            values += layer[-1]
        return values.reshape(*inputs.shape[:-1], -1)


def dense_networks(arrays: Mapping[str, Floats]) -> dict[str, Dense]:
    """The networks whose layers are stored as `name.0`, `name.1` and so on."""
    layers: dict[str, list[Floats]] = {}
    for key in sorted(arrays):
        layers.setdefault(key.rpartition(".")[0], []).append(arrays[key])
    return {name: Dense(tuple(weights)) for name, weights in layers.items()}
