"""`taalash tag` and `taalash undo`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Annotated

import typer

from taalash.cli.library_scan import LibraryModelOption, PathsArgument, chosen_model
from taalash.cli.messages import say, status_line
from taalash.cli.options import EncoderFoldersOption, FormatOption
from taalash.cli.output import Column, Format, Row, print_rows
from taalash.core.errors import UsageError

_COLUMNS = (
    Column("Action", 11, lambda row: row["action"]),
    Column("Genre", 13, lambda row: _field(row["genre"])),
    Column("Tala", 10, lambda row: _field(row["tala"])),
    Column("Genre before", 13, lambda row: ", ".join(row["old_genres"])),
    Column("File", 0, lambda row: row["error"] or row["path"] + (f" ({row['note']})" if row["note"] else "")),
)


def tag(
    paths: PathsArgument,
    write: Annotated[bool, typer.Option("--write", help="Change the files. Without it, nothing is changed.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace genres and talas that you set.")] = False,
    model: LibraryModelOption = None,
    encoder: EncoderFoldersOption = None,
    form: FormatOption = Format.table,
) -> None:
    """Show the genre and tala tags that files would get, or write them."""
    from taalash.library import Library, tags

    library = Library()
    report = library.scan(paths, chosen_model(library, model, encoder), progress=status_line)
    if not (report.tracks or report.failed):
        raise UsageError(f"no audio files were found in {', '.join(map(str, paths))}")
    rows = (
        {"path": track.path, "status": track.status, "label": track.label} | change.to_dict()
        for track, change in tags.tag(library, paths, write=write, overwrite=overwrite)
    )
    actions = _print_changes(rows, "Tagging", report.tracks, form)
    if actions["would write"]:
        say(f"Nothing was changed. Add --write to tag {actions['would write']} file(s).")
    if actions["written"]:
        say(f"Tagged {actions['written']} file(s). `taalash undo` takes that back.")
    if actions["error"] or report.failed:
        raise typer.Exit(1)


def undo(
    give_up: Annotated[bool, typer.Option("--give-up", help="Do not keep files that fail for another try.")] = False,
    form: FormatOption = Format.table,
) -> None:
    """Take back the latest run of `tag --write`. Each further call goes one run further back."""
    from taalash.library import Library, tags

    rows = (change.to_dict() for change in tags.undo(Library(), give_up=give_up))
    actions = _print_changes(rows, "Undoing", None, form)
    if not actions:
        say("There is nothing to undo.")
    if actions["error"]:
        if not give_up:
            say("The next `undo` tries the failed files again; `undo --give-up` moves past them.")
        raise typer.Exit(1)


def _print_changes(rows: Iterable[Row], stage: str, total: int | None, form: Format) -> Counter[str]:
    actions: Counter[str] = Counter()

    def counted() -> Iterator[Row]:
        for row in rows:
            actions[row["action"]] += 1
            yield row
            status_line(stage, actions.total(), total)

    print_rows(counted(), form, _COLUMNS)
    return actions


def _field(text: str | None) -> str:
    return "(removed)" if text == "" else text or ""
