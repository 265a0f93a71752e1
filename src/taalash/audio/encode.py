"""Samples -> file, for demos, click tracks, playback and codec augmentation."""

import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.audio.stream import AudioStream

from taalash.audio.decode import AudioPipe
from taalash.audio.framing import joined
from taalash.core.arrays import Floats
from taalash.core.errors import UsageError
from taalash.core.storage import replacing

# suffix -> (container, codec)
_ENCODINGS = {
    "wav": ("wav", "pcm_s16le"),
    "flac": ("flac", "flac"),
    "mp3": ("mp3", "libmp3lame"),
    "opus": ("ogg", "libopus"),
    "aac": ("adts", "aac"),
}


def write_audio(
    path: str | os.PathLike[str],
    samples: Floats | Iterable[Floats],
    rate: int,
    *,
    bit_rate: int | None = None,
) -> None:
    """Write mono samples, or a stream of blocks, in the format that the suffix names."""
    kind = Path(path).suffix.lower().lstrip(".")
    if kind not in _ENCODINGS:
        raise UsageError(f"audio is written as {', '.join('.' + name for name in _ENCODINGS)}", path)
    with replacing(Path(path)) as scratch, scratch.open("wb") as file:
        encode_audio(file, samples, rate, kind, bit_rate)


def through_codec(samples: Floats, rate: int, kind: str, bit_rate: int) -> Floats:
    """Mono samples after encoding as `mp3`, `opus` or `aac`, at the same rate and length."""
    buffer = io.BytesIO()
    encode_audio(buffer, samples, rate, kind, bit_rate)
    buffer.seek(0)
    with AudioPipe(buffer) as audio:
        decoded = joined(audio.stream(rate))
    if kind == "aac":
        decoded = decoded[1024:]  # ADTS does not record the encoder's delay
    return np.pad(decoded[: len(samples)], (0, max(0, len(samples) - len(decoded))))


def encode_audio(
    file: BinaryIO, samples: Floats | Iterable[Floats], rate: int, kind: str, bit_rate: int | None = None
) -> None:
    """Encode mono samples into an open binary file."""
    container_name, codec = _ENCODINGS[kind]
    with av.open(file, "w", format=container_name) as container:
        stream = container.add_stream(codec, rate=48_000 if kind == "opus" else rate, layout="mono")
        assert isinstance(stream, AudioStream)
        if bit_rate:
            stream.bit_rate = bit_rate
        position = 0
        for block in [samples] if isinstance(samples, np.ndarray) else samples:
            for offset in range(0, len(block), rate):
                second = np.clip(block[offset : offset + rate], -1, 1).astype(np.float32)
                frame = av.AudioFrame.from_ndarray(second[None], format="flt", layout="mono")
                frame.sample_rate, frame.pts = rate, position
                position += len(second)
                container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
