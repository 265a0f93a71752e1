"""`taalash find` and `taalash similar`."""

import io
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from taalash.cli.genre_rows import answer_text, score_cells
from taalash.cli.messages import say
from taalash.cli.options import OverwriteOption
from taalash.cli.output import Column, Format, Row, clock, print_rows
from taalash.core.errors import UsageError

if TYPE_CHECKING:
    from taalash.library import Library, Track


class ListFormat(StrEnum):
    """The usual formats, and a playlist."""

    table = "table"
    json = "json"
    jsonl = "jsonl"
    csv = "csv"
    m3u8 = "m3u8"


Sort = StrEnum("Sort", ["path", "confidence", "doubt", "tempo"])
Status = StrEnum("Status", ["ok", "unsure", "not_music", "too_short", "error"])
Origin = StrEnum("Origin", ["user", "tags", "names"])
ListFormatOption: TypeAlias = Annotated[
    ListFormat | None, typer.Option("--format", help="How to print the tracks: a table, or as -o's suffix says.")
]
OutputOption: TypeAlias = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file, as UTF-8.")
]
RelativeOption: TypeAlias = Annotated[
    bool, typer.Option("--relative", help="Give a playlist's paths from its own folder, or else the current one.")
]
GenreOption: TypeAlias = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Only this genre or family. Repeat it for any of several.")
]
TalaOption: TypeAlias = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Only this tala. Repeat it for any of several.")
]

_TEMPO_MARGIN = 0.05
_COLUMNS = (
    Column("Genre", 30, lambda row: _genre_text(row)),
    Column("Tala", 14, lambda row: _tala_text(row)),
    Column("Length", 7, lambda row: clock(row["duration"])),
    Column("File", 0, lambda row: row["error"] or _file_text(row)),
)


def find(
    words: Annotated[list[str] | None, typer.Argument(help="Words in the path, title, artist or album.")] = None,
    genre: GenreOption = None,
    tala: TalaOption = None,
    tempo: Annotated[
        str | None, typer.Option(metavar="LOW-HIGH", help="Matras a minute: 80-120, 160-, or 100 for about 100.")
    ] = None,
    min_confidence: Annotated[float | None, typer.Option(min=0, max=1, help="From 0 to 1.")] = None,
    max_confidence: Annotated[float | None, typer.Option(min=0, max=1, help="From 0 to 1.")] = None,
    status: Annotated[list[Status] | None, typer.Option(help="Only tracks of this status.")] = None,
    origin: Annotated[list[Origin] | None, typer.Option(help="Only tracks whose label came from here.")] = None,
    under: Annotated[Path | None, typer.Option(metavar="DIR", help="Only tracks in this folder.")] = None,
    sort: Annotated[Sort, typer.Option(help="`doubt` puts the least certain first.")] = Sort.path,
    limit: Annotated[int | None, typer.Option("--limit", "-n", min=1, help="At most this many.")] = None,
    form: ListFormatOption = None,
    output: OutputOption = None,
    relative: RelativeOption = False,
    overwrite: OverwriteOption = False,
) -> None:
    """Search the scanned library."""
    from taalash.library import Library, Order, Query

    slowest, fastest = _tempo_range(tempo) if tempo else (None, None)
    query = Query(
        text=" ".join(words or ()),
        genres=genre or (),
        talas=tala or (),
        statuses=status or (),
        origins=origin or (),
        min_tempo=slowest,
        max_tempo=fastest,
        min_confidence=min_confidence,
        max_confidence=max_confidence,
        under=under,
    )
    library = Library()
    with printing_to(output, library, overwrite):
        tracks = library.each(query, order=Order(sort), limit=limit)
        found = print_tracks(library, tracks, _format_of(form, output), relative_to=_base(relative, output))
    if not found:
        say(_why_nothing(library, genre or (), tala or ()))


def _why_nothing(library: "Library", genre_names: Sequence[str], tala_names: Sequence[str]) -> str:
    from taalash.theory import genres
    from taalash.theory.vocabulary import tala_spellings

    if not library.count():
        return "The library is empty; fill it with `taalash scan DIR`."
    sentences = ["No track matches."]
    for spellings, names in ((genres.spellings(), genre_names), (tala_spellings(), tala_names)):
        sentences += [f"Did you mean {near}?" for n in names if not spellings.name(n) and (near := spellings.near(n))]
    if genre_names:
        sentences.append(f"The library's genres: {', '.join([*library.genres(), *library.families()]) or 'none'}.")
    return " ".join(sentences)


def similar(
    file: Annotated[Path, typer.Argument(help="Any recording or album's folder, scanned or not.", readable=False)],
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=1000, help="How many tracks.")] = 10,
    genre: GenreOption = None,
    tala: TalaOption = None,
    form: ListFormatOption = None,
    output: OutputOption = None,
    relative: RelativeOption = False,
    overwrite: OverwriteOption = False,
) -> None:
    """List the library's tracks that sound most like a file or an album."""
    from taalash.library import Library, Query

    library, alike = Library(), Column("Alike", 5, lambda row: f"{row['similarity']:.2f}")
    with printing_to(output, library, overwrite, file):
        tracks = library.similar(file, Query(genres=genre or (), talas=tala or ()), limit=limit)
        print_tracks(library, tracks, _format_of(form, output), alike, relative_to=_base(relative, output))
    if not tracks:
        say("The library holds no other track that matches; add some with `taalash scan DIR`.")


def _format_of(form: ListFormat | None, output: Path | None) -> ListFormat:
    suffix = output.suffix.lower().removeprefix(".") if output else ""
    return form or ListFormat.__members__.get("m3u8" if suffix == "m3u" else suffix, ListFormat.table)


def _base(relative: bool, output: Path | None) -> Path | None:
    return (output.parent if output else Path()) if relative else None


@contextmanager
def printing_to(output: Path | None, library: "Library", overwrite: bool, *inputs: Path) -> Iterator[None]:
    """What the block prints goes to `output`, if there is one. PowerShell's `>` would write UTF-16."""
    if output is None:
        yield
        return
    from taalash.core.outputs import check_outputs, write_text_output

    is_track = library.get(output) is not None
    check_outputs(output, inputs=[*inputs, *library.folder.iterdir(), *[output] * is_track], overwrite=overwrite)
    with redirect_stdout(io.StringIO()) as printed:
        yield
    write_text_output(output, printed.getvalue())


def print_tracks(
    library: "Library",
    tracks: Iterable["Track"],
    form: ListFormat,
    *first_columns: Column,
    relative_to: Path | None = None,
) -> int:
    """Print tracks as they come, and return how many there were."""
    from taalash.library import m3u8

    count, labels = 0, library.scored_labels() if form is ListFormat.csv else []

    def counted() -> Iterable["Track"]:
        nonlocal count
        for track in tracks:
            count += 1
            yield track

    def csv_row(row: Row) -> Row:
        plain = {name: value for name, value in row.items() if name != "scores"}
        return plain | {"genre_tags": "; ".join(row["genre_tags"])} | score_cells(row, labels)

    if form is ListFormat.m3u8:
        print(m3u8(counted(), relative_to=relative_to), end="")
    else:
        print_rows((track.to_dict() for track in counted()), Format(form), (*first_columns, *_COLUMNS), csv_row)
    return count


def _genre_text(row: Row) -> str:
    if row["given_label"]:
        return f"{row['given_label']} ({'given' if row['origin'] == 'user' else 'from ' + row['origin']})"
    if row["status"] == "unsure" and row["guess"]:
        return f"{row['family'] or 'unsure'} ({row['guess']}? {row['confidence']:.0%})"
    return answer_text(row)


def _tala_text(row: Row) -> str:
    return f"{row['tala']} {row['matras_per_minute']:.0f}" if row["matras_per_minute"] else row["tala"] or ""


def _file_text(row: Row) -> str:
    return f"{row['path']} at {clock(row['start'])} {row['title'] or ''}" if row["part"] else str(row["path"])


def _tempo_range(text: str) -> tuple[float, float]:
    low, dash, high = text.partition("-")
    try:
        if not dash:
            return float(low) * (1 - _TEMPO_MARGIN), float(low) * (1 + _TEMPO_MARGIN)
        return float(low or 0), float(high or math.inf)
    except ValueError as error:
        raise UsageError(f"--tempo takes a number or a range such as 80-120, not {text!r}") from error
