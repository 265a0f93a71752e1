"""Made sounds of the home and the street, which teach the detector what is not music."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy import signal

from taalash.audio import read_audio
from taalash.audio.effects import coloured_noise, in_room
from taalash.core.arrays import Floats

RATE = 16_000
LENGTH = 6 * RATE
TIME = np.arange(LENGTH) / RATE
Rng = np.random.Generator


def wander(rng: Rng, per_second: float) -> Floats:
    """A smooth random curve of about unit deviation."""
    knots = max(2, round(6 * per_second))
    return np.interp(TIME, np.linspace(0, 6, knots), rng.standard_normal(knots))


def resonant(sound: Floats, rng: Rng, low: float, high: float, sharpness: float) -> Floats:
    hertz = np.exp(rng.uniform(np.log(low), np.log(high)))
    return signal.lfilter(*signal.iirpeak(hertz, sharpness, fs=RATE), sound)


def hiss(rng: Rng) -> Floats:
    return coloured_noise(LENGTH, rng, rng.uniform(-0.5, 2.5))


def wind(rng: Rng) -> Floats:
    gusts = np.exp(wander(rng, rng.uniform(0.3, 4)) * rng.uniform(0.2, 1))
    return resonant(hiss(rng), rng, 100, 3000, rng.uniform(0.5, 8)) * gusts


def motor(rng: Rng) -> Floats:
    hertz = np.exp(rng.uniform(np.log(20), np.log(500)) + wander(rng, 1) * rng.choice([0, 0.005, 0.03, 0.2]))
    phase = 2 * np.pi * np.cumsum(hertz) / RATE
    orders = [k for k in range(1, 40) if k * hertz.max() < RATE / 2]
    slope = rng.uniform(0.2, 1.5)
    hum = sum(np.sin(k * phase + rng.uniform(0, 6)) * rng.lognormal() / k**slope for k in orders)
    throb = 1 + rng.random() * np.sin(2 * np.pi * rng.uniform(0.5, 25) * TIME) * (rng.random() < 0.5)
    return (hum / hum.std() + hiss(rng) * 10 ** rng.uniform(-1.5, 0.6)) * throb


def strike(rng: Rng, low: float, high: float, seconds: float) -> Floats:
    burst = rng.standard_normal(round(seconds * RATE) * 6) * np.exp(-TIME[: round(seconds * RATE) * 6] / seconds)
    return sum(resonant(burst, rng, low, high, rng.uniform(1, 12)) for _ in range(3))


def struck(times: Floats, sound: Floats, rng: Rng, spread: float) -> Floats:
    impulses = np.zeros(LENGTH)
    np.add.at(impulses, (times * RATE).astype(int) % LENGTH, rng.lognormal(0, spread, len(times)))
    return signal.oaconvolve(impulses, sound)[:LENGTH]


def clock(rng: Rng) -> Floats:
    period = rng.choice([0.4, 0.5, 1.0, 2.0]) * rng.uniform(0.9, 1.3)
    ticks = [np.arange(start, 6, period) for start in (0, period / 2)]
    return sum(struck(times, strike(rng, 500, 6000, 0.008), rng, 0.05) for times in ticks)


def knocks(rng: Rng) -> Floats:
    gaps = rng.choice([rng.uniform(0.12, 0.6), rng.uniform(0.5, 1.5)], 12, p=[0.75, 0.25])
    times = np.cumsum(gaps * rng.uniform(0.9, 1.1, 12))
    return struck(times, strike(rng, 80, 1500, rng.uniform(0.008, 0.04)), rng, 0.25)


def patter(rng: Rng) -> Floats:
    count = round(10 ** rng.uniform(0.7, 3))
    return sum(struck(rng.uniform(0, 6, count), strike(rng, 500, 7000, 0.003), rng, 0.8) for _ in range(5))


def applause(rng: Rng) -> Floats:
    hands = [
        struck(np.cumsum(rng.normal(rng.uniform(0.18, 0.35), 0.02, 24)), strike(rng, 600, 3000, 0.005), rng, 0.3)
        * rng.lognormal(0, 0.5)
        for _ in range(rng.integers(3, 40))
    ]
    return in_room(sum(hands), RATE, rng)


def alarm(rng: Rng) -> Floats:
    tone = np.sin(2 * np.pi * np.exp(rng.uniform(np.log(200), np.log(4500))) * TIME)
    beeps = (TIME * rng.uniform(0.7, 10) % 1 < rng.uniform(0.3, 1.2)) & (rng.uniform(0.5, 1.5) > TIME % 1)
    return np.tanh(tone * rng.choice([0.1, 3])) * beeps


def siren(rng: Rng) -> Floats:
    swing = signal.sawtooth(2 * np.pi * 10 ** rng.uniform(-0.9, 0.7) * TIME + rng.uniform(0, 6), rng.random())
    phase = 2 * np.pi * np.cumsum(rng.uniform(500, 1200) * 2 ** (swing * rng.uniform(0.2, 1))) / RATE
    return np.sin(phase) + rng.random() * np.sin(2 * phase) + rng.random() * np.sin(3 * phase) / 2


NOISES = (hiss, wind, motor, clock, knocks, patter, applause, alarm, siren)

_LANGUAGES = ("en", "en-us", "hi", "bn", "ta", "mr", "ur", "de", "fr", "es", "ru", "pl", "sw", "tr")
_VOICES = ("m1", "m2", "m3", "m4", "m7", "f1", "f2", "f3", "f4", "f5", "klatt", "croak", "whisper")
_WORDS = (
    "the train to Pune leaves after lunch, and nobody knows why. weather report: heavy rain in the north. "
    "please hold while we connect you. did you remember the keys? good evening, here is the news. "
    "seventeen people waited outside the market until it opened. thank you all for coming tonight"
)


def speech(rng: Rng) -> Floats:
    """Random words in a random voice of espeak-ng."""
    voice = f"{rng.choice(_LANGUAGES)}+{rng.choice(_VOICES)}"
    manner = ["-v", voice, "-s", str(rng.integers(110, 210)), "-p", str(rng.integers(20, 80))]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "speech.wav")
        subprocess.run(["espeak-ng", *manner, "-w", path, " ".join(rng.choice(_WORDS.split(), 24))], check=True)
        return read_audio(path, RATE)[:LENGTH]
