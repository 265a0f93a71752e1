"""MSD musicnn (Pons and Serra 2019) as an ONNX graph, without the filters that training killed.

A dead filter gives a constant. The constants are not dropped but folded into the biases of the layers
that read them, so the outputs are those of the whole network.
"""

from collections.abc import Callable

import numpy as np

from taalash.core.arrays import Bools, Floats
from taalash.core.graphs import GraphBuilder
from taalash.encoders.musicnn.front_end import FrontEnd
from taalash.encoders.musicnn.wheel import norm_name
from taalash.encoders.spectrogram import BANDS, FRAMES

_FRONT_END = ("conv2d", "conv2d_1", "conv2d_2", "conv2d_3", "conv2d_4")
_DEAD_NORM = 1e-5
_EPSILON = 1e-3


def build_graph(weights: dict[str, Floats]) -> bytes:
    """`mel` (1, 187, 96) -> `embedding`: max pools, mean pools, the dense layer, the 50 tag logits."""
    return _Network(weights).build()


class _Network:
    def __init__(self, weights: dict[str, Floats]) -> None:
        self.weights = {name: values.astype(np.float64) for name, values in weights.items()}
        self.graph = GraphBuilder()

    def norm(self, number: int) -> tuple[Floats, Floats]:
        """A batch-norm layer as scale and shift."""
        gamma, beta, mean, variance = (
            self.weights[f"{norm_name(number)}/{part}"] for part in ("gamma", "beta", "moving_mean", "moving_variance")
        )
        scale = gamma / np.sqrt(variance + _EPSILON)
        return scale, beta - mean * scale

    def survey(self, layer: str, norm: int) -> tuple[Bools, Floats]:
        """Which filters are alive, and what each dead one gives (zero for the living)."""
        kernel = self.weights[f"{layer}/kernel"]
        alive = np.linalg.norm(kernel.reshape(-1, kernel.shape[-1]), axis=0) > _DEAD_NORM
        scale, shift = self.norm(norm)
        return alive, np.where(alive, 0, self.weights[f"{layer}/bias"].clip(min=0) * scale + shift)

    def rectified(self, source: str, scale: Floats, shift: Floats) -> str:
        scaled = self.graph.add("Mul", self.graph.add("Relu", source), scale[:, None, None])
        return self.graph.add("Add", scaled, shift[:, None, None])

    def front_block(self, peaks: Callable[[Floats], str], layer: str, norm: int) -> str:
        """Convolve, then take the maximum over frequency: (1, living filters, 1, frames)."""
        alive, _ = self.survey(layer, norm)
        scale, shift = (values[alive] for values in self.norm(norm))
        # Pooling first leaves one value a frame to rectify. Under a negative scale the maximum comes from the
        # least input, so those filters are negated for the pool and negated back after it.
        sign = np.where(scale < 0, -1.0, 1.0)
        kernels = (self.weights[f"{layer}/kernel"][:, :, 0, alive] * sign).transpose(2, 0, 1)
        pooled = self.graph.add("Reshape", peaks(kernels), [1, len(kernels), 1, FRAMES])
        restored = self.graph.add("Mul", pooled, sign[:, None, None])
        biased = self.graph.add("Add", restored, self.weights[f"{layer}/bias"][alive, None, None])
        return self.rectified(biased, scale, shift)

    def mid_block(self, source: str, layer: str, norm: int, fed: Bools, constants: Floats) -> str:
        """Convolve over time. `source` holds the `fed` input channels; the others are `constants`."""
        kernel = self.weights[f"{layer}/kernel"][:, :, 0]
        maps = self.graph.add("Conv", source, kernel[:, fed].transpose(2, 1, 0)[:, :, None], pads=[0, 3, 0, 3])
        # Zero padding hides some of the constants near both ends, so this bias depends on the frame.
        inside = np.lib.stride_tricks.sliding_window_view(np.pad(np.ones(FRAMES), 3), 7)
        bias = inside @ np.einsum("tio,i->to", kernel, constants) + self.weights[f"{layer}/bias"]
        return self.rectified(self.graph.add("Add", maps, bias.T[:, None]), *self.norm(norm))

    def build(self) -> bytes:
        add = self.graph.add
        scale, shift = self.norm(0)
        image = add("Reshape", add("Add", add("Mul", "mel", scale), shift), [FRAMES, BANDS])
        peaks = FrontEnd(self.graph, image).peaks
        numbered = list(enumerate(_FRONT_END, start=1))
        front = add("Concat", *(self.front_block(peaks, layer, norm) for norm, layer in numbered), axis=1)
        surveys = [self.survey(layer, norm) for norm, layer in numbered]
        alive, constants = (np.concatenate(parts) for parts in zip(*surveys, strict=True))

        every, nothing = np.ones(64, bool), np.zeros(64)
        first = self.mid_block(front, "conv2d_5", 6, alive, constants)
        second = add("Add", self.mid_block(first, "conv2d_6", 7, every, nothing), first)
        third = add("Add", self.mid_block(second, "conv2d_7", 8, every, nothing), second)

        first_alive, first_constants = self.survey("conv2d_5", 6)
        living_first = add("Gather", first, np.flatnonzero(first_alive), axis=1)
        maps = add("Concat", front, living_first, second, third, axis=1)
        pools = add(
            "Concat",
            *(add(pool, maps, axes=[2, 3], keepdims=0) for pool in ("ReduceMax", "ReduceMean")),
            axis=1,
        )
        alive = np.concatenate([alive, first_alive, every, every])
        constants = np.concatenate([constants, first_constants, nothing, nothing])
        hidden = self.dense_layer(pools, alive, constants)
        tags = self.graph.dense(hidden, self.weights["dense_1/kernel"], self.weights["dense_1/bias"])
        embedding = add("Concat", pools, hidden, tags, axis=1)
        width = 2 * int(alive.sum()) + sum(self.weights["dense_1/kernel"].shape)
        return self.graph.build({"mel": (FRAMES, BANDS)}, {"embedding": (embedding, width)})

    def dense_layer(self, pools: str, alive: Bools, constants: Floats) -> str:
        # The checkpoint interleaves each channel's maximum and mean; `pools` has all maxima, then all means.
        scale, shift = self.norm(9)
        kernel = self.weights["dense/kernel"]
        rows = np.concatenate([2 * np.flatnonzero(alive), 2 * np.flatnonzero(alive) + 1])
        bias = (np.repeat(constants, 2) * scale + shift) @ kernel + self.weights["dense/bias"]
        hidden = self.graph.add("Relu", self.graph.dense(pools, (kernel * scale[:, None])[rows], bias))
        scale, shift = self.norm(10)
        return self.graph.add("Add", self.graph.add("Mul", hidden, scale), shift)
