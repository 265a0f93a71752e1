"""Rendered recordings to train the tala model on: any player, drum, room and accompaniment."""

import csv

import numpy as np
import soxr

from recipes import made_noises
from taalash.audio import read_audio, through_codec
from taalash.features.augment import coloured_noise
from taalash.tala.drums import assemble_kit, read_kit
from taalash.tala.melody import synthesise_melody
from taalash.tala.render import equalise, overlay, play, reverberate
from taalash.tala.strokes import RATE

# Clocks and knocks are left out: they sound too like a closed stroke to be taught as none.
NOISES = (made_noises.hiss, made_noises.wind, made_noises.motor, made_noises.applause, made_noises.alarm)


def lehras(data, *, for_training):
    """Every other lehra is kept out of training, to measure the model under melody."""
    return sorted((data / "accompaniment").glob("*.opus"))[0 if for_training else 1 :: 2]


def rows_of(manifest):
    with manifest.open(newline="") as file:
        return [{**row, "path": manifest.parent / row["path"]} for row in csv.DictReader(file)]


def hindustani(data, *, for_training):
    """The Hindustani excerpts, which are nearly all without drums. One raga's are kept out of training."""
    rows = [row for row in rows_of(data / "indian/labels.csv") if row["label"] == "hindustani"]
    return [row["path"] for row in rows if (row["group"] != "ragaveda-bhoopali") == for_training]


class Studio:
    """Holds the strokes and the backing tracks, and records performances with them."""

    def __init__(self, data, rng):
        self.kits = [read_kit(folder) for folder in sorted((data / "strokes").iterdir()) if folder.is_dir()]
        western = [row["path"] for row in rows_of(data / "gtzan/filtered.csv") if row["split"] == "train"]
        self.backing = {
            "lehra": [read_audio(path, RATE) for path in lehras(data, for_training=True)],
            "alap": [read_audio(path, RATE) for path in hindustani(data, for_training=True)],
            "western": [read_audio(path, RATE)[: 12 * RATE].copy() for path in western],
            "speech": [made_noises.speech(rng) for _ in range(40)],
            "noise": [make(rng).astype(np.float32) for make in NOISES * 12],
        }

    def record(self, performance, rng):
        """The sound of a performance. One without strokes gives the accompaniment alone."""
        drums = play(performance, assemble_kit(self.kits, rng), rng, wildness=1)
        if not performance.strokes:
            mix = self._accompany(performance, rng, western=0.6)
        elif rng.random() < 0.62:
            melody = self._accompany(performance, rng, western=0.08)
            mix = overlay(drums, melody, decibels=rng.triangular(-18, 4, 17))
        else:
            mix = drums
        if rng.random() < 0.65:
            mix = reverberate(mix, rng, decay=np.exp(rng.uniform(-1.7, 0.5)), wet_db=rng.uniform(-22, 1))
        if rng.random() < 0.6:
            mix = overlay(mix, coloured_noise(len(mix), rng), decibels=rng.uniform(-55, -14))
        mix = equalise(mix, rng)
        mix /= np.abs(mix).max() + 1e-9
        if rng.random() < 0.25:
            mix = 0.8 * np.tanh(mix * np.float32(rng.uniform(1, 4)))
        if rng.random() < 0.08:
            mix = through_codec(0.8 * mix, RATE, rng.choice(["mp3", "opus"]), int(rng.choice([16, 24, 32])) * 1000)
        return mix

    def _accompany(self, performance, rng, *, western):
        odds = {"lehra": 0.22, "alap": 0.42, "made": 0.2, "speech": 0.05, "western": western}
        odds["noise"] = 0 if performance.strokes else 0.12
        kinds = rng.choice(list(odds), rng.choice([1, 1, 2]), p=np.array([*odds.values()]) / sum(odds.values()))
        first, *others = (self._track(kind, performance, rng) for kind in kinds)
        return overlay(first, others[0], decibels=rng.uniform(-12, 0)) if others else first

    def _track(self, kind, performance, rng):
        length = round(performance.seconds * RATE)
        if kind == "made":
            pulse = performance.matra_times if rng.random() < 0.6 else None
            return synthesise_melody(performance.seconds, rng, pulse=pulse)
        track = self.backing[kind][rng.integers(len(self.backing[kind]))]
        speed = 2 ** rng.uniform(-0.4, 0.4)
        piece = np.resize(np.roll(track, rng.integers(len(track))), int(length * speed) + 64)
        return soxr.resample(piece, RATE * speed, RATE, "LQ")[:length]
