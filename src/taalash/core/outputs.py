"""One rule for every file that a user asks for.

A file that exists is replaced only if taalash made it and nobody changed it since, or if the user says so. An input
never is.
"""

import hashlib
import os
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from taalash.core.errors import UsageError
from taalash.core.storage import PathLike, cache_dir, replacing


def check_outputs(*targets: PathLike | None, inputs: Iterable[PathLike] = (), overwrite: bool = False) -> None:
    """Raise `UsageError` unless every target may be written. Call it before the work, with all that the work reads."""
    paths = [Path(target) for target in targets if target is not None]
    for path in paths:
        if os.path.exists(path) and not os.path.isfile(path):
            raise UsageError("it is a folder or a device; name a file to write", path)
        if not os.path.isdir(path.parent) or not os.access(path.parent, os.W_OK):
            raise UsageError("its folder does not exist or cannot be written to", path)
    existing = list(filter(os.path.exists, paths))
    read = set(map(_file_identity, filter(os.path.exists, inputs))) if existing else set()
    for path in existing:
        if _file_identity(path) in read:
            raise UsageError("it is being read, so it cannot be written; name another file", path)
        if not overwrite and path.stat().st_size and not _is_ours(path):
            raise UsageError("it exists and is not as taalash wrote it; name another file, or add --overwrite", path)


@contextmanager
def writing_output(target: PathLike) -> Iterator[Path]:
    """Yield a scratch path that replaces `target` if the block succeeds, and remember that taalash made it."""
    path = Path(os.path.realpath(target))
    with replacing(path) as scratch:
        yield scratch
        digest = _digest(scratch)
    with suppress(OSError):  # without the receipt, the next run only asks for --overwrite
        _receipt(path).write_bytes(digest)


def write_text_output(target: PathLike, text: str) -> None:
    """Write `text` as UTF-8, with its line ends as they are."""
    with writing_output(target) as scratch:
        scratch.write_bytes(text.encode(errors="backslashreplace"))


def _file_identity(path: PathLike) -> object:
    """Equal for every name of one file. Some network drives number all their files 0."""
    status = Path(path).stat()
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(os.path.realpath(path))


def _is_ours(path: Path) -> bool:
    # A label track or a playlist has no place for a signature, so each output leaves a receipt in the cache.
    receipt = _receipt(path)
    return (receipt.exists() and receipt.read_bytes() == _digest(path)) or _is_model_file(path)


def _is_model_file(path: Path) -> bool:
    """Models travel between machines, so they are known by their content."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return {"card.json", "model.onnx"} <= set(archive.namelist())
    return False


def _receipt(path: Path) -> Path:
    name = os.fsencode(os.path.normcase(os.path.realpath(path)))
    return cache_dir("outputs") / hashlib.sha256(name).hexdigest()[:32]


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
