"""The linear model of the music's tradition, and the copies that keep it from learning a collection's sound."""

import numpy as np
import soxr

from recipes.tala.batches import make_each
from recipes.tala.cases import Case, real_recordings
from recipes.tala.cycles import USUAL_TALAS
from recipes.tala.melody import synthesise_melody
from recipes.tala.player import Player, invent_tala, pick
from recipes.tala.studio import draw, equalise, on_shellac, overlay
from taalash.audio import read_audio
from taalash.audio.effects import reverberate
from taalash.tala.drums import RATE
from taalash.tala.render import play
from taalash.tala.tradition import drum_sound, tradition_features
from taalash.theory.talas import TALAS

TRADITIONS = ("hindustani", "song", "carnatic", "other")
COPIES = {"hindustani": 2, "song": 1, "carnatic": 3, "other": 0.25}
DRUMMED_COPIES = {"hindustani": 2, "carnatic": 1}
COPY_SECONDS, MADE_CARNATIC, MADE_TUNES = 22, 80, 20
MADE_SHARES = {"hindustani": 0.4, "song": 0, "carnatic": 0.4, "other": 0.03}
DRUM_SCALE, SHRINKAGE, TEMPERATURE = 3, 0.4, 2.5


def copies(detector, encoders, studio, data, work, deadline):
    """Cases with only their features: real recordings recoloured, under made drums and in further spans; made ones."""

    def case_of(name, group, tradition, samples):
        features = next(tradition_features(detector.detect([samples]), RATE, encoders))
        return Case(name, group, tradition, None, {}, False, None, features)

    def coloured(item):
        (path, group, tradition), seed = item
        return case_of(path.name, group, tradition, recoloured(read_audio(path, RATE), np.random.default_rng(seed)))

    def on_mridangam(number):
        rng = np.random.default_rng((6, number))
        played = Player(invent_tala(pick((6, 7, 8, 8, 16), rng), rng), rng.uniform(90, 320), rng).perform(COPY_SECONDS)
        name = f"made mridangam {number}"
        return case_of(name, name, "carnatic", studio().record(played, "mridangam", rng, accompanied=0.6))

    def made_tune(number):
        rng, name = np.random.default_rng((8, number)), f"made tune {number}"
        pulse = np.arange(0, COPY_SECONDS, rng.uniform(0.25, 0.8))
        return case_of(name, name, "other", recoloured(synthesise_melody(COPY_SECONDS, rng, pulse=pulse), rng))

    def under_drums(item):
        (path, group, tradition), seed = item
        rng, name = np.random.default_rng(seed), f"made over {path.name}"
        return case_of(name, group, tradition, drummed(read_audio(path, RATE), tradition, studio(), rng))

    def further(recording):
        path, group, tradition = recording
        _, *passes = tradition_features(detector.detect([read_audio(path, RATE)]), RATE, encoders)
        return [Case(path.name, group, tradition, None, {}, False, None, features) for features in passes]

    items = [
        (recording, (5, number, copy))
        for number, recording in enumerate(real_recordings(data))
        if (rate := COPIES.get(recording[2]))
        for copy in range(int(rate * (number + 1)) - int(rate * number))
    ]
    made = make_each(on_mridangam, range(MADE_CARNATIC), work / "mridangam", deadline, before=studio)
    made += make_each(made_tune, range(MADE_TUNES), work / "tunes", deadline)
    art = [
        (recording, (7, number, copy))
        for number, recording in enumerate(real_recordings(data))
        for copy in range(DRUMMED_COPIES.get(recording[2], 0))
    ]
    made += make_each(under_drums, art, work / "drummed", deadline, before=studio)
    long = [one for one in real_recordings(data) if one[2] and one[0].parents[1].name == "indian-songs"]
    passes = [case for cases in make_each(further, long, work / "further", deadline) for case in cases]
    return make_each(coloured, items, work / "coloured", deadline) + made + passes


def drummed(samples, tradition, studio, rng):
    """Art music with its tradition's drum added. Few Hindustani excerpts have a drum, and most Carnatic ones do."""
    part = samples[rng.integers(max(1, len(samples) - COPY_SECONDS * RATE)) :][: COPY_SECONDS * RATE]
    tala = TALAS[draw(USUAL_TALAS, rng)]
    played = Player(tala, float(np.exp(rng.uniform(*np.log(tala.tempo)))), rng).perform(len(part) / RATE)
    drum = "mridangam" if tradition == "carnatic" else draw({"tabla": 9, "pakhawaj": 1}, rng)
    drums = play(played, studio.kit(drum, rng), rng, wildness=1)
    return recoloured(overlay(part, drums, decibels=rng.uniform(-12, 4)), rng)


def recoloured(samples, rng):
    """A part of a recording, retuned, perhaps in a room or on shellac, through another microphone."""
    length = COPY_SECONDS * RATE
    part = samples[rng.integers(max(1, len(samples) - length)) :][:length]
    part = soxr.resample(part, RATE * 2 ** rng.uniform(-0.2, 0.2), RATE)
    if rng.random() < 0.5:
        part = reverberate(part, RATE, rng, decay_seconds=np.exp(rng.uniform(-1.2, 0.5)), wet_db=rng.uniform(-15, 0))
    part = equalise(part, rng)
    return (on_shellac(part, rng) if rng.random() < 0.2 else part).astype(np.float32)


def fit_tradition(cases):
    """A shrunken linear discriminant, as one layer of `Dense`. On collections left out it beat logistic regression."""
    cases = [case for case in cases if case.tradition]
    kinds = [(case.tradition, case.name.startswith("made")) for case in cases]
    # Each tradition counts alike, however many recordings it has.
    shares = np.array([MADE_SHARES[name] if is_made else 1 - MADE_SHARES[name] for name, is_made in kinds])
    weights = shares / [kinds.count(kind) for kind in kinds]
    features = np.stack([case.features for case in cases]).astype(float)
    targets = np.array([TRADITIONS.index(case.tradition) for case in cases])

    mean, scale = features.mean(axis=0), features.std(axis=0) + 0.1 * np.median(features.std(axis=0))
    scale[: len(drum_sound(cases[0].onsets))] /= DRUM_SCALE  # or the encoder's thousand numbers would drown these few
    points = (features - mean) / scale
    centres = np.stack([np.average(points, 0, weights * (targets == target)) for target in range(len(TRADITIONS))])
    residues = (points - centres[targets]) * np.sqrt(weights / weights.sum())[:, None]
    axes = np.linalg.solve(residues.T @ residues + SHRINKAGE * np.eye(len(mean)), centres.T)
    layer = np.vstack([axes / scale[:, None], -(mean / scale) @ axes - (centres.T * axes).sum(axis=0) / 2])
    return (layer / TEMPERATURE).astype(np.float32)
