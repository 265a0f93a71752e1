"""Training windows: kept on disk, drawn evenly from the classes, and augmented."""

import math
from typing import IO

import numpy as np

from taalash.core.arrays import Floats, Ints
from taalash.training.protocol import Examples

_TONE_POINTS, _TONE_DEVIATION = 5, 0.15  # a random equaliser: points across the bands, and gain in log10 of power
_NARROWED_SHARE, _NARROWEST = 0.15, 0.75  # of the windows that lose their top bands, and of the bands that stay
_LONGEST_MASK = 1 / 8  # of the frames


class WindowStore:
    """Every window of every recording. The spectrograms lie in `scratch`, so a large set need not fit in memory."""

    def __init__(self, examples: Examples, scratch: IO[bytes]) -> None:
        features = []
        for path in examples.window_files:
            with np.load(path) as stored:
                scratch.write((mels := stored["mels"]).astype(np.float16).tobytes())
                features.append(stored["features"][:, : examples.features.shape[1]])  # none, if the recipe drops them
        scratch.flush()
        self.counts = np.array([len(rows) for rows in features])
        self.starts = np.cumsum(self.counts) - self.counts
        self.features: Floats = np.concatenate(features)
        self.mels = np.memmap(scratch, np.float16, "r", shape=(len(self.features), *mels.shape[1:]))
        self.labels = examples.labels

    def of(self, recording: int) -> tuple[Floats, Floats]:
        """A recording's spectrograms and features."""
        rows = self.starts[recording] + np.arange(self.counts[recording])
        return np.asarray(self.mels[rows], np.float32), self.features[rows]

    def draw(self, recordings: Ints, size: int, rng: np.random.Generator) -> tuple[Floats, Floats, Ints]:
        """Random windows with their features and labels, each class as likely as any other."""
        chances = 1 / np.bincount(self.labels[recordings])[self.labels[recordings]]
        owners = rng.choice(recordings, size, p=chances / chances.sum())
        first, second = (self.starts[owners] + rng.integers(self.counts[owners]) for _ in range(2))
        # Each is spliced from two windows of its recording, so that no two draws are alike.
        frames = self.mels.shape[1]
        cuts = rng.integers(frames, size=size)
        mels = [
            np.concatenate([self.mels[a, cut:], self.mels[b, :cut]])
            for a, b, cut in zip(first, second, cuts, strict=True)
        ]
        shares = (cuts / frames).astype(np.float32)[:, None]
        features = (1 - shares) * self.features[first] + shares * self.features[second]
        return np.array(mels, np.float32), features, self.labels[owners]


def augment(mels: Floats, rng: np.random.Generator) -> Floats:
    """Change each spectrogram's tone, now and then its pitch and bandwidth, and hide a stretch of it. In place."""
    frames, count = mels.shape[1:]
    bands, points = np.arange(count), np.linspace(0, count, _TONE_POINTS)
    for mel in mels:
        if shift := rng.choice([-1, 0, 0, 1]):
            mel[:] = mel[:, np.clip(bands + shift, 0, count - 1)]
        tone = np.interp(bands, points, rng.normal(0, _TONE_DEVIATION, _TONE_POINTS)).astype(np.float32)
        mel += tone * np.minimum(mel, 1)  # a gain adds to a logarithm, except near the floor
        if rng.random() < _NARROWED_SHARE:
            mel[:, rng.integers(round(_NARROWEST * count), count) :] = 0
        start = rng.integers(frames)
        mel[start : start + rng.integers(math.ceil(_LONGEST_MASK * frames))] = mel.mean(axis=0)
    return mels
