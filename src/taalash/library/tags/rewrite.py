"""Changing a file's tags so that it is whole at every moment: edit a copy, check it, and swap it in."""

import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from taalash.audio.identity import IdentifiedFile
from taalash.core.errors import AudioError, TagError
from taalash.encoders.cache import content_hash
from taalash.library.places import Stamp
from taalash.library.tags.base import Slots, Tags
from taalash.library.tags.journal import Journal

HARD_LINKED = "it is hard-linked, and replacing it safely would part it from its other names"


@dataclass(frozen=True)
class Rewritten:
    """A checked copy, and the hashes of the file before and after."""

    scratch: Path
    hashes: tuple[str, str]


def check_replaceable(path: Path) -> None:
    """Refuse what the user has protected, although replacing it would need only the folder's permission."""
    if not path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH) or not os.access(path, os.W_OK):
        raise TagError("it is read-only", path)
    if not os.access(path.parent, os.W_OK):
        raise TagError("its folder is read-only", path)


@contextmanager
def rewriting(tags: Tags, stamp: Stamp, slots: Slots, journal: Journal, *, adds: bool) -> Iterator[Rewritten]:
    """Yield a copy of the file that holds `slots`. It takes the file's place when the block succeeds.

    `stamp` is from before the tags were read. A change that `adds` must leave every other tag there.
    """
    path, kind = tags.path, type(tags)
    scratch = path.with_name(f".taalash-{uuid.uuid4().hex}.part")
    journal.announce(scratch)
    try:
        scratch.touch(0o600, exist_ok=False)
        shutil.copyfile(path, scratch)
        before, sound = content_hash(scratch), _sound(scratch)
        kind(scratch).write(slots)
        written = kind(scratch)
        if _filled(written.slots) != _filled(slots) or (adds and not tags.others() <= written.others()):
            raise TagError("its tags are irregular, and writing would change others; it is left as it is", path)
        if _sound(scratch) != sound:
            raise TagError("its layout is irregular, and writing would change its sound; it is left as it is", path)
        rewritten = Rewritten(scratch, (before, content_hash(scratch)))
        with scratch.open("r+b") as file:
            _copy_attributes(path, scratch)
            os.fsync(file.fileno())
        yield rewritten
        if Stamp.of(path) != stamp:
            raise TagError("another program changed it meanwhile; it is left as it is", path)
        scratch.replace(path)
    except (AudioError, TagError) as error:
        raise TagError(error.cause, path) from error
    finally:
        journal.sweep()


def _filled(slots: Slots) -> Slots:
    """An empty value is the same as none, and not every format can hold one."""
    return {slot: list(filter(None, values)) for slot, values in slots.items()}


def _sound(path: Path) -> str:
    with IdentifiedFile(path) as file:
        return file.sound_hash()


def _copy_attributes(path: Path, scratch: Path) -> None:
    """Owner, mode and extended attributes. The time is the present, so that players and backups see a change."""
    wanted, made = path.stat(), scratch.stat()
    if (wanted.st_uid, wanted.st_gid) != (made.st_uid, made.st_gid):
        try:
            os.chown(scratch, wanted.st_uid, wanted.st_gid)
        except PermissionError as error:
            raise TagError("it belongs to another user or group, which a new copy could not keep", path) from error
    shutil.copystat(path, scratch)
    os.utime(scratch)
