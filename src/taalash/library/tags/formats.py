"""Choosing a file's kind of tags by its content."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from taalash.core.errors import AudioError, TaalashError, TagError
from taalash.library.tags.base import GENRE, Slots, Tags
from taalash.library.tags.id3 import AiffTags, Mp3Tags, WavTags
from taalash.library.tags.keyed import AsfTags, FlacTags, Mp4Tags, OggTags

# By FFmpeg's name for the container. WAV has the slots of MP3 and more, so `kind_of` must meet it first.
KINDS: dict[str, type[Tags]] = {
    "wav": WavTags,
    "mp3": Mp3Tags,
    "aiff": AiffTags,
    "asf": AsfTags,
    "flac": FlacTags,
    "mov": Mp4Tags,
    "ogg": OggTags,
}


def kind_of(slots: Slots) -> type[Tags]:
    """A kind of tags that can read these slots."""
    return next(kind for kind in KINDS.values() if slots.keys() >= set(kind.places[GENRE]))


@contextmanager
def as_tag_error(path: Path) -> Iterator[None]:
    """Turn whatever one file's bytes or disk can raise into a `TagError` that names it."""
    try:
        yield
    except (AudioError, TagError) as error:
        raise TagError(error.cause, path) from error
    except (TaalashError, sqlite3.Error):  # the library's own trouble ends the run
        raise
    except OSError as error:
        raise TagError(f"it cannot be read or written ({error.strerror or error})", path) from error
    except Exception as error:  # on odd bytes mutagen raises nearly anything
        raise TagError(f"its tags cannot be read or written ({type(error).__name__}: {error})", path) from error
