"""`taalash reproduce pavani` on several data sets, with no limit on time, as one table.

python -m benchmarks.donn_table [DATA ...]

Without DATA: the three feature tables and GTZAN's audio. DATA is anything that `taalash train` reads. Each seed
holds out a fifth of the rows: at random, or one grouped or blocked fold, or the data's own test rows. The rest
is split again for validation, and no network here learns from those validation rows.
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from math import inf
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import parser, print_table
from taalash.evaluation.papers import reproduce

USUAL = (
    "tables/gtzan-features.csv",
    "tables/indian-genre-features.csv",
    "tables/tabla-features.csv",
    "gtzan/filtered.csv",
)


def spread(shares) -> str:
    return f"{100 * np.mean(shares):.1f} ± {100 * np.std(shares, ddof=1):.1f}"


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("sets", nargs="*", type=Path, metavar="DATA")
    options = arguments.parse_args()
    paths = options.sets or [options.data / name for name in USUAL]
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        results = list(pool.map(partial(reproduce, "pavani", minutes=inf), paths))
    columns = {
        f"{path.stem}, {name}": {method.name: method.runs[split] for method in result.methods.values()}
        for path, result in zip(paths, results, strict=True)
        for split, name in (("random", "random"), ("honest", result.protocol))
    }
    rows = [(name, *(spread(runs[name].accuracies) for runs in columns.values())) for name in results[0].methods]
    sizes = ((runs["Cat, Adam, Optimal Brain Damage"], runs["Cat swarm alone"]) for runs in columns.values())
    left = (spread(np.divide(pruned.parameters, whole.parameters)) for pruned, whole in sizes)
    print_table(("Top-1, %", *columns), [*rows, ("Share of parameters left by pruning", *left)])


if __name__ == "__main__":
    main()
