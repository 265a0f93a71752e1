"""What a browser needs in order to show and play a recording."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from taalash.audio import AudioFile, write_audio
from taalash.audio.container import default_stream, open_file
from taalash.audio.framing import peak_envelope
from taalash.core.errors import AudioError
from taalash.core.storage import cache_dir
from taalash.library.places import Stamp

LONGEST_CONVERSION_HOURS = 4
_CONVERTED_RATE = 44_100
_KEPT_BYTES = 500 * 10**6
_FRESH_SECONDS = 600  # a newer file may still be being written, or be about to be sent
_WAVEFORM_RATE, _WAVEFORM_POINTS = 8_000, 1_600
# FFmpeg's names of the containers and codecs that browsers play and can seek in.
_PLAYED = {
    "flac": ("audio/flac", ("flac",)),
    "mov": ("audio/mp4", ("aac",)),
    "mp3": ("audio/mpeg", ("mp3",)),
    "ogg": ("audio/ogg", ("vorbis", "opus")),
    "wav": ("audio/wav", ("pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_f32le")),
}


def browser_type(path: str) -> str | None:
    """A file's media type if browsers play it as it is. Raises `AudioError` if it is not audio."""
    with open_file(path) as container:
        media_type, codecs = _PLAYED.get(container.format.name.partition(",")[0], (None, ()))
        return media_type if default_stream(container, path).codec_context.codec.canonical_name in codecs else None


def waveform(path: str) -> dict[str, Any]:
    """The loudest sample of each of at most 1,600 equal stretches, from 0 to 1, read in flat memory."""
    with AudioFile(path) as audio:
        hop = int(audio.duration * _WAVEFORM_RATE / _WAVEFORM_POINTS) + 1
        peaks = peak_envelope(audio.stream(_WAVEFORM_RATE), hop).tolist()
        duration = audio.duration
    return {
        "duration": round(duration, 3),
        "peaks": [round(min(peak, 1.0), 4) for peak in peaks],
        "browser_plays": browser_type(path) is not None,
    }


def convert(path: str, target: Path) -> None:
    """Write a recording as mono FLAC, which encodes quickly and in which browsers seek exactly."""
    with AudioFile(path) as audio:
        if audio.duration > LONGEST_CONVERSION_HOURS * 3600:
            raise AudioError(f"only up to {LONGEST_CONVERSION_HOURS} hours are converted for playback", path)
        if not audio.duration:
            raise AudioError("it holds no sound to play", path)
        write_audio(target, audio.stream(_CONVERTED_RATE), _CONVERTED_RATE)


def kept_path(path: str) -> Path:
    """Where the conversion of a library file is kept, for the many range requests of one listening."""
    return cache_dir("playback") / f"{hashlib.sha256(os.fsencode(f'{path}{Stamp.of(path)}')).hexdigest()}.flac"


def convert_and_keep(path: str) -> Path:
    """Convert a library file unless that is done, and drop the oldest conversions beyond the cache's size."""
    target = kept_path(path)
    if not target.exists():
        convert(path, target)
    others = [(Stamp.of(file), file) for file in target.parent.iterdir() if file != target]
    room = _KEPT_BYTES
    for stamp, file in sorted(others, key=lambda other: -(other[0].modified or 0)):
        room -= stamp.size or 0
        if room < 0 and time.time() - (stamp.modified or 0) / 1e9 > _FRESH_SECONDS:
            with suppress(OSError):  # another worker was first, or Windows is still serving it
                file.unlink()
    return target
