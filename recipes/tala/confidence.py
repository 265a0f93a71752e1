"""The linear models that weigh a reading, fitted through the same code that answers."""

from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression

from recipes.tala.batches import make_each
from taalash.tala.decoder import EVIDENCE_COLUMNS
from taalash.tala.onsets import PITCH_FRAME_RATE, Events, Onsets


def readings_of(case, model):
    """The features of each reading of a tala in a case, and whether it is right.

    Nobody has named the talas of the real songs, so each half of one is judged by the other's best guess.
    """

    def read(onsets):
        decoder = model.decoder(onsets, float(case.is_song), case.own)
        talas = decoder.repertoire.talas
        readings = [reading for reading in decoder.readings() if reading.column < len(talas)]
        readings.sort(key=lambda reading: -len(reading.evidence.posteriors))
        return [(decoder.confidence_features(reading), talas[reading.column].name) for reading in readings]

    if case.truth is not None:
        return [(features, name == case.truth) for features, name in read(case.onsets)]
    halves = [read(half) for half in _halves(case.onsets)]
    return [(half[0][0], halves[0][0][1] == halves[1][0][1]) for half in halves] if all(halves) else []


def fit_confidence(cases, concerts, model, work, deadline):
    """The layers of the confidence and of a theka's evidence against Carnatic music, and how many readings they had.

    The confidence is that of North Indian music, so no other is fitted on. Real Hindustani music has no truth.
    """

    def read(cases, folder):
        found = make_each(partial(readings_of, model=model), cases, work / folder, deadline)
        return [reading for readings in found for reading in readings]

    judged = [
        case for case in cases if case.is_song or (case.truth is not None and case.tradition in (None, "hindustani"))
    ]
    in_concert = read(concerts, "concert readings")
    features, is_right = map(np.array, zip(*read(judged, "readings"), *in_concert, strict=True))
    carnatic = [row for row, _ in read([case for case in cases if case.tradition == "carnatic"], "carnatic readings")]
    hindustani = [row for row, _ in in_concert]
    thekas = np.array(hindustani + carnatic)[:, EVIDENCE_COLUMNS]
    is_hindustani = np.repeat([True, False], [len(hindustani), len(carnatic)])
    return {
        "confidence.0": linear_layer(features, is_right),
        "theka_evidence.0": linear_layer(thekas, is_hindustani, class_weight="balanced"),
    }, len(is_right)


def linear_layer(features, targets, **settings):
    """Logistic regression on standardised features, as one layer of `Dense`."""
    mean, scale = features.mean(axis=0), features.std(axis=0) + 0.1 * np.median(features.std(axis=0))
    model = LogisticRegression(max_iter=1000, **settings).fit((features - mean) / scale, targets)
    coefficients = model.coef_.T / scale[:, None]
    return np.vstack([coefficients, model.intercept_ - mean @ coefficients]).astype(np.float32)


def _halves(onsets):
    seconds = len(onsets.pitches) // 2 / PITCH_FRAME_RATE
    for start in (0, seconds):
        parts = (events.between(start, start + seconds) for events in (onsets.strokes, onsets.attacks))
        pitches = onsets.pitches[round(start * PITCH_FRAME_RATE) :][: len(onsets.pitches) // 2]
        yield Onsets(*(Events(times - start, traits) for times, traits in parts), pitches, seconds)
