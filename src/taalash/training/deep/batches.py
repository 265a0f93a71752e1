"""Training windows: kept on disk, drawn evenly from the classes, and augmented."""

from typing import IO

import numpy as np

from taalash.core.arrays import Floats, Ints
from taalash.encoders.musicnn import BANDS, FRAMES
from taalash.training.protocol import Examples


class WindowStore:
    """Every window of every recording. The spectrograms lie in `scratch`, so a large set need not fit in memory."""

    def __init__(self, examples: Examples, scratch: IO[bytes]) -> None:
        features = []
        for path in examples.window_files:
            with np.load(path) as stored:
                scratch.write(stored["mels"].astype(np.float16).tobytes())
                features.append(stored["features"])
        scratch.flush()
        self.counts = np.array([len(rows) for rows in features])
        self.starts = np.cumsum(self.counts) - self.counts
        self.features: Floats = np.concatenate(features)
        self.mels = np.memmap(scratch, np.float16, "r", shape=(len(self.features), FRAMES, BANDS))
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
        cuts = rng.integers(FRAMES, size=size)
        mels = [
            np.concatenate([self.mels[a, cut:], self.mels[b, :cut]])
            for a, b, cut in zip(first, second, cuts, strict=True)
        ]
        shares = (cuts / FRAMES).astype(np.float32)[:, None]
        features = (1 - shares) * self.features[first] + shares * self.features[second]
        return np.array(mels, np.float32), features, self.labels[owners]


def augment(mels: Floats, rng: np.random.Generator) -> Floats:
    """Change each spectrogram's tone, now and then its pitch and bandwidth, and hide a stretch of it. In place."""
    bands = np.arange(BANDS)
    for mel in mels:
        if shift := rng.choice([-1, 0, 0, 1]):
            mel[:] = mel[:, np.clip(bands + shift, 0, BANDS - 1)]
        tone = np.interp(bands, np.linspace(0, BANDS, 5), rng.normal(0, 0.15, 5)).astype(np.float32)
        mel += tone * np.minimum(mel, 1)  # a gain adds to a logarithm, except near the floor
        if rng.random() < 0.15:
            mel[:, rng.integers(72, BANDS) :] = 0
        start = rng.integers(FRAMES)
        mel[start : start + rng.integers(24)] = mel.mean(axis=0)
    return mels
