"""Cat Swarm against NiaPy's on the paper's network (10, 15, 11), at equal evaluations.

python -m benchmarks.swarm_speed

The rows are the tabla table's ten best features, a random 80 %. NiaPy is timed with two objectives for one
network: plain NumPy as its users would write it, and taalash's own tuned one.
"""

import time

import numpy as np
from niapy.algorithms.basic import CatSwarmOptimization
from niapy.problems import Problem
from niapy.task import Task
from threadpoolctl import threadpool_limits

from benchmarks.common import parser, print_table
from taalash.datasets.load import load_dataset
from taalash.datasets.splits import random_split
from taalash.training import swarms
from taalash.training.assemble import as_examples
from taalash.training.donn.inputs import Inputs
from taalash.training.donn.network import Network, PopulationLoss, Rows, Shape
from taalash.training.prepared import prepare
from taalash.training.train import choose_recipe

SHAPE, EVALUATIONS, SEEDS = Shape(10, 15, 11), 5730, range(5)  # 30 cats for 100 rounds


def plain_loss(position: np.ndarray, rows: Rows) -> float:
    logits = Network.whole(SHAPE, position).logits(rows.inputs)
    logits -= logits.max(axis=1, keepdims=True)
    return (
        rows.weights @ (np.log(np.exp(logits).sum(axis=1)) - logits[np.arange(len(logits)), rows.labels]) / len(logits)
    )


def main() -> None:
    dataset = load_dataset(parser(__doc__).parse_args().data / "tables" / "tabla-features.csv")
    examples = as_examples(prepare(dataset, choose_recipe(dataset, "donn", None)))
    learn, _ = random_split(examples.labels)
    rows = Inputs.fitted(examples, learn, SHAPE.inputs).to_learn(examples, learn)

    objective = PopulationLoss(SHAPE, rows)

    def ours(seed: int) -> float:
        return swarms.search("cat", objective, SHAPE.size, rounds=None, evaluations=EVALUATIONS, seed=seed).loss

    def niapy(loss):
        class Peer(Problem):
            def _evaluate(self, position: np.ndarray) -> float:
                return loss(position)

        return lambda seed: CatSwarmOptimization(seed=seed).run(Task(Peer(SHAPE.size, -1, 1), max_evals=EVALUATIONS))[1]

    table, base = [], None
    runners = {
        "taalash": ours,
        "NiaPy, plain objective": niapy(lambda position: plain_loss(position, rows)),
        "NiaPy, tuned objective": niapy(lambda position: objective(position[None].astype(np.float32))[0]),
    }
    for name, run in runners.items():
        losses, seconds = [], []
        for seed in SEEDS:
            began = time.perf_counter()
            losses.append(run(seed))
            seconds.append(time.perf_counter() - began)
        base = base or np.median(seconds)
        ratio = f"{np.median(seconds) / base:.1f}"
        table.append((name, f"{np.median(seconds):.3f} s", ratio, f"{np.mean(losses):.2f} ± {np.std(losses):.2f}"))
    print_table(("", "Time", "Against taalash", "Loss reached"), table)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
