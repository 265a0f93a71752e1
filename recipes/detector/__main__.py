"""Train a music detector the way `music-gate-1` was trained.

    python -m recipes.detector NAME [--data ../shared/data]

Stored models name their detector, so its weights are never replaced: this writes new ones under NAME. It needs a
Debian system with espeak-ng and, for the sound packages, `apt-get download`.
"""

import argparse
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from recipes.detector.corpus import Item, embedded, items
from taalash.core.arrays import Floats
from taalash.encoders.detector import Detector


def fit_detector(embedded: Sequence[tuple[Item, list[Floats]]], *, members: int = 3) -> dict[str, Floats]:
    """A few small networks, laid side by side as one that averages their logits."""
    rng = np.random.default_rng(0)
    blocks, is_music, weights = [], [], []
    for item, versions in embedded:
        is_western = item.source.startswith(("gtzan", "western")) and not item.source.endswith("fragment")
        for spans in versions:
            blocks.append(spans[rng.permutation(len(spans))[:5]])
            is_music += [item.is_music] * len(blocks[-1])
            weights += [1.0 if is_western else 1.5] * len(blocks[-1])
    features = np.concatenate(blocks)
    mean, scale = features.mean(axis=0), features.std(axis=0) + 0.01
    features = (features - mean) / scale
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # few epochs, on purpose
        networks = [
            MLPClassifier((64,), alpha=0.05, batch_size=256, max_iter=8, random_state=seed).fit(
                features, is_music, sample_weight=np.array(weights, np.float32)
            )
            for seed in range(members)
        ]
    hidden = np.hstack([network.coefs_[0] for network in networks]) / scale[:, None]
    return {
        "hidden_weights": hidden,
        "hidden_bias": np.hstack([network.intercepts_[0] for network in networks]) - mean @ hidden,
        "output_weights": np.hstack([network.coefs_[1][:, 0] for network in networks]) / members,
        "output_bias": np.mean([network.intercepts_[1][0] for network in networks]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    options = parser.parse_args()
    if (path := Detector(options.name).path).exists():
        parser.error(f"{options.name} exists, and models may name it")
    layers = fit_detector(embedded(items(options.data)))
    np.savez_compressed(path, **{name: np.float32(values) for name, values in layers.items()})


if __name__ == "__main__":
    main()
