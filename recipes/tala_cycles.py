"""The tala model's second network, which counts matras along a grid, and its training examples.

The examples need no sound: a performance's strokes are misheard in random ways, more and worse than the first
network mishears them, so that the second leans on no one drum's cues.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit, softmax
from torch import nn
from torch.nn import functional

from recipes.tala_strokes import traits_of
from taalash.tala.grids import FEATURES, FIRST_STATE, KINDS, STATES, describe_beats
from taalash.tala.performance import invent_tala, perform
from taalash.tala.pulse import TEMPO_BANDS, band_period, both_phases, track_pulse
from taalash.tala.strokes import TRAITS, Strokes
from taalash.theory.talas import LOOKALIKES, TALAS

BEATS = 64
HEARINGS = 3
KNOWN, UNKNOWN, OFF = range(len(KINDS))
IGNORED = -100
# Beats of a wrong grid for each matra; 1 stands for the off-beats.
WRONG_RATIOS = (1, 1, 1, 2, 2, 2, 2, 2, 0.5, 0.5, 0.5, 0.5, 0.5, 3, 4, 4, 1 / 3, 1 / 4, 3 / 2, 2 / 3, 4 / 3, 3 / 4)


class CycleNetwork(nn.Module):
    """Described beats (batch, beats, FEATURES) to logits (batch, beats, STATES + len(KINDS))."""

    def __init__(self, width=128):
        super().__init__()
        self.front = nn.Sequential(nn.Conv2d(FEATURES, width, 1, bias=False), nn.BatchNorm2d(width))
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(width, width, (3, 1), padding=(d, 0), dilation=(d, 1), bias=False),
                nn.BatchNorm2d(width),
                nn.ReLU(inplace=True),
            )
            for d in (1, 1, 2, 4, 8, 1, 3, 6, 12)
        )
        self.head = nn.Conv2d(width, STATES + len(KINDS), 1)

    def forward(self, beats):
        planes = beats[:, :, None].permute(0, 3, 1, 2)
        hidden = self.front(planes)
        present = planes[:, -1:].to(hidden.dtype)
        for block in self.blocks:
            hidden = hidden + block(hidden * present)
        return self.head(hidden)[..., 0].transpose(1, 2)


def cycle_loss(network, beats, states, kinds):
    logits = network(beats.float() / 255).float().flatten(0, 1)
    place = functional.cross_entropy(logits[:, :STATES], states.flatten().long(), label_smoothing=0.02)
    return place + 1.5 * functional.cross_entropy(logits[:, STATES:], kinds.flatten().long())


def choose_tala(rng):
    """A tala, its tempo, and which kind of beat its matras are."""
    draw = rng.random()
    if draw < 0.8:
        tala, kind = TALAS[rng.choice([*TALAS, "teentaal", "teentaal", "keherwa"])], KNOWN
    elif draw < 0.88:
        tala, kind = rng.choice(LOOKALIKES), UNKNOWN
    elif draw < 0.95:
        tala, kind = invent_tala(rng.choice([5, 9, 9, 11, 11, 13, 15, 17, 18]), rng), UNKNOWN
    else:
        tala, kind = invent_tala(300, rng), OFF  # a pulse, but no cycle
    return tala, np.exp(rng.uniform(*np.log(tala.usual_tempo if rng.random() < 0.45 else (38, 340)))), kind


def cycle_examples(rng):
    """One performance on one grid, right or wrong, heard in `HEARINGS` ways."""
    tala, tempo, kind = choose_tala(rng)
    is_right = rng.random() < 0.58
    ratio = 1 if is_right else rng.choice(WRONG_RATIOS) if rng.random() < 0.85 else 2 ** rng.uniform(-2, 2.5)
    beats = BEATS if rng.random() < 0.7 else rng.uniform(5, 40)
    band = band_of(60 / tempo / ratio, rng)
    played = perform(tala, tempo, beats * band_period(band), rng=rng)
    if rng.random() < 0.12:
        played = _cut_short(played, rng)
    hearings = [mishear(played, tala.matras, rng) for _ in range(HEARINGS)]
    grids = both_phases(track_pulse(hearings[0], played.seconds, band), played.seconds)
    labelled = [(grid, *label_grid(grid, played, tala, kind)) for grid in grids]
    labelled.sort(key=lambda entry: np.mean(entry[2] == OFF))
    grid, states, kinds = labelled[0 if is_right else 1 if ratio == 1 else rng.integers(2)]
    return [np.stack(column) for column in zip(*(pack(h, grid, states, kinds) for h in hearings), strict=True)]


def band_of(period, rng):
    return int(np.clip(round(4 * np.log2(period / band_period(0)) + rng.uniform(-0.2, 0.2)), 0, TEMPO_BANDS - 1))


def label_grid(grid, played, tala, kind):
    """Each beat's state and kind. A beat is a matra if it and its neighbours fall on successive matras."""
    if len(played.matra_times) < 2:
        return np.full(len(grid), IGNORED), np.full(len(grid), OFF)
    nearest = np.abs(grid[:, None] - played.matra_times).argmin(axis=1)
    close = np.abs(grid - played.matra_times[nearest]) < 0.2 * np.median(np.diff(played.matra_times))
    links = close[1:] & close[:-1] & (np.diff(nearest) == 1)
    on = np.convolve(np.pad(links, 2, mode="edge"), np.ones(4), "valid") >= 3
    states = FIRST_STATE.get(tala.name, 0) + played.matra_numbers[nearest]
    return np.where(on & close & (kind == KNOWN), states, IGNORED), np.where(on, kind, OFF)


def pack(strokes, grid, states, kinds):
    """An example of exactly `BEATS` beats, as bytes."""
    spare = max(0, BEATS - len(grid))
    beats = np.pad(np.round(255 * describe_beats(strokes, grid)[:BEATS]), ((0, spare), (0, 0)))
    labels = (np.pad(row[:BEATS], (0, spare), constant_values=IGNORED) for row in (states, kinds))
    return beats.astype(np.uint8), *(row.astype(np.int8) for row in labels)


def mishear(played, matras, rng):
    """Strokes as a fallible listener reports them, with errors by kind of stroke, by place and by chance."""
    times, truth = np.array([stroke.time for stroke in played.strokes]), traits_of(played.strokes)
    count, trouble = len(times), rng.random() ** 1.5
    bayan, dayan = (truth[:, 1:3] @ [1, 2]).astype(int), (truth[:, 3:7] @ [1, 2, 3, 4]).astype(int)
    places = np.zeros(count, int)
    if len(played.matra_times):
        counted = np.interp(times, played.matra_times, played.matra_numbers[0] + np.arange(len(played.matra_times)))
        places = np.round(4 * counted).astype(int) % (4 * matras)

    by_sounds, by_place, by_chance = rng.uniform(0.3, 1.6), 1.6 * rng.random() ** 2, 0.15 + 1.7 * trouble
    errors = by_sounds * rng.standard_normal((15, 10))[5 * bayan + dayan]
    errors += by_place * rng.standard_normal((4 * matras, 10))[places]
    errors += by_chance * rng.standard_normal((count, 10)) + rng.normal(0, 0.6, 10)
    sure = rng.uniform(0.55, 1.5, 4) * (1.15 - 0.6 * trouble)

    heard = np.empty((count, len(TRAITS)))
    loudness = truth[:, -2:].max(axis=1, initial=0) - 0.5 - 0.12 * (dayan == 0) - 0.08 * (dayan == 4)
    heard[:, 0] = expit(3.3 - 2.9 * trouble + (1 + 7 * trouble) * loudness + 0.7 * errors[:, 0])
    heard[:, 1] = expit(sure[0] * (8 * truth[:, 1] - 4) + errors[:, 1])
    heard[:, 2] = expit(sure[1] * np.where(bayan == 2, np.where(dayan, 0, 2.5), -3) + errors[:, 2]) * (1 - heard[:, 1])
    # Rows are what the dayan played and columns what it sounds like: nothing, na, tin, tun, te.
    likeness = np.array([[4, 0, 0, 0, 2], [0, 5, 2.5, 0, 0.5], [0, 2.5, 4.5, 2, 1], [0, 0, 2, 5, 0], [2, 0, 1, 0, 4]])
    heard[:, 3:7] = softmax(sure[2] * likeness[dayan] + errors[:, 3:8], axis=1)[:, 1:]
    forces = 0.5 + rng.uniform(0.2, 1) * np.where(truth[:, -2:] > 0, truth[:, -2:] - 0.5, -0.1)
    struck = np.column_stack([heard[:, 1:3].sum(axis=1), heard[:, 3:7].sum(axis=1)])
    heard[:, -2:] = struck * (forces + 0.04 * errors[:, 8:]).clip(0, 1)

    stray_times, stray = _stray_strokes(played, trouble, rng)
    times, heard = np.concatenate([times + rng.normal(0, 0.003, count), stray_times]), np.vstack([heard, stray])
    kept = np.flatnonzero(heard[:, 0] > 0.12)
    kept = kept[np.argsort(times[kept])]
    return Strokes(times[kept], heard[kept].astype(np.float32))


def _stray_strokes(played, trouble, rng):
    """Notes of the melody taken for strokes, half of them on the pulse."""
    count = rng.poisson(min(played.seconds, 100) * trouble * rng.uniform(0, 2))
    times = rng.uniform(0, played.seconds, count)
    if len(played.matra_times):
        halves = rng.integers(0, 2 * len(played.matra_times), count // 2) / 2
        times[: count // 2] = np.interp(halves, np.arange(len(played.matra_times)), played.matra_times)
    stray = rng.random((count, len(TRAITS))) ** 2 * 0.7
    stray[:, 0] = 0.12 + rng.exponential(rng.uniform(0.05, 0.25), count).clip(max=0.85)
    return times, stray


def _cut_short(played, rng):
    """The drums enter late or stop early."""
    edge, side = rng.uniform(0.1, 0.9) * played.seconds, rng.choice([-1, 1])
    inside = side * (played.matra_times - edge) > 0
    return replace(
        played,
        strokes=[stroke for stroke in played.strokes if side * (stroke.time - edge) > 0],
        matra_times=played.matra_times[inside],
        matra_numbers=played.matra_numbers[inside],
    )
