"""The command line: parse, call, show. Commands import what they need when they run, to start quickly."""

import io
import os
import sys
from typing import Annotated

import typer

from taalash import __version__
from taalash.cli import (
    classify,
    demo,
    evaluate,
    inspect,
    library_scan,
    library_search,
    library_tags,
    serve,
    tala,
    train,
)
from taalash.cli.messages import say, show_log_messages
from taalash.core.errors import TaalashError

app = typer.Typer(
    help="Name a recording's genre and tala, learn a collection's own genres, and organise a music library.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(classify.classify)
app.command()(tala.tala)
app.command()(train.train)
app.command()(evaluate.evaluate)
app.command()(evaluate.compare)
app.command()(inspect.inspect)
app.command()(library_scan.scan)
app.command()(library_search.find)
app.command()(library_search.similar)
app.command()(library_tags.tag)
app.command()(library_tags.undo)
app.command()(library_scan.label)
app.command()(library_scan.labels)
app.command()(serve.serve)
app.command()(demo.demo)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"taalash {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    # Work is spread over files; BLAS threads on top of that would only fight for the same cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def main() -> None:
    """Run a command. Exit status: 0 all done, 1 some file failed, 2 the call or the data is unusable."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    show_log_messages()
    try:
        app(prog_name="taalash")
    except (TaalashError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(2)
