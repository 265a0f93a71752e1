"""Results on stdout: a table for people, or JSON, JSON lines or CSV for programs.

Rich's tables are not used: they cannot print rows as they come, they fold the paths that people copy, and importing
them would slow the start of every command.
"""

import csv
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypeAlias

from taalash.cli.messages import status_line
from taalash.core.text import printable, spreadsheet_cell, to_json

Row: TypeAlias = Mapping[str, Any]


class Format(StrEnum):
    """The choices of `--format`."""

    table = "table"
    json = "json"
    jsonl = "jsonl"
    csv = "csv"


@dataclass(frozen=True)
class Column:
    """A column of the table. Widths are fixed so that rows can be printed as they come."""

    title: str
    width: int
    text: Callable[[Row], str]


def print_rows(
    rows: Iterable[Row], form: Format, columns: Sequence[Column], csv_row: Callable[[Row], Row] = dict
) -> None:
    """Print each row as it arrives. `csv_row` flattens a row, and must give the same keys for all."""
    writer = csv.writer(sys.stdout, lineterminator="\n")
    count, widths = 0, [column.width for column in columns]
    for count, row in enumerate(rows, start=1):
        status_line.clear()
        if form is Format.table:
            if count == 1:
                _print_cells([column.title for column in columns], widths)
            _print_cells([printable(column.text(row)) for column in columns], widths)
        elif form is Format.csv:
            flat = csv_row(row)
            if count == 1:
                writer.writerow(map(spreadsheet_cell, flat))
            writer.writerow(_csv_cell(key, value) for key, value in flat.items())
        elif form is Format.jsonl:
            print(to_json(row))
        else:
            print("[" if count == 1 else ",", to_json(row), sep="\n", end="")
        sys.stdout.flush()
    if form is Format.json:
        print("\n]" if count else "[]")


def print_table(lines: Sequence[Sequence[str]]) -> None:
    """Print a finished table with each column as wide as its content."""
    status_line.clear()
    cells = [[printable(cell) for cell in line] for line in lines]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        _print_cells(line, widths)


def print_document(document: Row, form: Format, show: Callable[[], None]) -> None:
    """Print one nested result: `show` prints it for people, and CSV takes its plain fields."""
    status_line.clear()
    if form is Format.table:
        show()
    elif form is Format.csv:
        print_rows([{k: v for k, v in document.items() if not isinstance(v, dict | list)}], form, [])
    else:
        print(to_json(document, indent=2 if form is Format.json else None))


def clock(seconds: float | None) -> str:
    """Seconds as `4:01` or `1:02:03`."""
    if seconds is None:
        return ""
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"


def _print_cells(cells: Sequence[str], widths: Sequence[int]) -> None:
    padded = (cell + " " * (width - _width(cell)) for cell, width in zip(cells[:-1], widths, strict=False))
    print("  ".join([*padded, cells[-1]]).rstrip())


def _width(text: str) -> int:
    """The terminal cells that text takes. Devanagari's vowel signs take none of their own."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _csv_cell(key: str, value: Any) -> Any:
    if isinstance(value, dict | list | tuple):
        value = to_json(value)
    return spreadsheet_cell(value, is_path=key == "path") if isinstance(value, str) else value
