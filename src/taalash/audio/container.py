"""Opening a file with FFmpeg so that this file alone is read, by its content."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import av
from av.audio.stream import AudioStream
from av.container import InputContainer

from taalash.audio.layout import ByteRange, wav_outruns_its_header
from taalash.core.errors import AudioError

# Playlist and concatenation formats are left out: they would open other files and addresses.
_FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,eac3,flac,flv,iff,matroska,mov,mp3,mpc,mpc8,mpeg,mpegts,"
    "ogg,rm,shn,tak,tta,voc,w64,wav,wv"
)
PYAV_VERSION = int(av.__version__.split(".")[0])
# Bytes of a tag that are not UTF-8 become surrogates. PyAV 19 always does so, and takes no such argument.
_TAG_DECODING: dict[str, Any] = {"metadata_errors": "surrogateescape"} if PYAV_VERSION < 19 else {}
_WINDOWS_1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)}


def without_surrogates(text: str) -> str:
    """Text in which bytes that were not UTF-8 are read as Windows' Latin-1, that of ID3v1, RIFF INFO and cue sheets."""
    return text.translate(_WINDOWS_1252)


@contextmanager
def file_bytes(path: str) -> Iterator[BinaryIO]:
    """Open a regular file that is not empty. A failure to read it raises `AudioError` with the cause."""
    try:
        status = Path(path).stat()
        if stat.S_ISDIR(status.st_mode):
            os.scandir(path).close()  # raises the cause for a folder that cannot be listed
        if not stat.S_ISREG(status.st_mode):
            raise AudioError("it is not a regular file", path)
        if status.st_size == 0:
            raise AudioError("the file is empty", path)
        with Path(path).open("rb") as file:
            yield file
    except OSError as error:
        raise AudioError(f"it cannot be read ({error.strerror})", path) from error


def open_file(path: str, part: ByteRange | None = None) -> InputContainer:
    """Open a local file, or only `part` of it. Raises `AudioError` with the cause."""
    address, options = f"file:{Path(path).absolute()}", {"protocol_whitelist": "file"}
    if part:
        address = f"subfile:{address}"
        options = {"protocol_whitelist": "subfile,file", "start": str(part[0]), "end": str(part[1])}
    with file_bytes(path) as file:
        if wav_outruns_its_header(file):
            options["ignore_length"] = "1"
    return _open(address, options, path)


def open_pipe(pipe: BinaryIO) -> InputContainer:
    """Open a stream that cannot seek, looking at little of it so that answers start early."""
    options = {"protocol_whitelist": "none", "probesize": "32768", "ignore_length": "1"}
    return _open(pipe, options, None)


def _open(target: str | BinaryIO, options: dict[str, str], path: str | None) -> InputContainer:
    try:
        return av.open(target, "r", container_options={"format_whitelist": _FORMATS, **options}, **_TAG_DECODING)
    except av.FFmpegError as error:
        raise AudioError(f"it is not audio in a known format ({error.strerror})", path) from error


def default_stream(container: InputContainer, path: str | None) -> AudioStream:
    """The audio stream that a player would choose."""
    streams = [stream for stream in container.streams.audio if stream.codec_context is not None]
    if not streams:
        raise AudioError("it holds no audio stream that can be decoded", path)
    return next((s for s in streams if s.disposition & av.stream.Disposition.default), streams[0])
