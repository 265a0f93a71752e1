"""Rendered recordings to train the tala model on: any player, drum, room and accompaniment."""

import csv
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import soxr
from scipy import ndimage, signal

from taalash.audio import read_audio, through_codec
from taalash.tala.drums import assemble_kit, read_kit
from taalash.tala.melody import synthesise_melody
from taalash.tala.render import equalise, overlay, play, reverberate
from taalash.tala.strokes import RATE

WORDS = (
    "today the weather brings a packed train back to town but nobody thought about tickets until dinner "
    "good people keep talking during the concert because music takes time ek do teen chaar dhanyavaad"
)


def lehras(data, *, for_training):
    """Every other lehra is kept out of training, to measure the model under melody."""
    return sorted((data / "accompaniment").glob("*.opus"))[0 if for_training else 1 :: 2]


def rows_of(manifest):
    with manifest.open(newline="") as file:
        return [{**row, "path": manifest.parent / row["path"]} for row in csv.DictReader(file)]


def western_for_training(data):
    return [row["path"] for row in rows_of(data / "gtzan/filtered.csv") if row["split"] == "train"]


def speak(rng):
    voice = f"{rng.choice(['en', 'hi', 'de', 'es'])}+{rng.choice(['m1', 'm3', 'm7', 'f1', 'f2', 'f4'])}"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "speech.wav")
        options = ["-v", voice, "-s", str(rng.integers(110, 220)), "-p", str(rng.integers(20, 80))]
        subprocess.run(["espeak-ng", *options, "-w", path, " ".join(rng.choice(WORDS.split(), 45))], check=True)
        return read_audio(path, RATE)


def sustained_part(samples):
    """What is left of a concert when attacks and the bayan's register are taken out: voice and drone."""
    stft = signal.ShortTimeFFT.from_window("hann", RATE, 1024, 768)
    spectrum = stft.stft(samples)
    size = np.abs(spectrum).astype(np.float32)
    along, across = ndimage.median_filter(size, (1, 17)), ndimage.median_filter(size, (13, 1))
    kept = np.minimum(1, 1.2 * along / (size + 1e-9)) * along**4 / (along**4 + (2 * across) ** 4 + 1e-20)
    kept *= np.clip((stft.f[:, None] - 130) / 50, 0, 1)
    return stft.istft(spectrum * kept, k1=len(samples)).astype(np.float32)


class Studio:
    """Holds the strokes and the backing tracks, and records performances with them."""

    def __init__(self, data, rng):
        self.kits = [read_kit(folder) for folder in sorted((data / "strokes").iterdir()) if folder.is_dir()]
        hindustani = [row["path"] for row in rows_of(data / "indian/labels.csv") if row["label"] == "hindustani"]
        self.backing = {
            "lehra": [read_audio(path, RATE) for path in lehras(data, for_training=True)],
            "voice": [sustained_part(read_audio(path, RATE)[: 12 * RATE]) for path in hindustani],
            "western": [read_audio(path, RATE)[: 15 * RATE].copy() for path in western_for_training(data)[::2]],
            "speech": [speak(rng) for _ in range(24)],
        }

    def record(self, performance, rng):
        """The sound of a performance. One without strokes gives the accompaniment alone."""
        drums = play(performance, assemble_kit(self.kits, rng), rng, wildness=1)
        if not performance.strokes:
            mix = self._accompany(performance, rng, western=0.4)
        elif rng.random() < 0.62:
            melody = self._accompany(performance, rng, western=0.08)
            mix = overlay(drums, melody, decibels=rng.triangular(-18, 2, 13))
        else:
            mix = drums
        if rng.random() < 0.65:
            mix = reverberate(mix, rng, decay=np.exp(rng.uniform(-1.7, 0.5)), wet_db=rng.uniform(-22, 1))
        if rng.random() < 0.6:
            mix = overlay(mix, noise(len(mix), rng), decibels=rng.uniform(-55, -14))
        mix = equalise(mix, rng)
        mix /= np.abs(mix).max() + 1e-9
        if rng.random() < 0.25:
            mix = 0.8 * np.tanh(mix * np.float32(rng.uniform(1, 4)))
        if rng.random() < 0.08:
            mix = through_codec(0.8 * mix, RATE, rng.choice(["mp3", "opus"]), int(rng.choice([16, 24, 32])) * 1000)
        return mix

    def _accompany(self, performance, rng, *, western):
        odds = {"lehra": 0.28, "voice": 0.26, "made": 0.3, "speech": 0.05, "western": western}
        odds["noise"] = 0 if performance.strokes else 0.06
        kinds = rng.choice(list(odds), rng.choice([1, 1, 2]), p=np.array([*odds.values()]) / sum(odds.values()))
        first, *others = (self._track(kind, performance, rng) for kind in kinds)
        return overlay(first, others[0], decibels=rng.uniform(-12, 0)) if others else first

    def _track(self, kind, performance, rng):
        length = round(performance.seconds * RATE)
        if kind == "noise":
            return noise(length, rng)
        if kind == "made":
            pulse = performance.matra_times if rng.random() < 0.6 else None
            return synthesise_melody(performance.seconds, rng, pulse=pulse)
        track = self.backing[kind][rng.integers(len(self.backing[kind]))]
        speed = 2 ** rng.uniform(-0.4, 0.4)
        piece = np.resize(np.roll(track, rng.integers(len(track))), int(length * speed) + 64)
        return soxr.resample(piece, RATE * speed, RATE, "LQ")[:length]


def noise(length, rng):
    """White to brown noise."""
    return signal.lfilter([1], [1, -rng.choice([0, 0.7, 0.95, 0.99])], rng.standard_normal(length)).astype("f4")
