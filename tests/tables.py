"""Made feature tables."""

import numpy as np


def write_table(path, features, labels, **more):
    header = [*(f"f{number}" for number in range(features.shape[1])), "label", *more]
    rows = ([*row, *rest] for row, *rest in zip(features, labels, *more.values(), strict=True))
    path.write_text("".join(",".join(map(str, line)) + "\n" for line in (header, *rows)), encoding="utf-8")
    return path


def blobs(counts, *, width=12, gap=3.0, seed=0):
    """Classes `c0`, `c1`, ... of unit spread, each `gap` along an axis of its own."""
    classes = np.repeat(np.arange(len(counts)), counts)
    features = np.random.default_rng(seed).normal(size=(len(classes), width)) + gap * np.eye(width)[classes]
    return features, [f"c{number}" for number in classes]
