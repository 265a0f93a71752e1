"""Tala recognition as an `Analysis`: which parts of a recording are decoded, and on how many threads."""

import hashlib
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError
from dataclasses import dataclass, field, replace
from typing import TypeVar

from taalash.audio import Audio
from taalash.core.arrays import Floats
from taalash.core.executors import map_in_threads
from taalash.core.results import Analysed, Sound
from taalash.models.locate import read_digest
from taalash.tala.model import builtin_model
from taalash.tala.result import TalaResult
from taalash.tala.tradition import FOREIGN_REASONS
from taalash.theory.talas import Tala, tala_named

_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")

_EXCERPT_SECONDS = 40.0
_STATED_EXCERPT_SECONDS = 150.0  # a tala is stated where it is hard to find, and two slow cycles last this long
# Shares of the recording before each excerpt. Performances open without drums, and often close in a quicker tala.
_EXCERPT_PLACES = (0.45, 0.75, 0.2, 0.05, 1.0)
_WHOLE_UP_TO_EXCERPTS = 3


@dataclass(frozen=True)
class TalaAnalysis:
    """Names the tala among the built-in ones and the user's `thekas`, or follows the stated `tala`.

    With `excerpts` it decodes only until two parts of a long recording agree, and gives no times.
    `workers` threads share the work on one recording, and `embeddings` are those that a library holds of it.
    """

    thekas: Mapping[str, Tala] = field(default_factory=dict)
    tala: str | None = None
    excerpts: bool = False
    workers: int = 1
    embeddings: Mapping[str, Floats] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        if self.tala is not None:
            object.__setattr__(self, "tala", tala_named(self.tala, self.thekas).name)

    @property
    def kind(self) -> str:
        """What it names."""
        return "tala"

    @property
    def digest(self) -> str:
        """Equal for analyses that give equal results."""
        settings = (read_digest("tala"), sorted(self.thekas.items()), self.tala, self.excerpts)
        return hashlib.sha256(repr(settings).encode()).hexdigest()

    def prepare(self) -> None:
        """Load the model."""
        builtin_model()

    def recall(self, sound: Sound, embeddings: Mapping[str, Floats], /) -> None:
        """No stored embedding holds rhythm, so a tala always takes decoding."""

    def analyse(self, audio: Audio, /, stop: threading.Event | None = None) -> Analysed:
        """Decode and answer. Raises `AudioError` for a bad file, and `CancelledError` soon after `stop` is set."""

        def spread(function: Callable[[_Item], _Outcome], items: Iterable[_Item]) -> Iterator[_Outcome]:
            for outcome in map_in_threads(function, items, workers=self.workers):
                if stop is not None and stop.is_set():
                    raise CancelledError
                yield outcome

        def recognise(blocks: Iterable[Floats]) -> TalaResult:
            return model.recognise(
                blocks, thekas=self.thekas, stated=self.tala, embeddings=self.embeddings, spread=spread
            )

        model, result = builtin_model(), None
        seconds = _STATED_EXCERPT_SECONDS if self.tala else _EXCERPT_SECONDS
        if self.excerpts and audio.duration > _WHOLE_UP_TO_EXCERPTS * seconds:
            starts = ((audio.duration - seconds) * place for place in _EXCERPT_PLACES)
            result = _agreed(recognise([audio.excerpt(start, seconds, model.rate)]) for start in starts)
        result = replace(result, duration=audio.duration) if result else recognise(audio.stream(model.rate))
        return Analysed(replace(result, path=audio.path, warnings=(*audio.warnings, *result.warnings)))


def _agreed(excerpts: Iterable[TalaResult]) -> TalaResult | None:
    """The answer of the first two excerpts to agree. None if only the whole recording can tell."""
    heard: list[TalaResult] = []
    for result in excerpts:
        heard.append(replace(result, matra_times=(), matra_numbers=(), cycles=(), sections=(), main=None))
        if result.label and Counter(one.label for one in heard)[result.label] > 1:
            return heard[-1]
        # A recording has one tradition. An alap may sound foreign, but seldom lasts into the second excerpt.
        if len(heard) > 1 and all(one.reason in FOREIGN_REASONS for one in heard):
            return heard[-1]
    # One sure excerpt may be a stray or a short piece, and a silent one says that the music is elsewhere.
    if any(one.status in ("ok", "not_music") for one in heard):
        return None
    return max(heard, key=lambda one: one.confidence or 0)
