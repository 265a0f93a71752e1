"""`taalash find` and `taalash similar`."""

import math
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from taalash.cli.messages import say
from taalash.cli.output import Column, Format, Row, clock, print_rows
from taalash.core.errors import UsageError

if TYPE_CHECKING:
    from taalash.library import Track


class ListFormat(StrEnum):
    """The usual formats, and a playlist."""

    table = "table"
    json = "json"
    jsonl = "jsonl"
    csv = "csv"
    m3u8 = "m3u8"


Sort = StrEnum("Sort", ["path", "confidence", "doubt", "tempo"])
Status = StrEnum("Status", ["ok", "unsure", "not_music", "too_short", "error"])
ListFormatOption: TypeAlias = Annotated[ListFormat, typer.Option("--format", help="How to print the tracks.")]
GenreOption: TypeAlias = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Only this genre. Repeat it for any of several.")
]
TalaOption: TypeAlias = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Only this tala. Repeat it for any of several.")
]

_TEMPO_MARGIN = 0.05
_COLUMNS = (
    Column("Genre", 13, lambda row: row["label"] or row["status"].replace("_", " ")),
    Column("Sure", 5, lambda row: _sureness(row)),
    Column("Tala", 14, lambda row: f"{row['tala']} {row['matras_per_minute'] or 0:.0f}" if row["tala"] else ""),
    Column("Length", 7, lambda row: clock(row["duration"])),
    Column("File", 0, lambda row: row["error"] or row["path"]),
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
    under: Annotated[Path | None, typer.Option(metavar="DIR", help="Only tracks in this folder.")] = None,
    sort: Annotated[Sort, typer.Option(help="`doubt` puts the least certain first.")] = Sort.path,
    limit: Annotated[int | None, typer.Option("--limit", "-n", min=1, help="At most this many.")] = None,
    form: ListFormatOption = ListFormat.table,
) -> None:
    """Search the scanned library."""
    from taalash.library import Library, Order, Query

    slowest, fastest = _tempo_range(tempo) if tempo else (None, None)
    query = Query(
        text=" ".join(words or ()),
        genres=genre or (),
        talas=tala or (),
        statuses=status or (),
        min_tempo=slowest,
        max_tempo=fastest,
        min_confidence=min_confidence,
        max_confidence=max_confidence,
        under=under,
    )
    library = Library()
    if not print_tracks(library.each(query, order=Order(sort), limit=limit), form):
        if not library.count():
            say("The library is empty; fill it with `taalash scan DIR`.")
        else:
            say("No track matches." + (f" The library's genres: {', '.join(library.genres())}." if genre else ""))


def similar(
    file: Annotated[Path, typer.Argument(help="Any recording, in the library or not.", readable=False)],
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=1000, help="How many tracks.")] = 10,
    genre: GenreOption = None,
    tala: TalaOption = None,
    form: ListFormatOption = ListFormat.table,
) -> None:
    """List the library's tracks that sound most like a file."""
    from taalash.library import Library, Query

    tracks = Library().similar(file, Query(genres=genre or (), talas=tala or ()), limit=limit)
    if not print_tracks(tracks, form, Column("Alike", 5, lambda row: f"{row['similarity']:.2f}")):
        say("The library holds no other track that matches; add some with `taalash scan DIR`.")


def print_tracks(tracks: Iterable["Track"], form: ListFormat, *first_columns: Column) -> int:
    """Print tracks as they come, and return how many there were."""
    from taalash.library import m3u8

    count = 0

    def counted() -> Iterable["Track"]:
        nonlocal count
        for track in tracks:
            count += 1
            yield track

    if form is ListFormat.m3u8:
        print(m3u8(counted()), end="")
    else:
        print_rows((track.to_dict() for track in counted()), Format(form), (*first_columns, *_COLUMNS))
    return count


def _sureness(row: Row) -> str:
    return "given" if row["given_label"] else "" if row["confidence"] is None else f"{row['confidence']:.0%}"


def _tempo_range(text: str) -> tuple[float, float]:
    low, dash, high = text.partition("-")
    try:
        if not dash:
            return float(low) * (1 - _TEMPO_MARGIN), float(low) * (1 + _TEMPO_MARGIN)
        return float(low or 0), float(high or math.inf)
    except ValueError as error:
        raise UsageError(f"--tempo takes a number or a range such as 80-120, not {text!r}") from error
