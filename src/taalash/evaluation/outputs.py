"""The files that `evaluate` and `compare` write when asked."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from taalash.core.errors import UsageError
from taalash.core.outputs import check_outputs
from taalash.core.storage import PathLike
from taalash.evaluation.result import Evaluation, write_rows


class Outputs(NamedTuple):
    """An HTML report and a CSV of predictions, each optional."""

    report: PathLike | None
    predictions: PathLike | None

    def check(self, inputs: Sequence[PathLike], *, overwrite: bool) -> None:
        """Refuse before the work what could not be written after it."""
        if self.report and self.predictions and os.path.realpath(self.report) == os.path.realpath(self.predictions):
            raise UsageError("the report and the predictions need a file each", self.report)
        check_outputs(*self, inputs=inputs, overwrite=overwrite)

    def write(self, evaluations: Sequence[Evaluation], *, title: str) -> None:
        if self.predictions:
            write_rows(evaluations, self.predictions)
        if self.report:
            from taalash.evaluation.report import write_report  # Matplotlib is slow to import

            write_report(evaluations, self.report, title=title)
