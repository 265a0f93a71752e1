"""`taalash classify --timeline` and `taalash classify -`."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import typer

from taalash.cli.classify import genre_columns, score_cells
from taalash.cli.messages import say, status_line
from taalash.cli.output import Column, Format, Row, clock, print_rows
from taalash.cli.side_files import side_files
from taalash.core.errors import AudioError
from taalash.genre import timeline_views
from taalash.genre.model import Model
from taalash.genre.timeline import follow, timeline


def show_timelines(
    files: Sequence[Path], model: Model, smoother: str | None, outputs: dict[str, Path | None], form: Format
) -> None:
    """JSON has a row a file, holding its sections; the table and CSV have a row a section."""
    targets = {option: side_files(option, where, files, "timeline") for option, where in outputs.items() if where}
    writers = {"plot": timeline_views.write_plot, "labels": timeline_views.write_labels}
    failed = False

    def rows() -> Iterator[Row]:
        nonlocal failed
        for number, file in enumerate(files):
            result = timeline(file, model, smoother=smoother, progress=status_line)
            failed |= result.status == "error"
            for warning in result.warnings:
                say(f"Warning: {result.path}: {warning}")
            for option, paths in targets.items() if result.sections else ():
                writers[option](result, paths[number])
            row = result.to_dict()
            if form in (Format.json, Format.jsonl):
                yield row
            else:
                yield from (row | section for section in row["sections"] or [{"start": None, "end": None}])

    _print_sections(rows(), model, form)
    if failed:
        raise typer.Exit(1)


def show_stream(model: Model, form: Format) -> None:
    """A row for every three seconds of standard input."""
    failed = False

    def rows() -> Iterator[Row]:
        nonlocal failed
        try:
            for section in follow(sys.stdin.buffer, model):
                yield {"path": "-", **asdict(section), "duration": round(section.end - section.start, 3), "error": None}
        except AudioError as error:
            failed = True
            blank = dict.fromkeys(("start", "end", "label", "scores", "duration"))
            yield {"path": "-", "status": "error", **blank, "error": f"standard input: {error}"}

    _print_sections(rows(), model, form)
    if failed:
        raise typer.Exit(1)


def _print_sections(rows: Iterable[Row], model: Model, form: Format) -> None:
    columns = (
        Column("From", 7, lambda row: clock(row["start"])),
        Column("To", 7, lambda row: clock(row["end"])),
        *genre_columns(model.labels),
        Column("File", 0, lambda row: row["error"] or row["path"]),
    )
    plain = ("path", "start", "end", "status", "label", "error")
    print_rows(rows, form, columns, lambda row: {key: row[key] for key in plain} | score_cells(row, model.labels))
