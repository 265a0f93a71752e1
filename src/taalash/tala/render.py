"""Turn a performance into sound, and put that sound in a room."""

from dataclasses import dataclass

import numpy as np
import soxr
from scipy import fft

from taalash.core.arrays import Floats
from taalash.core.errors import UsageError
from taalash.tala.bols import SOUNDS
from taalash.tala.drums import Kit, synthesise_kit
from taalash.tala.performance import Performance, perform
from taalash.tala.strokes import RATE
from taalash.theory.talas import TALAS

_LEVELS = {"ge": 0.8, "ke": 0.55, "na": 0.8, "tin": 0.6, "tun": 0.65, "te": 0.5}
_DAMPING = np.linspace(1, 0, RATE // 100, dtype=np.float32)


@dataclass(frozen=True)
class Rendering:
    """Mono `samples` at `sample_rate`, and the true time of every sam in seconds."""

    samples: Floats
    sample_rate: int
    sam_times: Floats


def render_theka(
    tala: str,
    *,
    matras_per_minute: float = 120,
    seconds: float = 30,
    sample_rate: int = RATE,
    seed: int = 0,
    freely: bool = False,
) -> Rendering:
    """Play a tala on synthesised drums, which `seed` chooses.

    It is the taught theka in strict time, or, if `freely`, a random player's, with variants, drift and fills.
    """
    if tala not in TALAS:
        raise UsageError(f"unknown tala {tala!r}; choose from {', '.join(TALAS)}")
    if not 10 <= matras_per_minute <= 400 or seconds <= 0:
        raise UsageError("a theka is played at 10 to 400 matras a minute, for more than 0 seconds")
    rng = np.random.default_rng(seed)
    kit = synthesise_kit(rng)
    performance = perform(TALAS[tala], matras_per_minute, seconds, rng=rng if freely else None)
    samples = reverberate(play(performance, kit, rng), rng, decay=0.4, wet_db=-16)
    samples = soxr.resample(samples, RATE, sample_rate)
    return Rendering(0.8 * samples / max(np.abs(samples).max(), 1e-9), sample_rate, performance.sam_times)


def play(performance: Performance, kit: Kit, rng: np.random.Generator, *, wildness: float = 0) -> Floats:
    """The dry sound of a performance at `RATE`.

    `wildness`, from 0 to 1, randomises the balance of the drums and how a stroke damps the one before.
    """
    out = np.zeros(round(performance.seconds * RATE), np.float32)
    levels = {sound: _LEVELS[sound] * np.exp(rng.normal(0, 0.35 * wildness)) for sound in SOUNDS}
    levels["ge"] *= 10 ** (wildness * rng.uniform(-14, 7) / 20)
    # Drum machines let samples overlap, or cut each at the next stroke of either hand.
    overlaps, cuts = rng.random() < 0.2 * wildness, rng.random() < 0.15 * wildness
    for is_bayan in (True, False):
        stop = len(out)
        for stroke in reversed(performance.strokes):
            sound, force = (stroke.bayan, stroke.bayan_force) if is_bayan else (stroke.dayan, stroke.dayan_force)
            flam = rng.uniform(0, 0.012) * wildness if is_bayan and stroke.dayan else 0
            start = min(round((stroke.time + flam) * RATE), len(out))
            if sound is not None:
                take = kit[sound][rng.integers(len(kit[sound]))]
                _lay(out, np.float32(force * levels[sound]) * take, start, len(out) if overlaps else stop)
            if sound is not None or cuts:
                stop = start
    return out


def reverberate(samples: Floats, rng: np.random.Generator, *, decay: float, wet_db: float) -> Floats:
    """Add a room whose echoes fall by 60 dB in `decay` seconds and stand `wet_db` above the direct sound."""
    time = np.arange(int(decay * RATE)) / RATE
    echoes = rng.standard_normal(len(time)) * 10 ** (-3 * time / decay) * (time > rng.uniform(0.003, 0.03))
    echoes[rng.integers(RATE // 200, RATE // 14, size=5)] += rng.normal(0, 6, 5)
    size = fft.next_fast_len(len(samples) + len(time), real=True)
    room = fft.rfft((echoes / np.linalg.norm(echoes)).astype(np.float32), size)
    absorption = 1 / (1 + np.linspace(0, rng.uniform(0.5, 4), len(room), dtype=np.float32) ** 2)
    wet: Floats = fft.irfft(fft.rfft(samples, size) * (1 + 10 ** (wet_db / 20) * room * absorption), size)
    return wet[: len(samples)]


def equalise(samples: Floats, rng: np.random.Generator) -> Floats:
    """Colour the sound as an unknown microphone would, at times with little bass or treble."""
    size = fft.next_fast_len(len(samples), real=True)
    hertz = np.maximum(fft.rfftfreq(size, 1 / RATE), 1).astype(np.float32)
    decibels = np.interp(np.log2(hertz), np.linspace(5.5, 13, 10), rng.normal(0, rng.uniform(1, 6), 10))
    gain = np.exp(decibels.astype(np.float32) * np.float32(np.log(10) / 20))
    if rng.random() < 0.3:
        gain /= np.sqrt(1 + (rng.uniform(60, 260) / hertz) ** 4)
    if rng.random() < 0.25:
        gain /= np.sqrt(1 + (hertz / rng.uniform(2500, 7000)) ** 12)
    coloured: Floats = fft.irfft(fft.rfft(samples, size) * gain, size)
    return coloured[: len(samples)]


def overlay(samples: Floats, other: Floats, *, decibels: float) -> Floats:
    """Add `other`, looped to length, with its RMS level `decibels` above that of `samples`."""
    looped = np.resize(other, len(samples))
    return samples + looped * np.float32(10 ** (decibels / 20) * samples.std() / (looped.std() + 1e-9))


def _lay(out: Floats, take: Floats, start: int, damped_at: int) -> None:
    length = max(0, min(len(take), damped_at - start + len(_DAMPING), len(out) - start))
    if len(_DAMPING) <= length < len(take):
        take[length - len(_DAMPING) : length] *= _DAMPING
    out[start : start + length] += take[:length]
