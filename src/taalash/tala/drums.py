"""The sounds of a pair of drums: read from a folder of strokes, or synthesised."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import signal

from taalash.audio import find_audio, read_audio
from taalash.core.arrays import Floats
from taalash.core.errors import DatasetError
from taalash.tala.bols import DAYAN_SOUNDS, SOUNDS
from taalash.tala.strokes import RATE

Kit = dict[str, list[Floats]]
"""Takes of each of the six sounds, at `RATE`, starting at the attack and peaking at 1."""

_FOLDER_NAMES = {
    "ge": ("ge", "ghe", "ga"),
    "ke": ("ke", "ka", "kat"),
    "na": ("na", "ta"),
    "tin": ("tin", "tas"),
    "tun": ("tun", "tu"),
    "te": ("te", "ti", "re", "tit", "tak"),
}
_LONGEST = int(1.6 * RATE)
_TIME = np.arange(_LONGEST, dtype=np.float32) / RATE


def read_kit(folder: Path) -> Kit:
    """Read one kit, laid out as `<folder>/<bol>/*.wav`. Bols of both hands are passed over."""
    # Strokes cut from a performance have the bayan ringing on beneath them.
    above_bayan = signal.butter(4, 170, "highpass", fs=RATE, output="sos")
    kit: Kit = defaultdict(list)
    for sound, names in _FOLDER_NAMES.items():
        for path in find_audio([folder / name for name in names if (folder / name).is_dir()]):
            take = read_audio(path, RATE)
            attack = int(np.argmax(np.abs(take) > 0.15 * np.abs(take).max()))
            take = take[max(0, attack - 16) :][:_LONGEST]
            kit[sound].append(_finish(signal.sosfilt(above_bayan, take) if sound in DAYAN_SOUNDS else take))
    if not kit:
        raise DatasetError("no strokes found; expected a folder a bol, such as na/ and ge/", folder)
    return dict(kit)


def synthesise_kit(rng: np.random.Generator, *, takes: int = 2) -> Kit:
    """A pair of drums of random tuning and build, made of decaying partials and bursts of noise."""
    treble, bass = 270 * 2 ** rng.uniform(-0.55, 0.75), 88 * 2 ** rng.uniform(-0.45, 0.5)
    ring, boom = rng.uniform(0.08, 0.45), rng.uniform(0.12, 0.7)
    # The loaded skin makes the upper modes harmonic and leaves the lowest a little sharp.
    harmonics = treble * np.array([rng.uniform(1.03, 1.14), 2, 3, 4, 5, 6, 7, 8])
    colour = np.exp(rng.normal(0, 0.5, 8))
    rings = ring * np.array([1, 1.3, 1, 0.7, 0.55, 0.35, 0.25, 0.2]) * np.exp(rng.normal(0, 0.25, 8))
    thump, brightness = rng.uniform(0.012, 0.05), rng.uniform(0.3, 1.5)

    def dayan(levels: list[float], lowest_rings: float, click: float) -> Floats:
        decays = np.array([lowest_rings, *rings[1:]])
        tone = _partials(harmonics, np.array(levels) * colour * np.exp(rng.normal(0, 0.2, 8)), decays)
        return _finish(tone + click * brightness * _burst(_LONGEST, 500, 6000, rng.uniform(0.003, 0.012), rng))

    def shut(lowest: float, highest: float, click: float) -> Floats:
        modes = np.geomspace(lowest, highest, 6) * np.exp(rng.normal(0, 0.12, 6))
        knock = _partials(modes, rng.random(6) / np.arange(1, 7), rng.uniform(0.006, 0.03, 6), RATE // 4)
        return _finish(knock + click * _burst(RATE // 4, 250, 6000, rng.uniform(0.004, 0.018), rng))

    def open_bayan() -> Floats:
        pitch = bass * (1 + rng.uniform(0.03, 0.35) * np.exp(-_TIME / rng.uniform(0.03, 0.15)))
        phase = (2 * np.pi / RATE * np.cumsum(pitch)).astype(np.float32)
        tone = np.sin(phase) * np.exp(-_TIME / boom)
        for ratio in (rng.uniform(1.8, 2.2), rng.uniform(2.6, 3.2), rng.uniform(3.6, 4.6)):
            tone += rng.uniform(0, 0.5) / ratio * np.sin(ratio * phase) * np.exp(-_TIME * ratio / boom)
        tone *= 1 - np.exp(-_TIME / rng.uniform(0.001, 0.008))
        return _finish(tone + rng.uniform(0.02, 0.4) * _burst(_LONGEST, 150, 3000, 0.008, rng))

    soft_lowest, sustain = rng.uniform(0.3, 2), rng.choice([thump, thump, 0.09])
    return {
        "ge": [open_bayan() for _ in range(takes)],
        "ke": [shut(bass * 1.5, 1200, rng.uniform(0.6, 3)) for _ in range(takes)],
        "na": [dayan([0.25, 0.5, 1, 0.6, 0.5, 0.25, 0.15, 0.08], thump / 2, 1.2) for _ in range(takes)],
        "tin": [dayan([soft_lowest, 1, 0.4, 0.2, 0.1, 0.05, 0.02, 0.01], sustain, 0.5) for _ in range(takes)],
        "tun": [dayan([3, 0.25, 0.15, 0.08, 0.04, 0.02, 0.01, 0], ring * 1.3, 0.5) for _ in range(takes)],
        "te": [shut(treble, 2000, rng.uniform(0.15, 1)) for _ in range(takes)],
    }


def assemble_kit(kits: list[Kit], rng: np.random.Generator) -> Kit:
    """New drums from recorded ones: each from any kit or synthetic, retuned, damped and levelled apart."""
    synthetic = synthesise_kit(rng)
    assembled: Kit = {}
    for sounds, octaves in ((SOUNDS[:2], (-0.45, 0.4)), (SOUNDS[2:], (-0.6, 0.7))):
        source = kits[rng.integers(len(kits))] if kits and rng.random() < 0.72 else synthetic
        tuning, damping = 2 ** rng.uniform(*octaves), rng.choice([0, 0, 2, 6]) * rng.random()
        for sound in sounds:
            pool = source.get(sound, synthetic[sound])
            takes = [pool[index] for index in rng.integers(len(pool), size=rng.integers(1, 4))]
            speed = 1.0 if pool is synthetic[sound] else tuning
            assembled[sound] = [_retune(take, speed, damping, rng, slides=sound == "ge") for take in takes]
    return assembled


def _retune(take: Floats, speed: float, damping: float, rng: np.random.Generator, *, slides: bool) -> Floats:
    speeds = np.full(_LONGEST, speed)
    if slides and rng.random() < 0.35:
        # The wrist presses into the skin and bends the note up.
        speeds *= 1 + rng.uniform(0.1, 0.7) * np.clip((_TIME - rng.uniform(0, 0.4)) / rng.uniform(0.05, 0.3), 0, 1)
    places = np.cumsum(speeds)
    places = places[places < len(take) - 1]
    return _finish(np.interp(places, np.arange(len(take)), take) * np.exp(-damping * _TIME[: len(places)]))


def _partials(hertz: Floats, levels: Floats, decays: Floats, length: int = _LONGEST) -> Floats:
    time = _TIME[:length]
    waves = np.sin((2 * np.pi * hertz[:, None]).astype(np.float32) * time)
    waves *= np.exp(np.maximum(-time / decays[:, None].astype(np.float32), -30))
    return np.asarray(levels.astype(np.float32) @ waves)


def _burst(length: int, lowest: float, highest: float, decay: float, rng: np.random.Generator) -> Floats:
    size = 2048
    hertz = np.fft.rfftfreq(size, 1 / RATE)
    shape = hertz / (hertz + lowest) / (1 + (hertz / (highest * rng.uniform(0.2, 1))) ** 2)
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(size)) * shape)
    burst = np.zeros(length, np.float32)
    burst[:size] = 0.5 * noise / noise.std() * np.exp(-_TIME[:size] / decay)
    return burst


def _finish(take: Floats) -> Floats:
    """Fade the end, so that a cut sample does not click, and bring the peak to 1."""
    faded = take.astype(np.float32)
    fade = len(faded) // 3
    faded[len(faded) - fade :] *= np.linspace(1, 0, fade, dtype=np.float32)
    faded /= np.abs(faded).max() + 1e-9
    return faded
