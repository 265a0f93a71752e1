"""The deep networks' figures.

python -m benchmarks.convdeconv [headline] [gtzan] [tala] [cost] [--minutes 4]

Each run has one core, and as many run at once as there are cores. Finished runs are kept in the cache, so that
an interrupted benchmark goes on where it was; `--fresh` forgets them.
"""

import json
import math
import shutil
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch

import taalash
from benchmarks.common import TAALASH, chosen_parts, measure, parser, percent, print_table
from taalash.core.progress import no_progress
from taalash.core.storage import cache_dir
from taalash.datasets.dataset import Dataset
from taalash.datasets.load import load_dataset
from taalash.evaluation import folds as validation
from taalash.evaluation.papers import reproduce
from taalash.training.assemble import fit_model
from taalash.training.prepared import Prepared
from taalash.training.protocol import Options
from taalash.training.train import choose_recipe, prepare_training

ARCHS = ("convdeconv", "alexnet", "vgg16", "rnn")
ABLATIONS = {"gabor": "the Gabor layer", "decompress": "the decompressing path", "prelu": "PReLU"}
SPLITS = {"windows": "Random windows", "random": "Random clips", "filtered": "Filtered"}
TALA_MINUTES = 0.25  # of training steps a fold
Job = tuple  # a function's name and its arguments after the data folder


def prepared(dataset: Dataset, encoder: str = "none") -> Prepared:
    return prepare_training(dataset, choose_recipe(dataset, "convdeconv", encoder), 0, no_progress)


def on_gtzan(data: Path, arch: str, encoder: str, protocol: str, settings: dict) -> dict:
    filtered = data / "gtzan" / "filtered.csv"
    if protocol == "filtered":
        began = time.perf_counter()
        model = taalash.train(filtered, arch=arch, encoder=encoder, settings=settings)
        seconds, result = time.perf_counter() - began, taalash.evaluate(model, filtered)
        return {
            "accuracy": result.accuracy,
            "seconds": seconds,
            "parameters": result.parameters,
            **model.card["details"],
        }
    clips = prepared(load_dataset(data / "gtzan" / "all.csv"), encoder)
    options = Options(arch, settings=settings)
    if protocol == "random":
        return {"accuracy": validation.measure_at_random(clips, options).accuracy}
    return by_window(clips, options)


def papers_comparison(data: Path, split: str, minutes: float) -> dict:
    """`taalash reproduce patil`, with so many minutes of training steps for each network."""
    manifest = data / "gtzan" / ("all.csv" if split == "random" else "filtered.csv")
    result = reproduce("patil", manifest, minutes=math.inf, settings={"minutes": minutes}, splits=[split])
    return {name: method.to_dict() for name, method in result.methods.items()}


def by_window(clips: Prepared, options: Options) -> dict:
    """Hold out a fifth of every clip's windows, and score each of those windows alone."""
    rng, recordings, held = np.random.default_rng(0), [], []
    with tempfile.TemporaryDirectory() as folder:
        for number, one in enumerate(clips.recordings):
            with np.load(one.window_file) as stored:
                mels = rng.permutation(stored["mels"])
            test, learn = np.split(mels, [len(mels) // 5])
            np.savez(path := Path(folder, f"{number}.npz"), mels=learn, features=np.empty((len(learn), 0), "f4"))
            recordings.append(replace(one, window_file=path))
            held.append(test)
        # Validation by a random clip, blind to artists, as anyone who splits windows would have it.
        grouping = replace(clips.grouping, groups=np.arange(len(held)))
        model = fit_model(replace(clips, recordings=tuple(recordings), grouping=grouping), options)
    right = [
        model.logits(mels[:, 0, :0], mels).argmax(1) == k
        for mels, k in zip(held, clips.labels, strict=True)
        if len(mels)
    ]
    return {"accuracy": float(np.concatenate(right).mean())}


def on_tala(data: Path, arch: str, protocol: str, minutes: float) -> dict:
    """Each recording is held out once: with its source, or in one of five random folds."""
    dataset = load_dataset(data / "tala" / "labels.csv")
    examples = tuple(replace(example, group=example.fields["source"]) for example in dataset.examples)
    if arch == "tala":
        return {"accuracy": float(np.mean([taalash.find_tala(one.path).best == one.label for one in examples]))}
    clips = prepared(replace(dataset, examples=examples))
    keys = np.array([example.group for example in clips.examples])
    if protocol == "random":
        keys = np.random.default_rng(0).permutation(len(keys)) % 5
    folds = [(np.flatnonzero(keys != key), np.flatnonzero(keys == key)) for key in np.unique(keys)]
    return {
        "accuracy": validation.measure(clips, folds, Options(arch, settings={"minutes": minutes}), protocol).accuracy
    }


def _run(data: Path, function: Callable, *arguments) -> dict:
    path = cache_dir("benchmarks", "convdeconv") / f"{function.__name__} {' '.join(map(str, arguments))}.json"
    if not path.exists():
        torch.set_num_threads(1)
        path.write_text(json.dumps(function(data, *arguments)))
    return json.loads(path.read_text())


def run_all(data: Path, jobs: dict[object, Job]) -> dict[object, dict]:
    with ProcessPoolExecutor(mp_context=get_context("spawn"), max_tasks_per_child=1) as pool:
        futures = {key: pool.submit(_run, data, *job) for key, job in jobs.items()}
        return {key: future.result() for key, future in futures.items()}


def by_split(results: dict, name: str) -> list[str]:
    return [percent(results[name, split]["accuracy"]) if (name, split) in results else "" for split in SPLITS]


def headline(data: Path, _: float) -> None:
    """The default settings."""
    runs = [("none", "windows"), *product(("none", "musicnn"), ("random", "filtered"))]
    results = run_all(data, {run: (on_gtzan, "convdeconv", *run, {}) for run in runs})

    def row(encoder: str) -> tuple:
        own = results[encoder, "filtered"]
        return f"`--encoder {encoder}`", *by_split(results, encoder), f"{own['seconds'] / 60:.1f} min", own["epochs"]

    print_table(("", *SPLITS.values(), "Training, one core", "Epochs"), map(row, ("musicnn", "none")))


def gtzan(data: Path, minutes: float) -> None:
    budget = {"minutes": minutes}
    jobs = {split: (papers_comparison, split, minutes) for split in ("random", "honest")}
    jobs["windows"] = (on_gtzan, "convdeconv", "none", "windows", budget)
    jobs |= {part: (on_gtzan, "convdeconv", "none", "filtered", budget | {part: False}) for part in ABLATIONS}
    results = run_all(data, jobs)
    rows = []
    for name, own in results["honest"].items():
        windows = percent(results["windows"]["accuracy"]) if name.endswith("alone") else ""
        figures = map(percent, (results["random"][name]["random"], own["honest"]))
        rows.append((name, f"{own['paper']:.2%}" if own["paper"] else "", windows, *figures, own["honest_epochs"]))
    for part, name in ABLATIONS.items():
        rows.append((f"alone, without {name}", "", "", "", percent(results[part]["accuracy"]), results[part]["epochs"]))
    print_table(("", "Paper", *SPLITS.values(), "Epochs"), rows)


def tala(data: Path, _: float) -> None:
    jobs = {(arch, split): (on_tala, arch, split, TALA_MINUTES) for arch in ARCHS for split in ("random", "source")}
    results = run_all(data, jobs | {"tala": (on_tala, "tala", "source", 0)})
    rows = [(arch, *(percent(results[arch, split]["accuracy"]) for split in ("random", "source"))) for arch in ARCHS]
    print_table(
        ("", "Random folds", "Source left out"), [*rows, ("`taalash tala`", "", percent(results["tala"]["accuracy"]))]
    )


def cost(data: Path, _: float) -> None:
    """Training speed on one core and two, and one 30 s clip from process start to answer. Needs a quiet machine."""
    dataset = load_dataset(data / "gtzan" / "filtered.csv").only(["train"])
    few = replace(
        dataset,
        examples=tuple(e for name in ("jazz", "pop") for e in [e for e in dataset.examples if e.label == name][::20]),
    )
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for arch in ARCHS:
            speeds = []
            for cores in (1, 2):
                torch.set_num_threads(cores)
                model = taalash.train(few, Path(folder, "m"), arch=arch, encoder="none", settings={"minutes": 0.08})
                speeds.append(f"{model.card['details']['windows_a_second']:.0f}")
            run = measure([*TAALASH, "classify", dataset.examples[0].path, "-m", Path(folder, "m")])
            rows.append(
                (
                    arch,
                    f"{model.card['parameters'] / 1e6:.1f} M",
                    *speeds,
                    f"{run.seconds:.1f} s",
                    f"{run.peak_mb:.0f} MB",
                )
            )
    print_table(("", "Parameters", "Windows a second, one core", "Two cores", "One clip", "Its peak memory"), rows)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--minutes", type=float, default=4.0, help="each network's training steps on GTZAN")
    arguments.add_argument("--fresh", action="store_true")
    options, parts = chosen_parts(arguments, headline, gtzan, tala, cost)
    if options.fresh:
        shutil.rmtree(cache_dir("benchmarks", "convdeconv"))
    for part in parts:
        part(options.data, options.minutes)
        print()
