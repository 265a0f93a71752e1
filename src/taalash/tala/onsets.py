"""The first stage: from samples to the drum's strokes, and to the attacks and pitches of the whole music."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from taalash.audio.framing import Frame, frames
from taalash.core.arrays import Floats, Ints
from taalash.core.graphs import open_session
from taalash.tala.spectra import Frontend
from taalash.theory.bols import SOUNDS

_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")

STROKE_TRAITS = ("onset", *SOUNDS, "bayan_force", "dayan_force", "mridangam")
"""What is known of a stroke, each from 0 to 1."""
FORCES = slice(-3, -1)

ATTACK_EDGES_HZ = (0, 150, 500, 1150, 2600, 4500)
"""An attack has a strength, and a rise in each of the registers that start here."""

PITCH_FRAME_RATE, PITCH_BANDS, _LOWEST_PITCH_HZ = 10, 30, 160

_CHUNK_SECONDS, _CONTEXT_SECONDS = 8, 0.5  # the context covers what the network sees to either side
_MOST_EXCERPTS = 16
_FAINTEST_STROKE, _FAINTEST_ATTACK = 0.12, 0.2
_ATTACK_RANGE_DB = 55
_LEAST_FULL_RISE = 0.03  # of the levels' range: a chunk of steady sound is not turned up until it has attacks
_SILENCE = 1e-4  # -80 dB below full scale


class Spread(Protocol):
    """Like `map`, perhaps on several threads."""

    def __call__(self, function: Callable[[_Item], _Outcome], items: Iterable[_Item], /) -> Iterator[_Outcome]: ...


class Events(NamedTuple):
    """`times` in seconds, in order, and a row of `traits` for each, of which the first is its strength."""

    times: Floats
    traits: Floats

    def between(self, start: float, end: float) -> "Events":
        """Those from `start` up to `end`."""
        inside = slice(*np.searchsorted(self.times, [start, end]))
        return Events(self.times[inside], self.traits[inside])

    def within(self, stretches: Iterable[tuple[float, float]]) -> "Events":
        """Those of one or more stretches, which are in order."""
        return _joined([self.between(*stretch) for stretch in stretches])


@dataclass(frozen=True)
class Onsets:
    """All that later stages know of a recording of `seconds`."""

    strokes: Events
    attacks: Events
    pitches: Floats
    """How far each band of the melody's register stands above its neighbours: (frames, PITCH_BANDS)."""
    seconds: float
    is_silent: bool = False
    excerpts: tuple[Frame, ...] = ()
    """The samples of some audible chunks, evenly spread, for an encoder."""

    @cached_property
    def pitch_totals(self) -> Floats:
        """The sum of `pitches` before each frame and after the last, from which any beat's mean is one subtraction."""
        totals = np.zeros((len(self.pitches) + 1, PITCH_BANDS))
        totals[1:] = self.pitches
        return np.cumsum(totals, axis=0, out=totals)


class OnsetDetector:
    """Finds strokes with a network, and attacks by spectral flux (Böck and Widmer 2013)."""

    def __init__(self, frontend: Frontend, graph: bytes, traits: Iterable[str]) -> None:
        self.frontend, self._session = frontend, open_session(graph)
        outputs = list(traits)
        self._columns = [outputs.index(trait) for trait in STROKE_TRAITS]

    def detect(self, blocks: Iterable[Floats], spread: Spread = map) -> Onsets:
        """The onsets in a stream of samples at the frontend's rate, in flat memory."""
        rate = self.frontend.sample_rate
        chunks = frames(blocks, _CHUNK_SECONDS * rate, context=round(_CONTEXT_SECONDS * rate))
        parts, excerpts, audible, stride = [_nothing(0, 0.0)], list[Frame](), 0, 1
        for part in spread(self._detect_chunk, chunks):
            parts.append(replace(part, excerpts=()))
            excerpts += part.excerpts if audible % stride == 0 else ()
            audible += not part.is_silent
            if len(excerpts) > _MOST_EXCERPTS:
                excerpts, stride = excerpts[::2], 2 * stride
        return Onsets(
            _joined([part.strokes for part in parts]),
            _joined([part.attacks for part in parts]),
            np.concatenate([part.pitches for part in parts]),
            parts[-1].seconds,
            all(part.is_silent for part in parts),
            tuple(excerpts),
        )

    def _detect_chunk(self, chunk: Frame) -> Onsets:
        """Its `seconds` are those from the start of the stream."""
        frontend, start = self.frontend, chunk.start / self.frontend.sample_rate
        seconds = min(_CHUNK_SECONDS, len(chunk.samples) / frontend.sample_rate - _CONTEXT_SECONDS)
        pitch_frames = round(seconds * PITCH_FRAME_RATE)
        if np.abs(chunk.samples).max() < _SILENCE:
            return _nothing(pitch_frames, start + seconds)
        levels = frontend.levels(np.pad(chunk.samples, (0, frontend.sample_rate // PITCH_FRAME_RATE)))

        def events(places: Floats, traits: Floats) -> Events:
            # A stroke on the first sample may be placed just before it.
            times = start - _CONTEXT_SECONDS + places / frontend.frame_rate
            own = (times >= (start or -2 / frontend.frame_rate)) & (times < start + seconds)
            return Events(times[own].clip(min=0), traits[own])

        traits = self._session.run(["traits"], {"levels": levels[None]})[0][0][:, self._columns]
        peaks, places = _peaks(traits[:, 0], _FAINTEST_STROKE, reach=2)
        step, first = round(frontend.frame_rate / PITCH_FRAME_RATE), round(_CONTEXT_SECONDS * frontend.frame_rate)
        pitches = _pitches(levels[0, first : first + step * pitch_frames], frontend)
        pitches = pitches.reshape(pitch_frames, step, PITCH_BANDS).mean(axis=1)
        strokes, attacks = events(places, traits[peaks]), events(*_attacks(levels[-1], frontend))
        context = round(_CONTEXT_SECONDS * frontend.sample_rate)
        excerpt = Frame(chunk.start, chunk.samples[context:][: _CHUNK_SECONDS * frontend.sample_rate].copy())
        return Onsets(strokes, attacks, pitches, start + seconds, excerpts=(excerpt,))


def _attacks(levels: Floats, frontend: Frontend) -> tuple[Floats, Floats]:
    """Fractional frames and traits. A band's rise is over its neighbours too, so that a glide is no attack."""
    levels = np.maximum(levels, 1 - _ATTACK_RANGE_DB / frontend.range_db)
    before = np.pad(np.maximum(levels[:-3], levels[1:-2]), ((2, 1), (1, 1)), mode="edge")
    after = np.maximum(levels, np.roll(levels, -1, axis=0))
    rises = (after - np.maximum(np.maximum(before[:, :-2], before[:, 2:]), before[:, 1:-1])).clip(min=0)
    edges = np.searchsorted(frontend.centres_hz, ATTACK_EDGES_HZ)
    registers = np.add.reduceat(rises, edges, axis=1) / np.diff(edges, append=frontend.bands).astype(np.float32)
    flux = np.convolve(registers.mean(axis=1), [0.25, 0.5, 0.25], "same")
    peaks, places = _peaks(flux, 0, reach=4)
    # The strongest hundredth of the frames may be clicks, so they set no scale.
    full = max(float(np.sort(flux)[-1 - len(flux) // 100]), _LEAST_FULL_RISE)
    traits = np.column_stack([flux[peaks] / full, registers[peaks] / (2 * full)]).clip(max=1).astype(np.float32)
    kept = traits[:, 0] > _FAINTEST_ATTACK
    return places[kept], traits[kept]


def _pitches(levels: Floats, frontend: Frontend) -> Floats:
    lowest = int(np.searchsorted(frontend.centres_hz, _LOWEST_PITCH_HZ))
    below, own, above = (levels[:, lowest + shift :][:, :PITCH_BANDS] for shift in (-2, 0, 2))
    return np.asarray(own - (below + above) / 2).clip(min=0)


def _peaks(values: Floats, floor: float, *, reach: int) -> tuple[Ints, Floats]:
    """The frames that top all others within `reach`, and their places to a fraction of a frame."""
    padded = np.pad(values, reach)
    shifted = [padded[shift : shift + len(values)] for shift in range(2 * reach + 1)]
    is_peak = (values > np.maximum.reduce(shifted[:reach])) & (values >= np.maximum.reduce(shifted[reach + 1 :]))
    peaks = np.flatnonzero(is_peak & (values > floor))
    left, right = shifted[reach - 1][peaks], shifted[reach + 1][peaks]
    return peaks, peaks + (right - left) / (left + values[peaks] + right)


def _nothing(pitch_frames: int, seconds: float) -> Onsets:
    strokes, attacks = (
        Events(np.empty(0), np.empty((0, width), np.float32))
        for width in (len(STROKE_TRAITS), 1 + len(ATTACK_EDGES_HZ))
    )
    return Onsets(strokes, attacks, np.zeros((pitch_frames, PITCH_BANDS), np.float32), seconds, is_silent=True)


def _joined(parts: list[Events]) -> Events:
    return Events(*map(np.concatenate, zip(*parts, strict=True)))
