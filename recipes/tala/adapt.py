"""Self-training: the windows' networks learn from real recordings whose period they are already sure of.

Made examples cannot show how a wrong grid looks in a real song. Once a song's pulse is known, every grid at an
unrelated tempo is such an example.
"""

import numpy as np
import torch

from recipes.tala import cycles
from recipes.tala.fit import fit
from taalash.tala.beats import describe_beats
from taalash.tala.windows import ADAPTED, measure_windows

SURE, MARGIN = 0.85, 0.3
SAME_TEMPO = 0.08  # octaves
PLAN = {"steps": 700, "batch": 192, "rate": 1.5e-3, "real_copies": 2}


def teaches(case, number):
    """Half of the songs are kept to fit the confidence. Western music has a period too."""
    return number % {"song": 2, "other": 4}[case.tradition] == 0 if case.tradition in ("song", "other") else False


def real_windows(case, model):
    """Labelled windows of a recording, as `window_loss` takes them, or None if the model is not sure of it."""
    decoder, rng = model.decoder(case.onsets, 1.0, {}), np.random.default_rng(len(case.onsets.attacks.times))
    talas, readings = decoder.repertoire.talas, decoder.readings()
    if len(readings) != 1 or (column := readings[0].column) >= len(talas) or not talas[column].songs:
        return None
    evidence = readings[0].evidence
    means = evidence.posteriors.mean(axis=0)
    rival = max(mean for tala, mean in zip(talas, means, strict=False) if tala.matras != talas[column].matras)
    if means[column] < max(SURE, rival + MARGIN):
        return None

    repertoire = cycles.repertoire_of(cycles.own_talas(rng), model.networks)
    windows, middles = measure_windows(
        [describe_beats(case.onsets, grid) for grid in evidence.grids], repertoire, model.networks
    )
    period = np.median(np.diff(readings[0].count.times))
    slowest, fastest = cycles.SONG_TEMPOS[talas[column].name]
    targets = []
    for number, (grid, times) in enumerate(zip(evidence.grids, middles, strict=True)):
        periods = np.interp(times, grid, np.convolve(np.gradient(grid), np.ones(3) / 3, "same"))
        octaves = np.log2(np.median(periods) / period)
        is_related = abs(octaves - np.round(octaves) * (talas[column].matras == 8)) < SAME_TEMPO and abs(octaves) < 2.5
        steps = np.searchsorted(evidence.edges[1:-1], times)
        is_followed = (evidence.paths[steps, column] == number) & (slowest < 60 / period < fastest)
        is_drawn = (rng.random(len(times)) < 3 / len(times)) & (not is_related)
        targets.append(np.where(is_followed, column, np.where(is_drawn, cycles.NONE, cycles.IGNORED)))
    targets = np.concatenate(targets)
    kept = targets != cycles.IGNORED
    return cycles.packed([part[kept] for part in windows], repertoire, np.ones(kept.sum(), bool), targets[kept])


def adapt_windows(made, real, work, deadline):
    """The networks of `windows.pt`, trained on with real windows among those of made songs."""
    real = [np.concatenate(column) for column in zip(*filter(None, real), strict=True)]
    settings, is_song = dict(PLAN), made[-2]
    arrays = [np.concatenate([old[is_song], *[new] * PLAN["real_copies"]]) for old, new in zip(made, real, strict=True)]
    del settings["real_copies"]
    networks = cycles.window_networks(*(array.shape[-1] for array in arrays[:3]))
    networks.load_state_dict(torch.load(work / "windows.pt")["network"])
    fit(networks, cycles.window_loss, arrays, checkpoint=work / "adapted.pt", deadline=deadline, **settings)
    return {ADAPTED + name: array for name, array in cycles.arrays_of(networks).items()}
