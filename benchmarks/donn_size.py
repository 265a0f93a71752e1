"""`donn` beside `probe`: accuracy and non-zero parameters.

python -m benchmarks.donn_size
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import taalash
from benchmarks.common import parser, percent, print_table


def rows(data: Path) -> Iterator[tuple[str, ...]]:
    gtzan = data / "gtzan" / "filtered.csv"
    for arch in ("probe", "donn"):
        result = taalash.evaluate(taalash.train(gtzan, arch=arch), gtzan)
        yield "GTZAN filtered test, musicnn features", f"`{arch}`", percent(result.accuracy), f"{result.parameters:,}"
    tabla = data / "tables" / "tabla-features.csv"
    for name, settings in (("`donn`", {}), ("`donn --preset paper`", {"preset": "paper"})):
        runs = [taalash.compare(tabla, ["donn"], seed=seed, folds=1, settings=settings)[1] for seed in range(5)]
        accuracy, parameters = np.mean([(run.accuracy, run.parameters) for run in runs], axis=0)
        yield "Tabla table, random 80:20, mean of five", name, percent(accuracy), f"{parameters:,.0f}"


if __name__ == "__main__":
    print_table(("", "Model", "Top-1", "Non-zero parameters"), rows(parser(__doc__).parse_args().data))
