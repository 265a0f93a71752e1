"""Classical descriptors, computed as the public feature tables were: librosa's defaults at 22,050 Hz."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from taalash.core.arrays import Floats
from taalash.encoders.listening import Window

RATE = 22_050
_MEANS = ("spec_centroid_mean", "spec_rolloff_mean", "zcr_mean", "rms_mean")
COLUMNS = (
    *_MEANS,
    "tempo",
    *(f"mfcc{number}_{moment}" for number in range(1, 21) for moment in ("mean", "std")),
    *(f"chroma{number}_{moment}" for number in range(1, 13) for moment in ("mean", "std")),
)
# These two tell how loud the file is, not what is in it.
LOUDNESS_COLUMNS = ("rms_mean", "mfcc1_mean")
LEVEL_FREE_COLUMNS = tuple(name for name in COLUMNS if name not in LOUDNESS_COLUMNS)


def describe(samples: Floats, *, trim: bool = True) -> dict[str, float]:
    """Every column of `COLUMNS` for mono samples at 22,050 Hz, after trimming the ends at 60 dB."""
    import librosa

    feature: Any = librosa.feature
    if trim:
        samples = librosa.effects.trim(samples, top_db=60)[0]
    samples = np.pad(samples, (0, max(0, 2048 - len(samples))))
    magnitude = np.abs(librosa.stft(samples))
    decibels = librosa.power_to_db(feature.melspectrogram(S=magnitude**2, sr=RATE))
    onsets = librosa.onset.onset_strength(S=decibels, sr=RATE, aggregate=np.median)
    framewise = (
        feature.spectral_centroid(S=magnitude, sr=RATE),
        feature.spectral_rolloff(S=magnitude, sr=RATE),
        feature.zero_crossing_rate(samples),
        feature.rms(y=samples),
    )
    coefficients = np.concatenate([feature.mfcc(S=decibels), feature.chroma_stft(S=magnitude**2, sr=RATE)])
    values = [
        *(frames.mean() for frames in framewise),
        feature.tempo(onset_envelope=onsets, sr=RATE)[0],  # what `beat_track` reports, without placing beats
        *np.column_stack([coefficients.mean(axis=1), coefficients.std(axis=1)]).ravel(),
    ]
    return dict(zip(COLUMNS, map(float, values), strict=True))


def encode(windows: Sequence[Window]) -> Floats:
    """The level-free descriptors of the windows joined end to end, repeated for each: (n, 67)."""
    samples = np.concatenate([window.samples for window in sorted(windows, key=lambda window: window.start)])
    # librosa's floors are absolute, so a very quiet file would otherwise give other values.
    values = describe(samples * (0.9 / np.abs(samples).max()))
    return np.tile(np.array([values[name] for name in LEVEL_FREE_COLUMNS], np.float32), (len(windows), 1))
