"""From onsets to sections, each with its tala, its count and a confidence."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from taalash.core.arrays import Floats
from taalash.core.results import Status
from taalash.tala.counting import (
    Count,
    count_matras,
    embed_beats,
    handover,
    nearest_form,
    silent_matras,
    transcribe,
    trimmed,
)
from taalash.tala.drumming import clarity, drummed_runs
from taalash.tala.evidence import FEWEST_BEATS, Evidence, pages_of, score_page
from taalash.tala.following import follow_pulse
from taalash.tala.matching import Networks, Repertoire
from taalash.tala.onsets import Onsets, Spread
from taalash.tala.result import TalaSection
from taalash.tala.settings import Settings, Style
from taalash.tala.timing import timing
from taalash.tala.tradition import PERHAPS_NOT_NORTH, Tradition
from taalash.tala.viterbi import viterbi
from taalash.theory.talas import TALAS

_THEKA_FEATURES = ("posterior", "rival", "unknown", "cycles", "match")
CONFIDENCE_FEATURES = (
    *_THEKA_FEATURES,
    *("song", "song posterior", "song clarity"),
    *("clear", *(f"clear {name}" for name in _THEKA_FEATURES)),
)
EVIDENCE_COLUMNS = [CONFIDENCE_FEATURES.index(name) for name in ("posterior", "rival", "match")]
"""What may speak against Carnatic music. Length and clarity would only tell made recordings from real ones."""

_LEAST_BLANK_SECONDS = 4  # a shorter pause is part of the section beside it
_SILENT_MATRAS_OF_ANOTHER = 2
_NEGLIGIBLE = 0.02  # the networks learnt from made playing, so a posterior nearer than this to 0 or 1 says no more
_CYCLES_THAT_MATTER = (0.5, 12)
_FAINT_TO_CLEAR = (0.94, 0.99)


@dataclass(frozen=True)
class Reading:
    """Some steps of evidence, counted as the class in `column`."""

    evidence: Evidence
    column: int
    count: Count


@dataclass(frozen=True)
class Decoder:
    """Decodes one recording. `song` is the probability that it is one, and `stated` the index of a stated tala."""

    onsets: Onsets
    repertoire: Repertoire
    networks: Networks
    settings: Settings
    song: float = 0.0
    stated: int | None = None

    @property
    def _style(self) -> Style:
        return self.settings.song if self.song > 0.5 else self.settings.theka

    def readings(self, spread: Spread = map) -> list[Reading]:
        """The counted stretches, in order."""
        runs = [pages_of(*run) for run in self._runs()]
        priors = self._priors()
        scored = spread(
            lambda page: score_page(self.onsets, page, self.song, self.repertoire, self.networks, priors, self.stated),
            [page for pages in runs for page in pages],
        )
        evidence = [Evidence.joined([next(scored) for _ in pages]) for pages in runs]
        return [reading for readings in spread(self._read_run, evidence) for reading in readings]

    def sections(self, readings: list[Reading], tradition: Tradition) -> list[TalaSection]:
        """Sections that cover the recording."""
        sections, seconds, position = [], round(self.onsets.seconds, 3), 0.0
        if self.stated is None and tradition.north() < self.settings.least_north:
            # Of music that sounds Carnatic, only a cycle that is beyond doubt is worth telling.
            known = [reading for reading in readings if reading.column < len(self.repertoire.talas)]
            readings = [reading for reading in known if self._weigh(reading)[0] >= self.settings.confidence]
        found = [self._section(reading, tradition) for reading in readings if not self._is_scrap(reading)]
        named = sum(one.end - one.start for one in found if one.label)
        is_stray = named < self.settings.named_share * _seconds(self._runs())
        for section in found:
            if section.label and is_stray and self.stated is None:
                section = replace(section, status="unsure", label=None, reason="only a short stretch keeps a theka")
            if section.start - position >= _LEAST_BLANK_SECONDS:
                sections.append(TalaSection(position, section.start, "no_tala"))
            elif sections:
                sections[-1] = replace(sections[-1], end=section.start)
            sections.append(section if sections else replace(section, start=0.0))
            position = section.end
        if sections and seconds - position < _LEAST_BLANK_SECONDS:
            return [*sections[:-1], replace(sections[-1], end=seconds)]
        return [*sections, TalaSection(position, seconds, "no_tala")]

    def confidence_features(self, reading: Reading) -> Floats:
        """The `CONFIDENCE_FEATURES` of a reading of a tala."""
        means, talas = reading.evidence.posteriors.mean(axis=0), len(self.repertoire.talas)
        own, rival = means[reading.column], np.delete(means[:talas], reading.column).max()
        posterior, *rivals = map(_log_odds, (own, rival, means[talas:].max()))
        cycles = np.log(np.clip(len(reading.count.times) / self._matras(reading.column), *_CYCLES_THAT_MATTER))
        theka, clearness = [posterior, *rivals, cycles, reading.count.rewards.mean()], self._clarity(reading.evidence)
        # More cycles cure the mishearing of a faint drum, but a clear one that fits badly is playing something else.
        if_clear = (1 - self.song) * np.interp(clearness, _FAINT_TO_CLEAR, (0, 1)) * np.array([1, *theka])
        return np.array([*theka, *self.song * np.array([1, posterior, clearness]), *if_clear], np.float32)

    def _runs(self) -> list[tuple[float, float]]:
        """The drummed stretches. A person who states the tala hears a drum, so a faint one is then followed too."""
        own, faint = (
            list(drummed_runs(self.onsets.strokes, style, self.settings)) for style in (self._style, self.settings.song)
        )
        return faint if self.stated is not None and _seconds(own) < _seconds(faint) / 2 else own

    def _priors(self) -> Floats:
        """What made performances could not teach, in nats: a row for other music, and one for songs."""
        talas, settings = self.repertoire.talas, self.settings
        lengths = [tala.matras for tala in talas]
        unknown = [-settings.variant_prior * (matras in lengths) for matras in self.repertoire.unknown]
        in_songs = [-settings.song_prior * (tala.name in TALAS and not tala.songs) for tala in talas]
        return np.array([[0] * len(talas) + unknown, in_songs + unknown], np.float32)

    def _read_run(self, run: Evidence) -> list[Reading]:
        """Cut a run of drumming where its tala changes, and count each part."""
        parts = list(self._parts(run))
        readings: list[Reading] = []
        for number, (evidence, column) in enumerate(parts):
            # Windows blur the edges of a part, so it is counted on into its neighbours, and cut by its match.
            start = np.mean(parts[number - 1][0].edges[[0, -1]]) if number else run.edges[0]
            end = np.mean(parts[number + 1][0].edges[[0, -1]]) if number + 1 < len(parts) else run.edges[-1]
            count = self._count(evidence, column, float(start), float(end))
            if count is not None and (unknown := self._as_unknown(evidence, column, count)) is not None:
                column, count = unknown, self._count(evidence, unknown, float(start), float(end), follow=column)
            if count is not None:
                readings.append(Reading(evidence, column, trimmed(count, evidence.edges[0], evidence.edges[-1])))
        for number in range(1, len(readings)):
            earlier, later = readings[number - 1 : number + 1]
            cut = handover(earlier.count, later.count, later.evidence.edges[0])
            readings[number - 1] = replace(earlier, count=earlier.count.between(-np.inf, cut))
            readings[number] = replace(later, count=later.count.between(cut, np.inf))
        return [reading for reading in readings if len(reading.count.times) >= FEWEST_BEATS - 1]

    def _parts(self, run: Evidence) -> Iterator[tuple[Evidence, int]]:
        if self.stated is not None:
            yield run, self.stated
            return
        settings, talas = self.settings, len(self.repertoire.talas)
        rewards = np.column_stack([run.posteriors, np.full(len(run.posteriors), settings.no_tala_posterior)])
        rewards[:, talas:-1] *= settings.unknown_discount
        path = viterbi(rewards, settings.section_cost * (1 - np.eye(rewards.shape[1])))
        found = np.flatnonzero(path < run.posteriors.shape[1])
        # A tala that goes on after a passage in which it was lost is one section.
        for steps in np.split(found, np.flatnonzero(np.diff(path[found])) + 1) if len(found) else ():
            evidence, column = run.during(slice(steps[0], steps[-1] + 1)), int(path[steps[0]])
            means = evidence.posteriors.mean(axis=0)
            is_vague = column >= talas and means[column] < settings.cycle_posterior
            yield evidence, int(means[:talas].argmax()) if is_vague else column
        if not len(found) and self._clarity(run) >= settings.clarity:
            yield run, int(run.posteriors[:, :talas].mean(axis=0).argmax())

    def _as_unknown(self, evidence: Evidence, column: int, count: Count) -> int | None:
        """The column of an unknown theka, if a clear drum keeps rests that the tala does not have.

        The windows forgive that, as they must under a loud voice. Yet two rests are all that parts some talas.
        """
        talas, unknown = self.repertoire.talas, self.repertoire.unknown
        if self.stated is not None or self.song > 0.5 or column >= len(talas) or talas[column].matras not in unknown:
            return None
        is_clear = self._clarity(evidence) >= self.settings.clarity
        is_other = is_clear and silent_matras(count, self.onsets.strokes, talas[column]) >= _SILENT_MATRAS_OF_ANOTHER
        return len(talas) + unknown.index(talas[column].matras) if is_other else None

    def _count(
        self, evidence: Evidence, column: int, start: float, end: float, follow: int | None = None
    ) -> Count | None:
        """Count the class in `column`, on its own grids or those of the class to `follow`."""
        beats = follow_pulse(
            self.onsets, evidence, column if follow is None else follow, start, end, self._style.band_width
        )
        own = slice(*np.searchsorted(beats, evidence.edges[[0, -1]]))
        if len(beats[own]) < FEWEST_BEATS - 1:
            return None
        played = embed_beats(self.onsets, beats, self.networks)
        if column < len(self.repertoire.talas):
            theka = nearest_form(played[own], self.repertoire, column)
        else:
            theka = transcribe(self.onsets, beats[own], played[own], self._matras(column), self.repertoire)
        return count_matras(beats, played, theka, self._style.costs, self.networks)

    def _section(self, reading: Reading, tradition: Tradition) -> TalaSection:
        talas, settings = self.repertoire.talas, self.settings
        evidence, column, count = reading.evidence, reading.column, reading.count
        when = timing(count, self.onsets.strokes, self._matras(column))
        start, end = when["matra_times"][0], min(round(self.onsets.seconds, 3), when["matra_times"][-1])
        means = evidence.posteriors.mean(axis=0).astype(float)
        odds = (means[: len(talas)] + 1e-9) / (1 + _NEGLIGIBLE - means[: len(talas)])
        if column < len(talas):
            odds[column] = max(odds[column], np.nextafter(odds.max(), np.inf))  # scores lead with what was counted
        shares = odds / odds.sum()
        scores = {talas[index].name: round(float(shares[index]), 8) for index in np.argsort(-shares, kind="stable")}
        fit, odds_against_carnatic = self._weigh(reading) if column < len(talas) else (0, 1)
        north = 1.0 if self.stated is not None else tradition.north(odds_against_carnatic)
        is_clip = self.song > 0.5 and self.onsets.seconds < settings.clip_seconds
        is_north = north >= (settings.north_in_a_clip if is_clip else settings.north)
        if column >= len(talas) or not is_north:
            doubt = "its theka is unknown" if is_north else PERHAPS_NOT_NORTH
            return TalaSection(start, end, "unsure", None, scores, reason=doubt, **when)

        tala, reason = talas[column], None
        confidence: float | None = round(north * fit, 3)
        if self.stated is not None:
            rival = max(mean for other, mean in zip(talas, means, strict=False) if other.matras != tala.matras)
            if means[column] < max(settings.stated_posterior, rival - settings.stated_margin):
                reason = f"the drumming does not fit {tala.name}"
            scores, confidence = {tala.name: 1.0}, None
        elif len(count.times) < settings.least_cycles * tala.matras:
            reason = "too few cycles are heard"
        elif fit < settings.confidence:
            is_contested = np.sort(means[: len(talas)])[-2] > means[column] / 2 > settings.no_tala_posterior / 2
            reason = "another tala fits nearly as well" if is_contested else "no theka fits the drumming well"
        status: Status = "unsure" if reason else "ok"
        label = None if reason else tala.name
        return TalaSection(
            start, end, status, label, scores, best_guess=tala, confidence=confidence, reason=reason, **when
        )

    def _is_scrap(self, reading: Reading) -> bool:
        """Under half a cycle is worth a guess only from a clear drum. A few notes of any tune would match something."""
        is_brief = self.stated is None and len(reading.count.times) < self._matras(reading.column) / 2
        return is_brief and self._clarity(reading.evidence) < self.settings.solo.clarity

    def _weigh(self, reading: Reading) -> tuple[float, float]:
        """The probability that a tala is right if the music is North Indian, and its odds against Carnatic music."""
        features, most = self.confidence_features(self._at_one_speed(reading)), np.log(self.settings.theka_odds)
        logit = float(self.networks["confidence"](features)[0])
        evidence = float(self.networks["theka_evidence"](features[EVIDENCE_COLUMNS])[0])
        # A song is named by its period, which Carnatic music has too.
        evidence = np.clip(evidence, -most, most) * max(0, 1 - 2 * self.song)
        return float(1 / (1 + np.exp(-logit))), float(np.exp(evidence))

    def _at_one_speed(self, reading: Reading) -> Reading:
        """A clear drum's reading with the evidence of its longest stretch, since no window fits a change of speed."""
        count, evidence = reading.count, reading.evidence
        stretches = np.split(count.times, np.flatnonzero(np.diff(count.speeds)) + 1)
        if len(stretches) == 1 or self._clarity(evidence) < self.settings.solo.clarity:
            return reading
        first, last = np.searchsorted(evidence.edges[1:-1], max(stretches, key=len)[[0, -1]])
        return replace(reading, evidence=evidence.during(slice(first, last + 1)))

    def _matras(self, column: int) -> int:
        talas = self.repertoire.talas
        return talas[column].matras if column < len(talas) else self.repertoire.unknown[column - len(talas)]

    def _clarity(self, evidence: Evidence) -> float:
        return clarity(self.onsets.strokes.between(*evidence.edges[[0, -1]]))


def _seconds(runs: list[tuple[float, float]]) -> float:
    return sum(end - start for start, end in runs)


def _log_odds(posterior: float) -> float:
    return float(np.log((posterior + _NEGLIGIBLE) / (1 + _NEGLIGIBLE - posterior)))
