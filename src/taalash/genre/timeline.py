"""A long recording as labelled sections, or a stream as running answers, with any model."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import groupby, islice
from typing import Any, BinaryIO

import numpy as np

from taalash.audio import Audio, AudioPipe, Source, open_audio
from taalash.core.arrays import Floats
from taalash.core.errors import AudioError
from taalash.core.progress import Progress, no_progress
from taalash.core.results import Result, Status
from taalash.encoders.listening import Window, every_window
from taalash.encoders.summary import Summary
from taalash.encoders.windows import MIN_SECONDS, WINDOW_SECONDS
from taalash.genre.model import Model, ModelLike, load_model
from taalash.genre.smoothers import Smoother, smoother_named


@dataclass(frozen=True)
class Section:
    """A stretch, in seconds, and the answer for it as if it were a recording of its own."""

    start: float
    end: float
    status: Status
    label: str | None
    scores: dict[str, float] | None

    @property
    def best(self) -> str | None:
        """The label with the highest score, even when unsure; None where there is no music."""
        return next(iter(self.scores or ()), None)

    @property
    def caption(self) -> str:
        """The answer in a few words."""
        return self.label or (f"unsure: {self.best}?" if self.best else "not music")


@dataclass(frozen=True)
class Timeline(Result):
    """The answer for all of a recording's music, and its sections, which cover it from start to end."""

    sections: tuple[Section, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        row = super().to_dict()
        return row | {"sections": list(row["sections"])}


@dataclass(frozen=True)
class Step:
    """One window: the probability of each of the graph's outputs and, last, of not being music."""

    probabilities: Floats
    parts: dict[str, Floats] = field(default_factory=dict)  # what a `Summary` averages; empty unless music


@dataclass(frozen=True)
class _Stretch:
    """Consecutive windows, and the sums over the `count` of them that are music."""

    first: int
    stop: int
    count: int = 0
    sums: dict[str, Floats] = field(default_factory=dict)

    def extended(self, later: "_Stretch") -> "_Stretch":
        sums = self.sums | {name: total + self.sums.get(name, 0) for name, total in later.sums.items()}
        return _Stretch(self.first, later.stop, self.count + later.count, sums)

    def section(self, model: Model) -> Section:
        means: dict[str, Any] = {name: total / self.count for name, total in self.sums.items()}
        answer = model.answer(Summary(0, "music", **means))
        start, end = self.first * WINDOW_SECONDS, self.stop * WINDOW_SECONDS
        return Section(start, end, answer.status, answer.label, answer.scores)


def timeline(
    source: Source,
    model: ModelLike = "default",
    *,
    sample_rate: int | None = None,
    smoother: str | None = None,
    progress: Progress = no_progress,
) -> Timeline:
    """Divide a recording into sections by genre, those that are not music included, in flat memory.

    `smoother` is `bryson-frazier`, `fixed-lag`, `unscented` or `none`; by default the one that measures best.
    """
    loaded, smooth = load_model(model), smoother_named(smoother)
    path = None if isinstance(source, np.ndarray) else os.fspath(source)
    try:
        with open_audio(source, sample_rate) as audio:
            duration = round(audio.duration, 3)
            if duration < MIN_SECONDS:
                return Timeline(**vars(loaded.answer(loaded.summarise(audio), path)))
            stretches = list(_merged(loaded, _stretches(score_windows(audio, loaded, progress=progress), smooth)))
    except AudioError as error:
        return Timeline(path, "error", error=str(error))
    answer = reduce(_Stretch.extended, stretches, _Stretch(0, 0)).section(loaded)
    sections = [stretch.section(loaded) for stretch in stretches]
    sections[-1:] = [replace(last, end=duration) for last in sections[-1:]]
    return Timeline(
        path, answer.status, answer.label, answer.scores, duration, None, tuple(audio.warnings), tuple(sections)
    )


def follow(stream: BinaryIO, model: ModelLike = "default") -> Iterator[Section]:
    """Yield an answer for every three seconds of a stream, nine seconds after they were heard.

    Each answer draws on all of the stream since its genre last changed.
    """
    loaded = load_model(model)
    loaded.prepare()
    with AudioPipe(stream) as audio:
        windows = _labelled(score_windows(audio, loaded, batch=1), smoother_named("fixed-lag"))
        for _, run in groupby(windows, key=lambda pair: pair[0]):
            so_far = _Stretch(0, 0)
            for _, window in run:
                so_far = so_far.extended(window)
                section = replace(so_far, first=window.first).section(loaded)
                if audio.duration < MIN_SECONDS:
                    section = Section(0, section.end, "too_short", None, None)
                yield replace(section, end=min(section.end, round(audio.duration, 3)))


def score_windows(audio: Audio, model: Model, *, batch: int = 10, progress: Progress = no_progress) -> Iterator[Step]:
    """Each window's scores before any smoothing. Encoders take `batch` windows at a time."""
    model.prepare()
    # Descriptors are one set of statistics for all the windows that they are given.
    batch = 1 if any(encoder.kind == "descriptors" for encoder in model.recipe.encoders) else batch
    silence = Step(np.eye(len(model.territory.centres) + 1)[-1])
    windows, done = every_window(audio, model.recipe.rate), 0
    while chunk := list(islice(windows, batch)):
        audible = iter(_scored(model, [window for window in chunk if window]))
        yield from (next(audible) if window else silence for window in chunk)
        done += len(chunk)
        progress("Seconds heard", min(round(done * WINDOW_SECONDS), int(audio.duration)), int(audio.duration))


def _scored(model: Model, windows: list[Window]) -> Iterator[Step]:
    if not windows:
        return
    features = model.recipe.encode(windows)
    logits = model.window_logits(np.stack([window.mel for window in windows]), features)
    for window, own, outputs in zip(windows, features, logits, strict=True):
        music = window.music
        if music <= 0.5 and model.judge(outputs, own if own.size else window.embedding, is_music=False).scores:
            music = 1.0  # a class that the gate does not know
        parts = {"features": own, "embedding": window.embedding, "outputs": outputs} if music > 0.5 else {}
        yield Step(np.append(music * model.calibration.probabilities(outputs), 1 - music), parts)


def _labelled(steps: Iterable[Step], smooth: Smoother) -> Iterator[tuple[int, _Stretch]]:
    """Each window, with the output that is highest there after smoothing."""
    waiting: deque[Step] = deque()

    def observations() -> Iterator[Floats]:
        for step in steps:
            waiting.append(step)
            yield step.probabilities

    for number, smoothed in enumerate(smooth(observations())):
        parts = waiting.popleft().parts
        # Music is weighed as a whole, or doubt between two genres would pass for no music.
        winner = -1 if smoothed[-1] > smoothed[:-1].sum() else int(smoothed[:-1].argmax())
        heard: dict[str, Floats] = {name: values.astype(float) for name, values in parts.items() if winner >= 0}
        yield winner, _Stretch(number, number + 1, int(bool(heard)), heard)


def _stretches(steps: Iterable[Step], smooth: Smoother) -> Iterator[_Stretch]:
    for _, run in groupby(_labelled(steps, smooth), key=lambda pair: pair[0]):
        yield reduce(_Stretch.extended, (window for _, window in run))


def _merged(model: Model, stretches: Iterable[_Stretch]) -> Iterator[_Stretch]:
    """Join neighbours that, each heard as a whole, turn out to have the same best label."""
    for _, run in groupby(stretches, key=lambda stretch: stretch.section(model).best):
        yield reduce(_Stretch.extended, run)


def sections_of(steps: Iterable[Step], model: Model, smooth: Smoother) -> list[Section]:
    """The sections for scored windows; the last one ends with its window, not with the recording."""
    return [stretch.section(model) for stretch in _merged(model, _stretches(steps, smooth))]
