"""The INFO list of a WAV file, for which mutagen has only its chunk editor."""

import struct
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from mutagen._riff import RiffFile

Items: TypeAlias = list[tuple[str, bytes]]


def read_info(path: Path) -> Items:
    """Each item's key and bytes."""
    with path.open("rb") as file:
        if (chunk := _info_chunk(file)) is None:
            return []
        content, items, offset = chunk.read(), [], 4
    while offset + 8 <= len(content):
        key, size = struct.unpack_from("<4sI", content, offset)
        items.append((key.decode("latin-1"), content[offset + 8 : offset + 8 + size]))
        offset += 8 + size
        offset += size % 2 and content[offset : offset + 1] == b"\0"  # some writers leave out the padding
    return items


def write_info(path: Path, items: Items) -> None:
    """Replace the list in place, or remove it if there are no items."""
    content = b"INFO" + b"".join(
        struct.pack("<4sI", key.encode("latin-1"), len(value)) + value + bytes(len(value) % 2) for key, value in items
    )
    with path.open("r+b") as file:
        chunk = _info_chunk(file)
        if chunk is None:
            RiffFile(file).insert_chunk("LIST", content)
        elif not items:
            chunk.delete()
        else:
            chunk.resize(len(content))
            chunk.write(content)


def _info_chunk(file: BinaryIO) -> Any:
    return next((c for c in RiffFile(file).root.subchunks() if c.id == "LIST" and c.name == "INFO"), None)
