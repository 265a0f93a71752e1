"""Rebuild the built-in model `tala`.

    python -m recipes.tala_model [--data ../shared/data] [--work build/tala] [--minutes N]

It needs the `torch` extra, espeak-ng and 5 GB of memory, and takes about 10 minutes on two cores. Examples and
checkpoints are kept in the work folder; with `--minutes` it stops early, and the same command goes on.
"""

import argparse
import math
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch

from recipes.tala_cycles import CycleNetwork, cycle_examples, cycle_loss
from recipes.tala_fit import fit, fresh_processes, make_examples
from recipes.tala_graph import export_graph
from recipes.tala_strokes import StrokeNetwork, stroke_example, stroke_loss
from recipes.tala_studio import Studio
from taalash.evaluation.tala import evaluate_tala
from taalash.models.file import BUILTIN_FOLDER, ModelFile, write_model_file
from taalash.tala import strokes as hearing
from taalash.theory.talas import LOOKALIKES, TALAS

CLIPS, PERFORMANCES = 9000, 30_000
PLANS = {
    "strokes": (StrokeNetwork, stroke_loss, {"steps": 2400, "batch": 12, "rate": 4e-3}),
    "cycles": (CycleNetwork, cycle_loss, {"steps": 2400, "batch": 64, "rate": 5e-3}),
}
FIGURES = ("n", "accuracy", "accuracy_interval", "macro_f1", "tempo_accuracy", "sam_f_measure")
NOTES = [
    "The thekas follow public teaching pages and common practice; no musician has checked them.",
    "The shipped weights predate a small change to the pulse tracker, so a rebuild is not bit for bit the same.",
    "Scores are shares of the evidence among the nine talas, not calibrated probabilities.",
]
CREDITS = [
    "Tabla strokes: dio_333 (CC0), Oormi Creations (MIT), A. Srinivasamurthy.",
    "Played over and without the drums: lehras from NavjotSinghMinhas/lehras, the sustained part of excerpts from "
    "soha-18/RagaVeda, train rows of GTZAN (Tzanetakis and Cook 2002), espeak-ng, made melody and noise.",
]


def prepare_examples(data, work):
    if not (work / "strokes.npz").exists():
        studio = Studio(data, np.random.default_rng(0))
        np.savez(work / "strokes.npz", *make_examples(partial(stroke_example, studio), CLIPS, seed=1))
    if not (work / "cycles.npz").exists():
        arrays = make_examples(cycle_examples, PERFORMANCES, seed=1)
        np.savez(work / "cycles.npz", *(array.reshape(-1, *array.shape[2:]) for array in arrays))


def train(name, work, deadline):
    torch.set_num_threads(1)  # the networks are too small to share cores well, so each takes one
    torch.manual_seed(0)
    build, loss, settings = PLANS[name]
    network = build().to(memory_format=torch.channels_last)
    arrays = list(np.load(work / f"{name}.npz").values())
    fit(network, loss, arrays, checkpoint=work / f"{name}.pt", deadline=deadline, **settings)


def package(strokes, cycles):
    card = {
        "task": "tala",
        "arch": "strokes+cycles",
        "labels": list(TALAS),
        "parameters": sum(int(p.count_nonzero()) for net in (strokes, cycles) for p in net.parameters()),
        "recipe": {"sample_rate": hearing.RATE, "hop": hearing.HOP, "bands": hearing.BANDS},
        "training": {
            "data": "rendered thekas only; no recording of a real performance with its tala",
            "rendered_clips": CLIPS,
            "performances_without_sound": PERFORMANCES,
            "taught_as_unknown": [tala.name for tala in LOOKALIKES],
            **{name: settings for name, (_, _, settings) in PLANS.items()},
        },
        "notes": NOTES,
        "credits": CREDITS,
    }
    return ModelFile(card, export_graph(strokes, cycles))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--work", type=Path, default=Path("build/tala"))
    parser.add_argument("--minutes", type=float, default=math.inf)
    options = parser.parse_args()
    deadline = time.time() + 60 * options.minutes
    options.work.mkdir(parents=True, exist_ok=True)
    prepare_examples(options.data, options.work)
    with fresh_processes(len(PLANS)) as pool:
        list(pool.map(partial(train, work=options.work, deadline=deadline), PLANS))

    networks = []
    for name, (build, _, settings) in PLANS.items():
        state = torch.load(options.work / f"{name}.pt")
        if state["step"] < settings["steps"]:
            raise SystemExit(f"Stopped at step {state['step']} of {name}; run it again to go on.")
        networks.append(build())
        networks[-1].load_state_dict(state["network"])
    model, target = package(*networks), BUILTIN_FOLDER / "tala.taalash"
    write_model_file(model, target)
    measured = evaluate_tala(options.data / "tala/labels.csv").to_dict()  # reads the file just written
    figures = {"data": "tala/labels.csv, short rows included"} | {name: measured[name] for name in FIGURES}
    write_model_file(ModelFile(model.card | {"figures": figures}, model.graph), target)
    print(figures)


if __name__ == "__main__":
    main()
