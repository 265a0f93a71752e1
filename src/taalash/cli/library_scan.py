"""`taalash scan`, and the commands for a person's labels."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from taalash.cli.library_search import ListFormat, print_tracks
from taalash.cli.messages import say, status_line
from taalash.cli.options import ClusterOption, EncoderFoldersOption, FormatOption
from taalash.cli.output import Format, print_document, print_table
from taalash.core.errors import UsageError

if TYPE_CHECKING:
    from taalash.genre.model import Model
    from taalash.library import Library

PathsArgument: TypeAlias = Annotated[list[Path], typer.Argument(help="Folders and files.", readable=False)]
LibraryModelOption: TypeAlias = Annotated[
    str | None,
    typer.Option("--model", "-m", metavar="MODEL", help="A built-in model or a file. The library remembers it."),
]


def scan(
    paths: PathsArgument,
    model: LibraryModelOption = None,
    encoder: EncoderFoldersOption = None,
    workers: Annotated[int | None, typer.Option(min=1, max=512, help="Processes; one a core by default.")] = None,
    cluster: ClusterOption = None,
    timeout: Annotated[float, typer.Option(min=0.1, max=86_400, help="Seconds that one file may take.")] = 120,
    retry: Annotated[bool, typer.Option("--retry", help="Try again the files that ran out of time.")] = False,
    forget_missing: Annotated[
        bool, typer.Option("--forget-missing", help="Drop missing tracks even if a drive may be unmounted.")
    ] = False,
    form: FormatOption = Format.table,
) -> None:
    """Add folders to the library, or bring it up to date with them."""
    from taalash.library import Library, Query, ScanOptions
    from taalash.library.library import roots_of

    library = Library()
    options = ScanOptions(workers=workers, cluster=cluster, timeout=timeout, retry=retry, forget_missing=forget_missing)
    report = library.scan(paths, chosen_model(library, model, encoder), options=options, progress=status_line)
    if report.unreachable:
        say(
            f"{report.unreachable} missing track(s) are kept, as a drive may be unmounted; --forget-missing drops them."
        )
    elif not (report.tracks or report.removed or report.failed):
        raise UsageError(f"no audio files were found in {', '.join(map(str, paths))}")
    if form in (Format.jsonl, Format.csv):
        tracks = (track for root in roots_of(paths) for track in library.each(Query(under=root)))
        print_tracks(tracks, ListFormat(form))
    else:
        summary = {"model": library.model_name, **asdict(report)}
        lines = [(name.replace("_", " ").capitalize(), str(value)) for name, value in summary.items() if value]
        print_document(summary, form, lambda: print_table(lines))
    if report.failed:
        raise typer.Exit(1)


def chosen_model(library: "Library", name: str | None, encoder_folders: list[Path] | None) -> "Model | None":
    """The model that the options name, or None for the library's own."""
    from taalash.genre.model import load_model

    if name is None and not encoder_folders:
        return None
    return load_model(name or library.model_name, encoder_folders=encoder_folders or ())


def label(
    paths: PathsArgument,
    genre: Annotated[str | None, typer.Option("--genre", metavar="NAME", help="The label to give.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Take the label away.")] = False,
    form: FormatOption = Format.table,
) -> None:
    """Give scanned tracks a genre of your own, which overrides the model's."""
    from taalash.library import Library, Query

    if clear == (genre is not None):
        raise UsageError("give either --genre NAME or --clear")
    library = Library()
    found = {path: [track.id for track in library.each(Query(under=path)) if track.recording] for path in paths}
    for path, ids in found.items():
        if not ids:
            raise UsageError("the library has no readable track there; scan it first", path)
    print_tracks((library.set_label(track, genre) for ids in found.values() for track in ids), ListFormat(form))


def labels() -> None:
    """Print your labels as a manifest that `taalash train` reads."""
    from taalash.library import Library

    print(Library().labels_manifest(), end="")
