"""From a file or an array to its tala."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from functools import cache

import numpy as np

from taalash.audio import Audio, Source, open_audio
from taalash.core.arrays import Floats
from taalash.core.errors import AudioError
from taalash.models.file import read_model_file
from taalash.tala.decoder import decode
from taalash.tala.networks import Networks
from taalash.tala.result import Answer, Section, TalaResult
from taalash.tala.strokes import RATE, hear_strokes

_SHORTEST_SECONDS = 1.0
_SILENCE = 1e-4  # -80 dB below full scale


def find_tala(source: Source, *, sample_rate: int | None = None) -> TalaResult:
    """The tala, tempo and sam times of one recording: a path, or an array with its `sample_rate` in Hz.

    The whole recording is heard. One that cannot be read gives a result whose status is `error`.
    """
    path = None if isinstance(source, np.ndarray) else os.fspath(source)
    try:
        with open_audio(source, sample_rate) as audio:
            return replace(recognise(audio, builtin_networks()), path=path)
    except AudioError as error:
        return TalaResult(status="error", path=path, error=str(error))


@cache
def builtin_networks() -> Networks:
    """The model that ships in the package, loaded once."""
    return Networks(read_model_file("tala").graph)


def recognise(audio: Audio, networks: Networks) -> TalaResult:
    """Hear the strokes of an open recording and decode them."""
    meter = _PeakMeter()
    strokes, seconds = hear_strokes(meter.watch(audio.stream(RATE)), networks.hear)
    plain = TalaResult(status="not_music", duration=round(seconds, 3), warnings=tuple(audio.warnings))
    if seconds < _SHORTEST_SECONDS:
        return replace(plain, status="too_short")
    if meter.peak < _SILENCE:
        return plain
    sections = decode(strokes, seconds, networks.count)
    main = max(sections, key=_precedence)
    return replace(plain, sections=tuple(sections), **{f.name: getattr(main, f.name) for f in fields(Answer)})


def _precedence(section: Section) -> float:
    """Seconds, discounted so that a named tala beats drumming without a name unless that is far longer."""
    return (section.end - section.start) * {"ok": 1, "unsure": 0.2}.get(section.status, 0)


class _PeakMeter:
    def __init__(self) -> None:
        self.peak = 0.0

    def watch(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        for block in blocks:
            self.peak = max(self.peak, float(np.abs(block).max(initial=0)))
            yield block
