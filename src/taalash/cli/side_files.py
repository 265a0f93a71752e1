"""Where the plots and label tracks that go with each recording are written."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, TypeAlias

import typer

from taalash.cli.options import check_writable
from taalash.core.errors import UsageError

LabelsOption: TypeAlias = Annotated[
    Path | None, typer.Option(metavar="FILE.txt", help="Write a label track for Audacity or Sonic Visualiser.")
]
# For each option, the suffixes that a named file may have. Files made in a folder get the first.
_SUFFIXES = {
    "plot": (".png", ".svg", ".pdf"),
    "labels": (".txt", ".tsv", ".lab"),
    "click": (".flac", ".wav", ".mp3", ".opus", ".aac"),
}


def side_files(option: str, where: Path, files: Sequence[Path], topic: str) -> list[Path]:
    """Each recording's output: the named file, or `NAME.topic.suffix` in the named folder."""
    suffixes = _SUFFIXES[option]
    if not where.is_dir():
        if len(files) > 1:
            raise UsageError(f"with several recordings, --{option} takes a folder that exists", where)
        if where.suffix.lower() not in suffixes:
            raise UsageError(f"--{option} takes a folder, or a file ending in {', '.join(suffixes)}", where)
        check_writable(where)
        return [where]
    seen: Counter[str] = Counter()
    targets = []
    for file in files:
        seen[file.stem.casefold()] += 1
        count = seen[file.stem.casefold()]
        targets.append(where / f"{file.stem}{'' if count == 1 else f'.{count}'}.{topic}{suffixes[0]}")
    check_writable(*targets)
    return targets
