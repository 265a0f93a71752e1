"""Music made from nothing, so that taalash can be tried and tested without anyone's recordings."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from taalash.audio import write_audio
from taalash.core.arrays import Floats
from taalash.tala.render import render_theka

RATE = 22_050
THEKA_FILE = "tabla-jhaptaal.mp3"
_MINOR_SCALE = np.array([0, 2, 3, 5, 7, 8, 10])


def write_demo(folder: Path) -> list[Path]:
    """Write the demo's recordings into `folder`, leaving alone any file that is already there."""
    makers: dict[str, Callable[[], Floats]] = {
        "dance-loop.mp3": dance_loop,
        "keyboard-piece.mp3": keyboard_piece,
        THEKA_FILE: lambda: render_theka("jhaptaal", matras_per_minute=132, seconds=24, sample_rate=RATE).samples,
        "hiss.mp3": lambda: _finished(np.random.default_rng(0).standard_normal(8 * RATE)) / 8,
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, make in makers.items():
        if not (folder / name).exists():
            write_audio(folder / name, make(), RATE, bit_rate=96_000)
    return [folder / name for name in makers]


def dance_loop(seconds: float = 24, *, seed: int = 0) -> Floats:
    """A drum machine, a bass line and an arpeggio at `RATE` Hz. Each seed is another tune."""
    rng = np.random.default_rng(seed)
    step = 15 / rng.uniform(118, 134)
    root = int(rng.integers(33, 41))
    chords, arpeggio = rng.choice(7, 4), rng.choice([0, 2, 4, 7, 9], 16)
    time = np.arange(round(0.3 * RATE)) / RATE
    kick = np.sin(2 * np.pi * (48 * time + 3.5 * (1 - np.exp(-35 * time)))) * np.exp(-11 * time)
    hat = np.diff(rng.standard_normal(len(time) + 2), 2) * np.exp(-45 * time) * 0.06
    clap = rng.standard_normal(len(time)) * np.exp(-24 * time) * 0.22
    track = np.zeros(round(seconds * RATE))
    for count in range(int(seconds / step)):
        chord, start = chords[count // 16 % 4], count * step
        brightness = 1.4 + 0.5 * np.sin(count / 20)
        _place(track, start, 0.16 * _note(_pitch(root + 24, chord + arpeggio[count % 16]), 0.3, brightness, 12))
        _place(track, start, hat * (1.0 if count % 4 == 2 else 0.35))
        if count % 4 == 0:
            _place(track, start, kick + clap * (count % 8 == 4))
        elif count % 4 > 1:
            _place(track, start, 0.35 * _note(_pitch(root, chord), step, 1.2, 9))
    return _finished(track)


def keyboard_piece(seconds: float = 24, *, seed: int = 0) -> Floats:
    """Broken chords under a wandering tune, on a struck string, at `RATE` Hz. Each seed is another tune."""
    rng = np.random.default_rng(seed)
    step, root, degree = rng.uniform(0.2, 0.32), int(rng.integers(45, 53)), 9
    track = np.zeros(round(seconds * RATE))
    for count in range(int(seconds / step)):
        start = count * step + rng.uniform(0, 0.02)
        chord = (0, 3, 4, 0, 5, 3, 4, 4)[count // 8 % 8]
        _place(track, start, 0.5 * _note(_pitch(root, chord + (0, 4, 2, 4)[count % 4]), 1.6, 2.0, 2.5))
        if rng.random() < 0.6:
            degree = int(np.clip(degree + rng.integers(-2, 3), 7, 16))
            _place(track, start, rng.uniform(0.5, 1) * _note(_pitch(root + 12, degree), 1.6, 2.2, 2.5))
    return _finished(track)


def _pitch(root: int, degree: int) -> float:
    return float(440 * 2 ** ((root + 12 * (degree // 7) + _MINOR_SCALE[degree % 7] - 69) / 12))


def _note(hertz: float, seconds: float, dullness: float, decay: float) -> Floats:
    time = np.arange(round(seconds * RATE), dtype=np.float32) / RATE
    harmonics = np.arange(1, min(16, int(RATE / 2 / hertz)), dtype=np.float32)[:, None]
    partials = np.sin(2 * np.pi * hertz * harmonics * time) * np.exp(-decay * np.sqrt(harmonics) * time)
    fades = np.minimum(1, np.minimum(time / 0.003, time[::-1] / 0.02))
    return np.asarray((partials / harmonics**dullness).sum(axis=0) * fades)


def _place(track: Floats, start: float, sound: Floats) -> None:
    span = track[round(start * RATE) :][: len(sound)]
    span += sound[: len(span)]


def _finished(track: Floats) -> Floats:
    return np.asarray(0.8 * track / np.abs(track).max(), np.float32)
