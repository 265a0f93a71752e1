"""`taalash tala`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from taalash.cli.classify import score_cells
from taalash.cli.messages import say, status_line
from taalash.cli.options import FormatOption
from taalash.cli.output import Column, Format, Row, clock, print_rows
from taalash.cli.side_files import LabelsOption, side_files
from taalash.core.errors import AudioError, UsageError
from taalash.theory.talas import TALAS, Tala

if TYPE_CHECKING:
    from taalash.tala.result import TalaResult

_SAMS_SHOWN = 6


def tala(
    paths: Annotated[list[Path], typer.Argument(help="Files and folders.", readable=False)],
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Draw the waveform with sam, tali and khali.")
    ] = None,
    labels: LabelsOption = None,
    click: Annotated[
        Path | None, typer.Option(metavar="FILE.wav", help="Write the recording with a bell on every sam.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Let --click replace a recording.")] = False,
    form: FormatOption = Format.table,
) -> None:
    """Name the tala, its tempo and the time of every sam.

    With several recordings, give --plot, --labels and --click a folder.
    """
    from taalash.audio import find_audio
    from taalash.core.executors import map_in_threads
    from taalash.tala.recognise import find_tala

    files = list(find_audio(paths))
    if not files:
        raise UsageError(f"no audio files were found in {', '.join(map(str, paths))}")
    asked = {"plot": plot, "labels": labels, "click": click}
    targets = {kind: side_files(kind, where, files, "tala") for kind, where in asked.items() if where}
    _protect_recordings(targets.get("click", []), files, overwrite=overwrite)
    failed = False
    named: dict[str, Tala] = {}

    def rows() -> Iterator[Row]:
        nonlocal failed
        for index, result in enumerate(map_in_threads(find_tala, files)):
            for warning in result.warnings:
                say(f"Warning: {result.path}: {warning}")
            failed |= result.status == "error" or not _write(result, {k: v[index] for k, v in targets.items()})
            named.update({one.label: TALAS[one.label] for one in result.sections if one.label})
            yield result.to_dict()
            if form is Format.table and len(result.sections) > 1:
                for section in result.sections:
                    span = f"{clock(section.start)} to {clock(section.end)}"
                    yield section.to_dict() | {"path": f"  {span}", "error": None, "is_section": True}
            status_line("Finding talas", index + 1, len(files))

    print_rows(rows(), form, _COLUMNS, _csv_row)
    if form is Format.table:
        for one in named.values():
            print(f"\n{_theka_lines(one)}")
    if failed:
        raise typer.Exit(1)


def _protect_recordings(clicks: Sequence[Path], files: Sequence[Path], *, overwrite: bool) -> None:
    """`--click a.wav b.wav` is easily typed as if the option were a switch, and must not cost a.wav."""
    sources = {file.resolve() for file in files} if clicks else set()
    for path in clicks:
        if path.resolve() in sources:
            raise UsageError("--click would replace a recording that is being read", path)
        if not overwrite and path.exists() and path.stat().st_size:
            raise UsageError("it exists; name a new file for --click, or add --overwrite", path)


def _write(result: "TalaResult", targets: dict[str, Path]) -> bool:
    """Write a recording's outputs, and say whether all went well."""
    from taalash.tala.marks import write_click, write_labels

    source = str(result.path)
    try:
        if "labels" in targets:
            write_labels(result, targets["labels"])
        if "click" in targets:
            write_click(result, source, targets["click"])
        if "plot" in targets:
            from taalash.tala.plot import write_plot

            write_plot(result, source, targets["plot"])
    except (AudioError, OSError) as error:
        say(f"Error: {source}: its outputs cannot be written ({error})")
        return False
    return True


def _theka_lines(one: Tala) -> str:
    """The theka under Bhatkhande's signs: X for sam, 0 for khali, and the other claps by number."""
    signs = {matra: str(number) for number, matra in enumerate(one.tali, start=1)} | {1: "X"}
    signs |= dict.fromkeys(one.khali, "0")
    above, below, matra = [], [], 1
    for vibhag in one.vibhags:
        below.append(" ".join(vibhag))
        above.append(signs[matra].ljust(len(below[-1])))
        matra += len(vibhag)
    return f"{one.name}, {one.matras} matras\n  {'   '.join(above).rstrip()}\n  {' | '.join(below)}"


def _name(row: Row) -> str:
    name = f"unsure: {next(iter(row['scores']))}?" if row["status"] == "unsure" else row["label"]
    return ("  " if row.get("is_section") else "") + str(name or row["status"].replace("_", " "))


def _sams(row: Row) -> str:
    more = len(row["sam_times"]) - _SAMS_SHOWN
    return " ".join(f"{time:.2f}" for time in row["sam_times"][:_SAMS_SHOWN]) + (f" +{more}" if more > 0 else "")


def _last_cell(row: Row) -> str:
    return str(row["error"] or row["path"]) + (f"  ({row['reason']})" if row["reason"] else "")


def _csv_row(row: Row) -> Row:
    plain = ("path", "status", "label", "matras_per_minute", "laya", "reason", "duration", "error")
    lists = {"sam_times": " ".join(map(str, row["sam_times"])), "sections": row["sections"]}
    return {key: row[key] for key in plain} | lists | score_cells(row, TALAS)


_COLUMNS = (
    Column("Tala", 19, _name),
    Column("Matras/min", 10, lambda row: f"{row['matras_per_minute']:.0f}" if row["laya"] else ""),
    Column("Laya", 8, lambda row: row["laya"] or ""),
    Column("Sam (seconds)", 6 * _SAMS_SHOWN + 4, _sams),
    Column("File", 0, _last_cell),
)
