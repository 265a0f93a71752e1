"""File -> samples: whole, in excerpts, or as a stream."""

from taalash.audio.base import Audio
from taalash.audio.decode import AudioFile, AudioPipe
from taalash.audio.discover import AUDIO_SUFFIXES, find_audio
from taalash.audio.encode import through_codec, write_audio
from taalash.audio.source import AudioArray, Source, open_audio, read_audio

__all__ = [
    "AUDIO_SUFFIXES",
    "Audio",
    "AudioArray",
    "AudioFile",
    "AudioPipe",
    "Source",
    "find_audio",
    "open_audio",
    "read_audio",
    "through_codec",
    "write_audio",
]
