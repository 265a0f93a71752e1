"""The music gate: a small network that tells music from other sound, one window at a time."""

from functools import cache
from pathlib import Path

import numpy as np

from taalash.core.arrays import Floats

# Model cards name the gate, so new weights need a new name.
GATE_NAME = "music-gate-1"
GATE_PATH = Path(__file__).with_name(f"{GATE_NAME}.npz")
SURE = 0.9


@cache
def _layers() -> dict[str, Floats]:
    with np.load(GATE_PATH) as stored:
        return {name: stored[name].astype(np.float32) for name in stored.files}


def music_probability(embeddings: Floats, layers: dict[str, Floats] | None = None) -> Floats:
    """musicnn embeddings (n, 674) -> the probability that each window holds music, (n,)."""
    layers = layers or _layers()
    hidden = np.maximum(embeddings @ layers["hidden_weights"] + layers["hidden_bias"], 0)
    logits = hidden @ layers["output_weights"] + layers["output_bias"]
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def holds_music(probabilities: Floats) -> bool:
    """Whether a recording is music, given its audible windows: most are, or a fair part surely is."""
    sure = int((probabilities > SURE).sum())
    return bool(len(probabilities)) and bool(probabilities.mean() > 0.5 or sure >= max(3, 0.06 * len(probabilities)))
