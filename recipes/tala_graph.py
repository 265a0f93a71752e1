"""Both networks as one ONNX graph."""

import io
import warnings

import torch

from taalash.core.graphs import OPSET
from taalash.tala.grids import FEATURES, STATES
from taalash.tala.strokes import BANDS


class _Pair(torch.nn.Module):
    def __init__(self, strokes, cycles):
        super().__init__()
        self.strokes, self.cycles = strokes, cycles

    def forward(self, spectra, beats):
        logits = self.cycles(beats)
        beliefs = torch.cat([logits[..., :STATES].softmax(-1), logits[..., STATES:].softmax(-1)], -1)
        return self.strokes(spectra).sigmoid(), beliefs


def export_graph(strokes, cycles):
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            _Pair(strokes, cycles).eval(),
            (torch.zeros(1, 2, 100, BANDS), torch.zeros(1, 40, FEATURES)),
            graph,
            input_names=["spectra", "beats"],
            output_names=["traits", "beliefs"],
            dynamic_axes={
                "spectra": {2: "frame"},
                "traits": {1: "frame"},
                "beats": {1: "beat"},
                "beliefs": {1: "beat"},
            },
            opset_version=OPSET,
            dynamo=False,  # the newer exporter needs onnxscript
        )
    return graph.getvalue()
