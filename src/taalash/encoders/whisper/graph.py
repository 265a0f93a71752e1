"""The encoder of Whisper (Radford et al. 2022) as an ONNX graph that pools each layer's output over time.

ONNX Runtime's quantiser is not used: it cannot keep single neurons in floating point, which this network needs, and
it would hold several copies of the model in memory.
"""

import numpy as np

from taalash.core.arrays import Floats
from taalash.core.graphs import GraphBuilder

BANDS, CHANNELS, _HEADS = 80, 384, 6
# The fourth layer prepares for transcription. It costs a quarter of the time and told no genres further apart.
LAYERS = 3
_RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's fused operators
# Seven bits: with eight, processors without VNNI overflow their 16-bit sums and would give other answers.
_LARGEST_WEIGHT = 63
# A few neurons fire 20 times as strongly as the rest, which one 8-bit scale would round to nothing
# (Dettmers et al. 2022). They are those with the largest input weights, and stay in floating point.
_OUTLIER_NEURONS = 16


def build_graph(weights: dict[str, Floats], *, span_frames: int, quantised: bool = True) -> bytes:
    """`mel` (spans, span_frames, 80), taken as one sequence -> `embedding` (spans, 3 * 384).

    A row holds each layer's mean output over that span, less the mean of the position code that it still carries.
    """
    return _Network(weights, span_frames, quantised).build()


class _Network:
    def __init__(self, weights: dict[str, Floats], span_frames: int, quantised: bool) -> None:
        self.weights, self.span_frames, self.quantised = weights, span_frames, quantised
        self.graph = GraphBuilder()

    def layer(self, name: str) -> tuple[Floats, Floats]:
        """A layer's weights and bias. The attention's keys have no bias."""
        kernel = self.weights[f"{name}.weight"]
        return kernel, self.weights.get(f"{name}.bias", np.zeros(len(kernel), np.float32))

    def linear(self, source: str, kernel: Floats, bias: Floats) -> str:
        """`source @ kernel.T + bias`, in integers with a scale for each output."""
        if not self.quantised:
            return self.graph.dense(source, kernel.T, bias)
        scale = np.abs(kernel).max(axis=1) / _LARGEST_WEIGHT
        integers = np.round(kernel.T / scale).astype(np.int8)
        return self.graph.add("DynamicQuantizeMatMul", source, integers, scale, "", bias, domain=_RUNTIME)

    def gelu(self, source: str) -> str:
        return self.graph.add("Gelu", source, domain=_RUNTIME)

    def normalised(self, source: str, norm: str, readers: list[str]) -> tuple[str, list[tuple[Floats, Floats]]]:
        """Layer norm, and the layers that read it, rescaled to share each channel's range (Xiao et al. 2023)."""
        gain, shift = self.layer(norm)
        layers = [(kernel * gain, bias + kernel @ shift) for kernel, bias in map(self.layer, readers)]
        share = np.sqrt(np.median(np.abs(np.vstack([kernel for kernel, _ in layers])), axis=0))
        return self.graph.add("LayerNormalization", source, share), [(kernel / share, bias) for kernel, bias in layers]

    def span_means(self, source: str, width: int = CHANNELS) -> str:
        spans = self.graph.add("Reshape", source, [-1, self.span_frames // 2, width])
        return self.graph.add("ReduceMean", spans, axes=[1], keepdims=0)

    def attention(self, source: str, block: str) -> str:
        projections = [f"{block}.self_attn.{part}_proj" for part in "qkv"]
        normalised, layers = self.normalised(source, f"{block}.self_attn_layer_norm", projections)
        parts = (self.linear(normalised, *layer) for layer in layers)
        attended = self.graph.add("MultiHeadAttention", *parts, num_heads=_HEADS, domain=_RUNTIME)
        return self.graph.add("Add", source, self.linear(attended, *self.layer(f"{block}.self_attn.out_proj")))

    def feed_forward(self, source: str, block: str, *, pooled: bool) -> str:
        """The block's output, or if `pooled` only its span means, which spares the second product."""
        normalised, [(first, first_bias)] = self.normalised(source, f"{block}.final_layer_norm", [f"{block}.fc1"])
        second, second_bias = self.layer(f"{block}.fc2")
        strength = np.linalg.norm(self.layer(f"{block}.fc1")[0] * self.layer(f"{block}.final_layer_norm")[0], axis=1)
        outliers, rest = map(np.sort, np.split(np.argsort(-strength), [_OUTLIER_NEURONS]))
        strong = self.gelu(self.graph.dense(normalised, first[outliers].T, first_bias[outliers]))
        hidden = self.gelu(self.linear(normalised, first[rest], first_bias[rest]))
        if pooled:
            source, strong = self.span_means(source), self.span_means(strong, len(outliers))
            output = self.graph.dense(self.span_means(hidden, len(rest)), second[:, rest].T, second_bias)
        else:
            output = self.linear(hidden, second[:, rest], second_bias)
        add = self.graph.add
        return add("Add", add("Add", source, output), add("MatMul", strong, second[:, outliers].T))

    def build(self) -> bytes:
        add = self.graph.add
        maps = add("Transpose", add("Reshape", "mel", [1, -1, BANDS]), perm=[0, 2, 1])
        maps = self.gelu(add("Conv", maps, *self.layer("conv1"), pads=[1, 1]))
        maps = self.gelu(add("Conv", maps, *self.layer("conv2"), pads=[1, 1], strides=[2]))
        positions = add("Slice", self.weights["embed_positions.weight"], [0], add("Shape", maps, start=2), [0])
        state = add("Add", add("Transpose", maps, perm=[0, 2, 1]), positions)
        position_means, rows = self.span_means(positions), []
        for number in range(LAYERS):
            is_last = number == LAYERS - 1
            state = self.feed_forward(self.attention(state, f"layers.{number}"), f"layers.{number}", pooled=is_last)
            rows.append(add("Sub", state if is_last else self.span_means(state), position_means))
        embedding = add("Concat", *rows, axis=1)
        return self.graph.build({"mel": (self.span_frames, BANDS)}, {"embedding": (embedding, LAYERS * CHANNELS)})
