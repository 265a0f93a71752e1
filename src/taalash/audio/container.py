"""Opening a file with FFmpeg so that this file alone is read, by its content."""

import os
import stat
from pathlib import Path
from typing import BinaryIO

import av
from av.audio.stream import AudioStream
from av.container import InputContainer

from taalash.core.errors import AudioError

# Playlist and concatenation formats are left out: they would open other files and addresses.
_FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,eac3,flac,flv,iff,matroska,mov,mp3,mpc,mpc8,mpeg,mpegts,"
    "ogg,rm,shn,tak,tta,voc,w64,wav,wv"
)


def open_file(path: str) -> InputContainer:
    """Open a local file. Raises `AudioError` with the cause."""
    try:
        status = Path(path).stat()
        if stat.S_ISDIR(status.st_mode):
            os.scandir(path).close()  # raises the cause for a folder that cannot be listed
        if not stat.S_ISREG(status.st_mode):
            raise AudioError("it is not a regular file", path)
        if status.st_size == 0:
            raise AudioError("the file is empty", path)
        options = {"protocol_whitelist": "file"}
        if _wav_outruns_its_header(Path(path), status.st_size):
            options["ignore_length"] = "1"
    except OSError as error:
        raise AudioError(f"it cannot be read ({error.strerror})", path) from error
    return _open(f"file:{Path(path).absolute()}", options, path)


def open_pipe(pipe: BinaryIO) -> InputContainer:
    """Open a stream that cannot seek, looking at little of it so that answers start early."""
    options = {"protocol_whitelist": "none", "probesize": "32768", "ignore_length": "1"}
    return _open(pipe, options, None)


def _open(target: str | BinaryIO, options: dict[str, str], path: str | None) -> InputContainer:
    try:
        return av.open(
            target,
            "r",
            container_options={"format_whitelist": _FORMATS, **options},
            metadata_errors="replace",
        )
    except av.FFmpegError as error:
        raise AudioError(f"it is not audio in a known format ({error.strerror})", path) from error


def _wav_outruns_its_header(path: Path, size: int) -> bool:
    """Whether sound follows the length that a WAV header states, as when a recorder lost power."""
    with path.open("rb") as file:
        header = file.read(12)
        if header[:4] != b"RIFF" or header[8:] != b"WAVE":
            return False
        while len(chunk := file.read(8)) == 8:
            length = int.from_bytes(chunk[4:], "little")
            file.seek(length + length % 2, os.SEEK_CUR)
            if chunk[:4] == b"data":
                after = file.read(8)
                left = size - file.tell()
                is_chunk = after[:4].replace(b" ", b"a").isalnum() and int.from_bytes(after[4:], "little") <= left
                return left > 4096 and not is_chunk and not after.startswith((b"ID3", b"APETAGEX"))
    return False


def default_stream(container: InputContainer, path: str | None) -> AudioStream:
    """The audio stream that a player would choose."""
    streams = [stream for stream in container.streams.audio if stream.codec_context is not None]
    if not streams:
        raise AudioError("it holds no audio stream that can be decoded", path)
    return next((s for s in streams if s.disposition & av.stream.Disposition.default), streams[0])
