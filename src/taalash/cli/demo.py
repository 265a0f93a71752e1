"""`taalash demo`."""

from pathlib import Path
from typing import Annotated

import typer

from taalash.cli.classify import classify
from taalash.cli.messages import say
from taalash.cli.options import FormatOption
from taalash.cli.output import Format


def demo(
    folder: Annotated[Path, typer.Argument(help="Where to put the recordings.")] = Path("demo"),
    form: FormatOption = Format.table,
) -> None:
    """Synthesise a few recordings and classify them."""
    from taalash.demo import write_demo

    paths = write_demo(folder)
    say(f"{len(paths)} synthesised recordings are in {folder}. Play them, and compare:")
    classify(paths, form=form)
