"""A folder a class, perhaps below `train/`, `valid/` and `test/`."""

import os
import re
from pathlib import Path

from taalash.audio import find_audio
from taalash.core.errors import DatasetError
from taalash.datasets.dataset import SPLIT_NAMES, Dataset, Example, Split

# The folders in which GTZAN, Indian Music Genre and the tabla set keep their classes.
_CLASS_ROOTS = ("genres", "genres_original", "genrenew", "tablaDataset")
_DISC = re.compile(r"(cd|dis[ck])[ _-]*\d+", re.IGNORECASE)


def read_folders(source: Path) -> Dataset:
    """Classes are the top folders; whatever lies deeper belongs to them."""
    files = [path.relative_to(source).parts for path in find_audio([source])]
    loose = sum(len(parts) < 2 for parts in files)
    nested = [parts for parts in files if len(parts) > 1]
    if not nested:
        raise DatasetError("it has no folders of audio; put each class's recordings in a folder of its own", source)
    depth = _wrapping(nested)
    tops = {parts[depth].casefold() for parts in nested}
    has_split = tops <= set(SPLIT_NAMES)
    if not has_split and {SPLIT_NAMES.get(top) for top in tops} >= {"train", "test"}:
        stray = min(tops - set(SPLIT_NAMES))
        raise DatasetError(f"the folder {stray!r} lies beside train and test; move it into one of them", source)

    level = depth + has_split
    classes: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
    for parts in nested:
        if len(parts) > level + 1:
            classes.setdefault(parts[: level + 1], []).append(parts)
        else:
            loose += 1
    examples = []
    for folder, members in classes.items():
        split: Split | None = SPLIT_NAMES[folder[depth].casefold()] if has_split else None
        albums = _albums([parts[level + 1 : -1] for parts in members])
        for parts, album in zip(members, albums, strict=True):
            examples.append(Example(source.joinpath(*parts), folder[-1], split=split, album=album))
    notes = (f"Passed over {loose} recording(s) that lie in no class folder.",) if loose else ()
    return Dataset(source, tuple(examples), notes=notes)


def _wrapping(files: list[tuple[str, ...]]) -> int:
    """How many folders a download puts above its classes. Any other lone folder is a lone class."""
    shared = os.path.commonprefix([parts[:-1] for parts in files])
    return max((level + 1 for level, name in enumerate(shared) if name in _CLASS_ROOTS), default=0)


def _albums(folders: list[tuple[str, ...]]) -> list[str | None]:
    """For each recording of a class, the first of its folders that not all of the class shares."""
    folders = [tuple(name for name in parts if not _DISC.fullmatch(name)) for parts in folders]
    shared = len(os.path.commonprefix(folders))
    return [parts[min(shared, len(parts) - 1)] if parts else None for parts in folders]
