"""What each part of the dual-optimised network contributes, over five seeds.

python -m benchmarks.donn_table [DATA ...]

Without DATA: the three feature tables and GTZAN's audio. DATA is anything that `taalash train` reads. Each seed
holds out a fifth of the rows: at random, or one grouped or blocked fold, or the data's own test rows. The rest
is split again for validation, and no network here learns from those validation rows.
"""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import parser, print_table
from taalash.core.progress import no_progress
from taalash.datasets.load import load_dataset
from taalash.datasets.splits import random_split
from taalash.evaluation.folds import honest_folds
from taalash.training import donn
from taalash.training.assemble import as_examples, tuning_folds
from taalash.training.prepared import Prepared
from taalash.training.protocol import Options
from taalash.training.swarms import SWARMS
from taalash.training.train import choose_recipe, prepare_training

SEEDS = range(5)
SPARSITY = "Share of parameters left by pruning"
USUAL = (
    "tables/gtzan-features.csv",
    "tables/indian-genre-features.csv",
    "tables/tabla-features.csv",
    "gtzan/filtered.csv",
)


def one_run(data: Prepared, protocol: str, seed: int) -> dict[str, float]:
    """Each method's accuracy on one split."""
    if protocol == "random":
        data, (learn, held) = data.without_split(), random_split(data.labels, seed=seed)
    else:
        folds = honest_folds(data, 0)[1]
        learn, held = folds[seed % len(folds)]
    fold = tuple(learn[part] for part in tuning_folds(data.subset(learn), seed)[0][0])
    examples, results = as_examples(data), {}

    def scorer(inputs):
        test = inputs.to_score(examples, held)
        return lambda network: float(np.mean(network.logits(test.inputs).argmax(axis=1) == test.labels))

    pipeline, inputs = donn.prepared_pipeline(examples, fold, Options("donn", seed))
    accuracy = scorer(inputs)
    results["Plain Adam"] = accuracy(pipeline.trained(pipeline.start("none")))
    for swarm in reversed(SWARMS):  # Cat Swarm last, since the pruning starts from it
        found = pipeline.start(swarm)
        results[f"{swarm.capitalize()} swarm alone"] = accuracy(found)
        results[f"{swarm.capitalize()} swarm, then Adam"] = accuracy(whole := pipeline.trained(found))
    pruned = pipeline.pruned(whole, "obd")
    rounds = sum(one["outcome"] == "kept" for one in pipeline.rounds)
    results["Cat, Adam, Optimal Brain Damage"] = accuracy(pruned)
    for method in ("magnitude", "random"):
        results[f"Cat, Adam, {method} pruning"] = accuracy(pipeline.pruned(whole, method, forced_rounds=rounds))
    results[SPARSITY] = pruned.parameters / whole.shape.size

    paper, inputs = donn.prepared_pipeline(examples, fold, Options("donn", seed, {"preset": "paper"}))
    whole = paper.trained(paper.start(paper.settings["swarm"]))
    results["`--preset paper`, all steps"] = scorer(inputs)(paper.without_idle_neurons(paper.pruned(whole, "obd")))
    return results


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("sets", nargs="*", type=Path, metavar="DATA")
    options = arguments.parse_args()
    columns = {}
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        for path in options.sets or [options.data / name for name in USUAL]:
            dataset = load_dataset(path)
            data = prepare_training(dataset, choose_recipe(dataset, "donn", None), None, no_progress)
            for protocol in ("random", honest_folds(data, 0)[0]):
                columns[f"{path.stem}, {protocol}"] = [pool.submit(one_run, data, protocol, seed) for seed in SEEDS]
    results = [[future.result() for future in futures] for futures in columns.values()]

    def cell(runs: list[dict[str, float]], method: str) -> str:
        values = [100 * run[method] for run in runs]
        return f"{np.mean(values):.1f} ± {np.std(values, ddof=1):.1f}"

    print_table(("Top-1, %", *columns), ((name, *(cell(runs, name) for runs in results)) for name in results[0][0]))


if __name__ == "__main__":
    main()
