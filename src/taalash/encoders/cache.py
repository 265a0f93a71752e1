"""Arrays on disk, found by the content of the recording that they came from."""

import hashlib
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from taalash.core.errors import AudioError
from taalash.core.executors import try_in_threads
from taalash.core.progress import Progress, no_progress
from taalash.core.storage import cache_dir, replacing

Arrays: TypeAlias = dict[str, NDArray[Any]]
NO_SUCH_FILE = "there is no such file"
Read = TypeVar("Read")


class HashedFile(NamedTuple):
    """A file and its `content_hash`."""

    path: Path
    content: str


# An executor: it yields each file with its outcome, in any order.
Mapper: TypeAlias = Callable[
    [Callable[[HashedFile], Arrays], Iterable[HashedFile]], Iterator[tuple[HashedFile, Arrays | AudioError]]
]


def content_hash(path: Path) -> str:
    """The sha256 of a file, which a move or a copy does not change."""
    try:
        if not path.is_file():
            raise AudioError("it is not a regular file" if path.exists() else NO_SUCH_FILE, path)
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise AudioError(f"it cannot be read ({error.strerror})", path) from error


def entry_path(kind: str, content: str) -> Path:
    """Where the arrays of one kind for one recording lie."""
    return cache_dir("features", kind, content[:2]) / f"{content}.npz"


def load_entry(path: Path) -> Arrays | None:
    """The stored arrays, or None if they are missing or damaged."""
    try:
        with np.load(path) as stored:
            return {name: stored[name] for name in stored.files}
    except (EOFError, OSError, ValueError, zipfile.BadZipFile):
        return None


def store_entry(path: Path, arrays: Arrays) -> None:
    """Store arrays whole or not at all."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def kinds_like(pattern: str) -> list[str]:
    """The kinds in the cache whose names match a glob pattern."""
    return sorted(folder.name for folder in cache_dir("features").glob(pattern))


def through_cache(
    paths: Sequence[Path],
    compute: Callable[[HashedFile], Arrays],
    read: Callable[[str, Arrays], Read],
    *,
    kinds: Sequence[str],
    prepare: Callable[[], None],
    progress: Progress = no_progress,
    mapper: Mapper = try_in_threads,
) -> list[Read | AudioError]:
    """What `read` makes of each file's content hash and arrays, or why the file cannot be read.

    The arrays are those cached under any of `kinds`. Where there are none, `prepare` is called, and they are computed
    and at once stored under the first kind.
    """
    contents: list[str | AudioError] = []
    found: dict[str, Read | AudioError] = {}
    missing: dict[str, HashedFile] = {}
    for path, content in try_in_threads(content_hash, paths):
        progress("Checking files", len(contents), len(paths))
        contents.append(content)
        if isinstance(content, str) and content not in found and content not in missing:
            if arrays := next(filter(None, (load_entry(entry_path(kind, content)) for kind in kinds)), None):
                found[content] = read(content, arrays)
            else:
                missing[content] = HashedFile(path.absolute(), content)  # for workers on other machines
    if missing:
        prepare()
        for done, (file, outcome) in enumerate(mapper(compute, missing.values()), start=1):
            if not isinstance(outcome, AudioError):
                store_entry(entry_path(kinds[0], file.content), outcome)
            found[file.content] = outcome if isinstance(outcome, AudioError) else read(file.content, outcome)
            progress("Embedding", done, len(missing))
    outcomes = (content if isinstance(content, AudioError) else found[content] for content in contents)
    return [
        AudioError(outcome.cause, path) if isinstance(outcome, AudioError) else outcome
        for path, outcome in zip(paths, outcomes, strict=True)
    ]
