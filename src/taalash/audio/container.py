"""Opening a file with FFmpeg so that this file alone is read, by its content."""

import io
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, cast

import av
from av.audio.stream import AudioStream
from av.container import InputContainer

from taalash.audio.files import file_bytes
from taalash.audio.layout import OGG_FIRST_PAGE, OGG_FIRST_PAGE_BYTES, ByteRange, wav_outruns_its_header
from taalash.core.errors import AudioError

# Playlist and concatenation formats are left out: they would open other files and addresses.
_FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,eac3,flac,flv,iff,matroska,mov,mp3,mpc,mpc8,mpeg,mpegts,"
    "ogg,rm,shn,tak,tta,voc,w64,wav,wv"
)
# FFmpeg thins an MP3's index of frames whenever it outgrows this. The default holds 18 minutes, and this five hours.
_INDEX_BYTES = 16 << 20
PYAV_VERSION = int(av.__version__.split(".")[0])
# Bytes of a tag that are not UTF-8 become surrogates. PyAV 19 always does so, and takes no such argument.
_TAG_DECODING: dict[str, Any] = {"metadata_errors": "surrogateescape"} if PYAV_VERSION < 19 else {}


def open_file(path: str, part: ByteRange | None = None) -> InputContainer:
    """Open a local file, or only `part` of it. Raises `AudioError` with the cause."""
    address, options = f"file:{Path(path).absolute()}", {"protocol_whitelist": "file"}
    if part:
        address = f"subfile:{address}"
        options = {"protocol_whitelist": "subfile,file", "start": str(part[0]), "end": str(part[1])}
    options["indexmem"] = str(_INDEX_BYTES)
    with file_bytes(path) as file:
        if wav_outruns_its_header(file):
            options["ignore_length"] = "1"
    return _open(address, options, path)


def open_pipe(pipe: BinaryIO) -> Iterator[InputContainer]:
    """Open a stream, and then each further link of a chained Ogg. Little is looked at, so that answers start early."""
    options = {"protocol_whitelist": "none", "probesize": "32768"}
    head = pipe.read(len(OGG_FIRST_PAGE))
    if head.startswith(b"RIFF") and head[8:12] == b"WAVE":
        options["ignore_length"] = "1"  # a writer to a pipe cannot know it
    if pipe.seekable() and head != OGG_FIRST_PAGE:
        pipe.seek(-len(head), os.SEEK_CUR)
        yield _open(pipe, options, None)
        return
    reader = _PipeReader(pipe, head)
    yield _open(reader, options, None)
    while reader.next_link():
        with suppress(AudioError):  # a link that is cut short
            yield _open(reader, options, None)


class _PipeReader:
    """A pipe whose `head` was already read. It seems to end wherever a link of a chained Ogg does."""

    def __init__(self, pipe: BinaryIO, head: bytes) -> None:
        self._read = getattr(pipe, "read1", pipe.read)  # what has come, without waiting for more
        self._held, self._is_ogg = head, head == OGG_FIRST_PAGE
        self._page = 0  # in `_held`, the link's last first page: negative once it has been read

    def read(self, size: int) -> bytes:
        while True:
            more = self._read(size) if len(self._held) <= len(OGG_FIRST_PAGE) else None
            self._held += more or b""
            if (end := self._link_end()) is not None:
                break
            # The last bytes may begin the next link.
            if (end := len(self._held) - (len(OGG_FIRST_PAGE) if self._is_ogg and more != b"" else 0)) > 0 or not more:
                break
        given, self._held = self._held[: min(size, end)], self._held[min(size, end) :]
        self._page -= len(given)
        return given

    def _link_end(self) -> int | None:
        while self._is_ogg and (page := self._held.find(OGG_FIRST_PAGE, max(0, self._page + 1))) >= 0:
            if page - self._page > OGG_FIRST_PAGE_BYTES:
                return page
            self._page = page
        return None

    def next_link(self) -> bool:
        """Go on to the next link, if there is one."""
        while self._is_ogg and self.read(io.DEFAULT_BUFFER_SIZE):
            pass
        self._page = 0
        return self._is_ogg and bool(self._held)


def _open(target: "str | BinaryIO | _PipeReader", options: dict[str, str], path: str | None) -> InputContainer:
    options = {"format_whitelist": _FORMATS, **options}
    try:
        return cast(InputContainer, av.open(target, "r", container_options=options, **_TAG_DECODING))
    except av.FFmpegError as error:
        formats = "a known format" if path else "a known format that can be read without seeking"
        raise AudioError(f"it is not audio in {formats} ({error.strerror})", path) from error


def default_stream(container: InputContainer, path: str | None) -> AudioStream:
    """The audio stream that a player would choose."""
    streams = [stream for stream in container.streams.audio if stream.codec_context is not None]
    if not streams:
        raise AudioError("it holds no audio stream that can be decoded", path)
    return next((s for s in streams if s.disposition & av.stream.Disposition.default), streams[0])
