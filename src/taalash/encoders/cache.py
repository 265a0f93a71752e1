"""Arrays on disk, found by the content of the recording that they came from."""

import hashlib
import zipfile
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from taalash.core.errors import AudioError
from taalash.core.storage import cache_dir, replacing

Arrays: TypeAlias = dict[str, NDArray[Any]]
NO_SUCH_FILE = "there is no such file"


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
