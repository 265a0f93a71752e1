"""Choosing a file's kind of tags by its content."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mutagen import MutagenError, apev2, id3

from taalash.core.errors import TaalashError, TagError
from taalash.library.tags.base import Tags
from taalash.library.tags.id3 import AiffTags, Mp3Tags, WavTags
from taalash.library.tags.keyed import AsfTags, FlacTags, Mp4Tags, OggTags

# By FFmpeg's name for the container.
KINDS: dict[str, type[Tags]] = {
    "aiff": AiffTags,
    "asf": AsfTags,
    "flac": FlacTags,
    "mov": Mp4Tags,
    "mp3": Mp3Tags,
    "ogg": OggTags,
    "wav": WavTags,
}


def appended_genres(path: Path) -> list[str]:
    """The genres in ID3 and APEv2 tags at either end of a file, which taggers add to any format."""
    genres: list[str] = []
    with suppress(id3.ID3NoHeaderError):
        genres += [genre for frame in id3.ID3(path).getall("TCON") for genre in frame.genres]
    with suppress(apev2.APENoHeaderError):
        genres += str(apev2.APEv2(path).get("Genre", "")).split("\0")
    return [genre.strip() for genre in genres if genre.strip()]


@contextmanager
def as_tag_error(path: Path) -> Iterator[None]:
    """Turn whatever one file's bytes or disk can raise into a `TagError` that names it."""
    try:
        yield
    except OSError as error:
        raise TagError(f"it cannot be read or written ({error.strerror or error})", path) from error
    except MutagenError as error:
        raise TagError(f"its tags cannot be read or written ({error})", path) from error
    except TaalashError:
        raise
    except (ArithmeticError, AssertionError, LookupError, TypeError, ValueError) as error:
        raise TagError(f"its tags are malformed ({type(error).__name__}: {error})", path) from error
