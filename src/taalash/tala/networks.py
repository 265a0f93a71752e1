"""The two networks of the tala model, which share one ONNX graph."""

import numpy as np

from taalash.core.arrays import Floats
from taalash.core.graphs import open_session
from taalash.tala.grids import FEATURES
from taalash.tala.strokes import BANDS

# A run must feed both inputs, so the one that is not wanted gets next to nothing.
_IDLE = {"spectra": np.zeros((1, 2, 3, BANDS), np.float32), "beats": np.zeros((1, 1, FEATURES), np.float32)}


class Networks:
    """Runs either network of a graph. It may be called from several threads at once."""

    def __init__(self, graph: bytes) -> None:
        self._session = open_session(graph)

    def hear(self, spectra: Floats) -> Floats:
        """Stroke traits for each frame of `strokes.spectra`."""
        return self._run("spectra", spectra, "traits")

    def count(self, beats: Floats) -> Floats:
        """Beliefs about each beat of `grids.describe_beats`."""
        return self._run("beats", beats, "beliefs")

    def _run(self, source: str, values: Floats, result: str) -> Floats:
        return np.asarray(self._session.run([result], {**_IDLE, source: values[None]})[0][0])
