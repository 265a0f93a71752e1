"""Results on stdout: a table for people, or JSON, JSON lines or CSV for programs."""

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
    count = 0
    for count, row in enumerate(rows, start=1):
        status_line.clear()
        if form is Format.table:
            if count == 1:
                _print_cells([column.title for column in columns], columns)
            _print_cells([column.text(row) for column in columns], columns)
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
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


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


def _print_cells(cells: Sequence[str], columns: Sequence[Column]) -> None:
    print("  ".join(printable(cell).ljust(c.width) for cell, c in zip(cells, columns, strict=True)).rstrip())


def _csv_cell(key: str, value: Any) -> Any:
    if isinstance(value, dict | list | tuple):
        value = to_json(value)
    return spreadsheet_cell(value, is_path=key == "path") if isinstance(value, str) else value
