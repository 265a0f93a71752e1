"""Where files are: their one spelling, whether they changed, and a deleted file told from an absent drive."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple, Self


class Stamp(NamedTuple):
    """Differs whenever a file's content may. `changed` catches the programs that put `modified` back."""

    size: int | None = None
    modified: int | None = None
    changed: int | None = None

    @classmethod
    def of(cls, path: str | bytes | os.PathLike[str]) -> Self:
        """The file's stamp; an empty one if it cannot be read."""
        try:
            status = os.stat(path)  # noqa: PTH116 - a Path for each of 100,000 files is slow
        except OSError:
            return cls()
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def canonical(path: str | os.PathLike[str]) -> Path:
    """The spelling that the index uses: absolute, with links to folders followed."""
    path = Path(path)
    return Path(os.path.realpath(path)) if os.path.isdir(path) else Path(os.path.realpath(path.parent), path.name)


def path_range(root: Path) -> tuple[bytes, bytes, bytes]:
    """The stored form of `root`, and the bounds between which every path below it sorts."""
    stem = os.fsencode(root).rstrip(os.fsencode(os.sep))
    return os.fsencode(root), stem + bytes([ord(os.sep)]), stem + bytes([ord(os.sep) + 1])


def volume_of(folder: Path) -> bytes:
    """Names the file system that a folder is on, and where that is mounted."""
    try:
        mount = folder.resolve()
        while not os.path.ismount(mount):
            mount = mount.parent
        return os.fsencode(f"{os.statvfs(mount).f_fsid if os.name == 'posix' else mount.stat().st_dev}:{mount}")
    except OSError:
        return b""


def is_deleted(path: Path, volume: bytes, present_volumes: Collection[bytes] = ()) -> bool:
    """Whether a file is gone although the drive that it was on is there.

    Some drives get a new number each time they are mounted; `present_volumes` are those known by their files.
    """
    for place in (path, *path.parents):
        try:
            place.lstat()
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return False
        if place == path or not os.path.exists(place):  # still there, or a link to a drive that is away
            return False
        return volume in present_volumes or volume == volume_of(place)
    return False
