"""The tala model: from samples to an answer, by the networks and settings of a model file."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, replace
from functools import cache, cached_property, lru_cache

import numpy as np

from taalash.core.arrays import Floats
from taalash.core.errors import SetupError
from taalash.encoders.base import Encoder
from taalash.encoders.registry import encoder_from_card
from taalash.models.file import ModelFile, read_model_file
from taalash.tala.decoder import Decoder
from taalash.tala.drumming import drummed_runs
from taalash.tala.matching import Repertoire
from taalash.tala.networks import dense_networks
from taalash.tala.onsets import OnsetDetector, Onsets, Spread
from taalash.tala.result import TalaAnswer, TalaResult, TalaSection
from taalash.tala.settings import Settings
from taalash.tala.spectra import Frontend
from taalash.tala.tradition import (
    CARNATIC,
    NOT_NORTH,
    Tradition,
    drum_sound,
    is_solo,
    tradition_features,
    tradition_logits,
)
from taalash.theory.talas import TALAS, Tala

_SHORTEST_SECONDS = 1.0
_BEYOND_DOUBT = 0.05
_UNHEARD = Tradition(0.25, 0.25, 0, 0.5)
_UNSURE_WEIGHT = 0.2  # a named tala speaks for a recording unless drumming without a name is so much longer


class TalaModel:
    """Its card names the talas, in order, and holds every rate and threshold. It serves several threads at once."""

    def __init__(self, file: ModelFile) -> None:
        recipe = self._recipe = file.card["recipe"]
        frontend = Frontend(**recipe["frontend"] | {"windows": tuple(recipe["frontend"]["windows"])})
        self.rate = frontend.sample_rate
        self.detector = OnsetDetector(frontend, file.graph, recipe["traits"])
        self.networks = dense_networks(file.arrays)
        self.settings = Settings.from_card(file.card["calibration"])
        self.talas = {name: TALAS[name] for name in file.card["labels"]}
        self._repertoire = lru_cache(maxsize=8)(self._embed)

    def recognise(
        self,
        blocks: Iterable[Floats],
        *,
        thekas: Mapping[str, Tala],
        stated: str | None,
        embeddings: Mapping[str, Floats] = {},
        spread: Spread = map,
    ) -> TalaResult:
        """The answer for a stream of samples at `rate`, with a user's `thekas` and the name of a `stated` tala.

        The recording's `embeddings`, by encoder id, may spare the encoders their work.
        """
        onsets = self.detector.detect(blocks, spread)
        seconds, settings = round(onsets.seconds, 3), self.settings
        if seconds < _SHORTEST_SECONDS or onsets.is_silent:
            return TalaResult(None, "too_short" if seconds < _SHORTEST_SECONDS else "not_music", duration=seconds)
        sections = [TalaSection(0.0, seconds, "no_tala")]
        if any(drummed_runs(onsets.strokes, settings.song, settings)):
            tradition, onsets = self.tradition(onsets, embeddings), replace(onsets, excerpts=())  # frees their memory
            may_be_north = tradition.north() >= settings.least_north
            if stated or may_be_north or tradition.north(settings.theka_odds) >= settings.north:
                decoder = self.decoder(onsets, tradition.song_if_north, thekas, stated)
                sections = decoder.sections(decoder.readings(spread), tradition)
            if not (stated or may_be_north or any(section.matras for section in sections)):
                reason = CARNATIC if tradition.carnatic > tradition.other else NOT_NORTH
                sections = [TalaSection(0.0, seconds, "no_tala", reason=reason)]
        main = _main_section(sections)
        answer = {field.name: getattr(main, field.name) for field in fields(TalaAnswer)}
        return TalaResult(
            None, main.status, main.label, main.scores, seconds, sections=tuple(sections), main=main, **answer
        )

    def decoder(self, onsets: Onsets, song: float, thekas: Mapping[str, Tala], stated: str | None = None) -> Decoder:
        """The decoder of a recording that is a song with the probability `song`."""
        talas = self.talas | dict(thekas)
        index = list(talas).index(stated) if stated else None
        return Decoder(onsets, self._repertoire(tuple(talas.values())), self.networks, self.settings, song, index)

    def tradition(self, onsets: Onsets, embeddings: Mapping[str, Floats]) -> Tradition:
        """A tabla that is all but alone needs no encoder, and so no download. In doubt, more of the music is heard."""
        if is_solo(onsets, self.settings):
            return Tradition(1, 0, 0, 0)
        tradition, passes = _UNHEARD, []
        for features in self._tradition_features(onsets, embeddings):
            passes.append(tradition_logits(features, self.networks, self._recipe["traditions"]))
            tradition = Tradition.of_logits(np.mean(passes, axis=0))
            if not _BEYOND_DOUBT < tradition.north() < 1 - _BEYOND_DOUBT:
                break
        return tradition.tempered(self.settings.carnatic_odds)

    def _tradition_features(self, onsets: Onsets, embeddings: Mapping[str, Floats]) -> Iterator[Floats]:
        if all(encoder.id in embeddings for encoder in self._encoders):
            yield np.concatenate([drum_sound(onsets), *(embeddings[encoder.id] for encoder in self._encoders)])
        if self._has_encoders:
            yield from tradition_features(onsets, self.rate, self._encoders)

    @cached_property
    def _encoders(self) -> list[Encoder]:
        return [encoder_from_card(stored).located(()) for stored in self._recipe["encoders"]]

    @cached_property
    def _has_encoders(self) -> bool:
        """Without them a cycle is still found, but not named; so a failed download is told once, and ends no scan."""
        try:
            for encoder in self._encoders:
                encoder.prepare()
        except SetupError as error:
            logging.getLogger(__name__).warning("Warning: the tala of accompanied music will not be named: %s", error)
            return False
        return True

    def _embed(self, talas: tuple[Tala, ...]) -> Repertoire:
        return Repertoire(talas, self._recipe["unknown_lengths"], self._recipe["vocabulary"], self.networks)


@cache
def builtin_model() -> TalaModel:
    """The model that ships in the package, loaded once."""
    return TalaModel(read_model_file("tala"))


def _main_section(sections: list[TalaSection]) -> TalaSection:
    """The longest section of the answer that lasts longest in all."""

    def seconds(section: TalaSection) -> float:
        return (section.end - section.start) * {"ok": 1, "unsure": _UNSURE_WEIGHT}.get(section.status, 0)

    totals: dict[str, float] = {}
    for section in sections:
        totals[section.caption] = totals.get(section.caption, 0) + seconds(section)
    return max(sections, key=lambda section: (totals[section.caption], seconds(section)))
