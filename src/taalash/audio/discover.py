"""Finding the recordings in folders."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

_SUFFIXES = (
    "3gp aac ac3 aif aifc aiff alac amr ape asf au avi caf dsf flac flv m4a m4b m4v mka mkv mov mp2 "
    "mp3 mp4 mpc mpeg mpg mpga oga ogg ogv opus ra rm shn snd spx tak tta w64 wav wave weba webm wma wmv wv"
)
AUDIO_SUFFIXES = frozenset(f".{suffix}" for suffix in _SUFFIXES.split())
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found"})


def find_audio(paths: Iterable[str | os.PathLike[str]]) -> Iterator[Path]:
    """Yield each named file as it is, and the audio below each folder in name order.

    Hidden files and other kinds of file are passed over. Links are followed, each folder once. A folder
    that cannot be listed is yielded itself, so that opening it reports the cause.
    """
    seen: set[tuple[int, int]] = set()
    for path in map(Path, paths):
        if os.path.isdir(path):
            yield from _walk(path, seen)
        else:
            yield path


def is_hidden(name: str) -> bool:
    """Whether a name belongs to the system. A title such as `...And Justice` does not."""
    return name in _SYSTEM_FOLDERS or (name.startswith(".") and not name.startswith(".."))


def _walk(folder: Path, seen: set[tuple[int, int]]) -> Iterator[Path]:
    try:
        status = folder.stat()
        if (status.st_dev, status.st_ino) in seen:
            return
        seen.add((status.st_dev, status.st_ino))
        with os.scandir(folder) as listing:
            entries = sorted((e for e in listing if not is_hidden(e.name)), key=lambda e: e.name)
    except OSError:
        yield folder
        return
    for entry in entries:
        path = folder / entry.name
        if not entry.is_symlink():
            is_folder = entry.is_dir()
        elif os.path.exists(path):
            is_folder = path.is_dir()
            if is_folder and folder.resolve().is_relative_to(path.resolve()):
                continue  # a link upwards would lead out of the folder that was asked for
        else:
            continue
        if is_folder:
            yield from _walk(path, seen)
        elif path.suffix.lower() in AUDIO_SUFFIXES:
            yield path
