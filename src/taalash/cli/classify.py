"""`taalash classify`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from taalash.cli.messages import say, status_line
from taalash.cli.options import EncoderFoldersOption, FormatOption, ModelOption
from taalash.cli.output import Column, Format, Row, clock, print_rows
from taalash.cli.side_files import LabelsOption
from taalash.core.errors import UsageError

if TYPE_CHECKING:
    from taalash.core.results import Result


def classify(
    paths: Annotated[
        list[Path], typer.Argument(help="Files and folders, one feature table, or - for a stream.", readable=False)
    ],
    model: ModelOption = "default",
    full: Annotated[bool, typer.Option("--full", help="Hear all of a long track, not excerpts.")] = False,
    timeline: Annotated[bool, typer.Option("--timeline", help="Divide each recording into sections.")] = False,
    smoother: Annotated[
        str | None, typer.Option(metavar="NAME", help="For the timeline: bryson-frazier, fixed-lag, unscented or none.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE.png", help="Draw the timeline.")] = None,
    labels: LabelsOption = None,
    encoder: EncoderFoldersOption = None,
    form: FormatOption = Format.table,
) -> None:
    """Name the genre of files and folders."""
    from taalash.audio import find_audio
    from taalash.genre.model import classify_all, load_model

    loaded = load_model(model, encoder_folders=encoder or ())
    results: Iterable[Result]
    timeline = timeline or bool(smoother or plot or labels)
    if Path("-") in paths:
        from taalash.cli.timeline import show_stream

        if len(paths) > 1 or plot or labels or smoother not in (None, "fixed-lag"):
            raise UsageError("a stream is read alone, with the fixed-lag smoother, and has no plot or label track")
        return show_stream(loaded, form)
    if len(paths) == 1 and paths[0].suffix.lower() in (".csv", ".tsv") and loaded.recipe.columns and not timeline:
        from taalash.evaluation.evaluate import classify_table

        results = classify_table(paths[0], loaded)
        total = len(results)
    else:
        files = list(find_audio(paths))
        if not files:
            raise UsageError(f"no audio files were found in {', '.join(map(str, paths))}")
        if timeline:
            from taalash.cli.timeline import show_timelines

            return show_timelines(files, loaded, smoother, {"plot": plot, "labels": labels}, form)
        results, total = classify_all(files, loaded, full=full), len(files)
    print_results(results, total, loaded.labels, form)


def print_results(results: Iterable["Result"], total: int, labels: Sequence[str], form: Format) -> None:
    """Print rows as they come, with progress and warnings, and exit with 1 if a file failed."""
    failed = False

    def rows() -> Iterator[Row]:
        nonlocal failed
        for done, result in enumerate(results, start=1):
            failed |= result.status == "error"
            for warning in result.warnings:
                say(f"Warning: {result.path}: {warning}")
            yield result.to_dict()
            status_line("Classifying", done, total)

    def csv_row(row: Row) -> Row:
        return {key: row[key] for key in ("path", "status", "label", "duration", "error")} | score_cells(row, labels)

    columns = (
        *genre_columns(labels),
        Column("Length", 7, lambda row: clock(row["duration"])),
        Column("File", 0, lambda row: row["error"] or row["path"]),
    )
    print_rows(rows(), form, columns, csv_row)
    if failed:
        raise typer.Exit(1)


def score_cells(row: Row, labels: Iterable[str]) -> dict[str, float | None]:
    """A row's scores as CSV columns."""
    return {f"score_{label}": (row["scores"] or {}).get(label) for label in labels}


def genre_columns(labels: Sequence[str]) -> tuple[Column, Column]:
    """A table's columns for the answer and its two highest scores."""
    width = min(24, max(map(len, labels)))
    return (
        Column("Genre", max(9, width), lambda row: row["label"] or row["status"].replace("_", " ")),
        Column("Best scores", 2 * width + 11, _best_scores),
    )


def _best_scores(row: Row) -> str:
    return ", ".join(f"{label} {score:.0%}" for label, score in list((row["scores"] or {}).items())[:2])
