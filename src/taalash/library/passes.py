"""The analyses that a scan runs after the genre, each on the tracks that it suits. Add one to `passes_of`."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Protocol

from taalash.core.results import Analysed, Analysis
from taalash.library.track import split_tags
from taalash.models.locate import read_digest
from taalash.theory import genres
from taalash.theory.vocabulary import tala_name

if TYPE_CHECKING:
    from taalash.audio import Audio
    from taalash.theory.talas import Tala


class Pass(Protocol):
    """An analysis and the tracks that want it. It is sent to the workers, and should load nothing until then."""

    kind: ClassVar[str]  # under which its results are stored
    stage: ClassVar[str]  # for the progress line

    @property
    def digest(self) -> str:
        """A track is analysed again when this, or its setting, changes."""

    def setting(self, track: sqlite3.Row) -> str | None:
        """What the analysis must be told of a row of the view `library`; None to pass it over."""

    def analysis(self, setting: str) -> "Analysis[Audio]":
        """The analysis for tracks with that setting."""


@dataclass(frozen=True)
class FindTala:
    """The tala of what may be North Indian music, among the built-in ones and the user's `thekas`, in TOML."""

    kind: ClassVar[str] = "tala"
    stage: ClassVar[str] = "Finding talas"
    thekas: str

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256((read_digest("tala") + self.thekas).encode()).hexdigest()

    def setting(self, track: sqlite3.Row) -> str | None:
        evidence = (track[name] for name in ("given_label", "model_family", "guess", "genre_tags"))
        return "" if not track["given_tala"] and _may_have_tala(*evidence) else None

    def analysis(self, setting: str) -> "Analysis[Audio]":
        from taalash.tala.analysis import TalaAnalysis

        return TalaAnalysis(own_talas(self.thekas), tala=setting or None, excerpts=True)


class TimeStatedTala(FindTala):
    """The tempo of a track whose tala a person gave, if its theka is known."""

    kind = "stated tala"
    stage = "Finding tempos"

    def setting(self, track: sqlite3.Row) -> str | None:
        if not track["given_tala"] or track["tempo"] is not None:
            return None
        return tala_name(track["given_tala"], own_talas(self.thekas))


def passes_of(thekas: str) -> tuple[Pass, ...]:
    """The passes of a library with these thekas, in order."""
    return (FindTala(thekas),)


@lru_cache(maxsize=4096)
def _may_have_tala(given_label: str | None, family: str | None, guess: str | None, genre_tags: str | None) -> bool:
    """A person's label decides, if it is a known one. The model's `carnatic` does not: it may be Hindustani."""
    if genres.lineage(given_label):
        return not genres.excludes_hindustani_tala(given_label)
    tagged = [genres.genre_in(tag) for tag in split_tags(genre_tags) if not genres.is_junk(tag)]
    if any(genres.is_within(genre, "carnatic") for genre in tagged):
        return False
    return any(genres.is_within(genre, "indian") for genre in (family, guess, *tagged))


@lru_cache(maxsize=4)
def own_talas(thekas: str, source: Path | None = None) -> Mapping[str, "Tala"]:
    """The talas that a user's TOML defines, if any. Raises `UsageError` with the line and cause of a fault."""
    if not thekas.strip():
        return {}
    from taalash.theory.talas import parse_thekas

    return parse_thekas(thekas, source)


@dataclass(frozen=True)
class TrackToAnalyse:
    """A file or, with `start` and `stop`, a span of one."""

    id: int
    path: bytes
    start: float | None
    stop: float | None
    setting: str


def analyse_track(analysis_for: Callable[[str], "Analysis[Audio]"], track: TrackToAnalyse) -> Analysed:
    """What a worker does in a pass. Raises `AudioError`."""
    from taalash.audio import AudioFile, AudioSpan

    with AudioFile(os.fsdecode(track.path)) as file:
        audio = file if track.start is None else AudioSpan(file, track.start, track.stop)
        return analysis_for(track.setting).analyse(audio)
