"""A genre model: the one path from features to an answer, whatever the architecture."""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from taalash.audio import Audio, Source, find_audio, open_audio
from taalash.core.arrays import Floats, softmax
from taalash.core.errors import AudioError, ModelError
from taalash.core.executors import core_count, map_in_threads
from taalash.core.graphs import open_session
from taalash.core.results import Result
from taalash.encoders import musicnn
from taalash.encoders.recipe import Recipe
from taalash.encoders.summary import Summary, summarise
from taalash.models.calibration import Calibration, Territory
from taalash.models.file import ModelFile, read_model_file, write_model_file

_MOST_THREADS = 8  # more would add memory and wait for the interpreter's lock


class Model:
    """A loaded model. It may be used from several threads at once.

    Its graph maps `features` (n, width), and for some architectures `mel` (n, 187, 96), to `logits`: one a
    label, and a last one for "none of these" if it was taught that.
    """

    def __init__(self, file: ModelFile, *, name: str = "model", recipe: Recipe | None = None) -> None:
        self.file, self.name = file, name
        self.card = file.card
        self.labels: tuple[str, ...] = tuple(self.card["labels"])
        if self.card.get("task") != "genre":
            raise ModelError("it is not a genre model; for talas, use `taalash tala`", name)
        try:
            self.recipe = recipe or Recipe.from_card(self.card["recipe"])
            self.calibration = Calibration(**self.card["calibration"])
            self.territory = Territory(file.arrays["centres"], file.arrays["spread"])
            self._session = open_session(file.graph)
        except ModelError as error:
            raise ModelError(error.cause, name) from error
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise ModelError(f"its card or graph is malformed ({error})", name) from error
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        self._preparing = threading.Lock()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file."""
        write_model_file(self.file, path)

    def prepare(self, encoder_folders: Sequence[str | os.PathLike[str]] = ()) -> None:
        """Find and load the encoders, so that a missing one stops a run before its first file."""
        if not self.recipe.takes_audio:
            raise ModelError("it was trained on a feature table, so it classifies tables only", self.name)
        with self._preparing:
            self.recipe = self.recipe.located(encoder_folders)
        musicnn.prepare()

    def classify(self, source: Source, *, sample_rate: int | None = None, full: bool = False) -> Result:
        """The genre of a file, or of an array at `sample_rate`. A bad recording gives an `error` result."""
        path = None if isinstance(source, np.ndarray) else os.fspath(source)
        try:
            with open_audio(source, sample_rate) as audio:
                return self.answer(self.summarise(audio, full=full), path)
        except AudioError as error:
            return Result(path, "error", error=str(error))

    def summarise(self, audio: Audio, *, full: bool = False) -> Summary:
        """Listen to a recording as this model's recipe says."""
        self.prepare()
        per_window = self.window_logits if self.recipe.spectrogram else None
        return summarise(audio, self.recipe, full=full, per_window=per_window)

    def window_logits(self, mels: Floats | None, features: Floats) -> Floats:
        """The graph's raw output for each row."""
        given = {"mel": mels, "features": features}
        try:
            feed = {name: np.asarray(given[name], np.float32) for name in self._inputs}
            return np.asarray(self._session.run(["logits"], feed)[0])
        except Exception as error:
            raise ModelError(f"its graph cannot be run on these features ({error})", self.name) from error

    def answer(self, summary: Summary, path: str | None = None) -> Result:
        """The answer for a summary. Unless the recipe has spectrograms, any model of that recipe may have made it."""
        plain = Result(path, "not_music", duration=round(summary.duration, 3), warnings=summary.warnings)
        if summary.features is None:
            return replace(plain, status="too_short") if summary.sound == "too_short" else plain
        logits = summary.outputs if self.recipe.spectrogram else self.window_logits(None, summary.features[None])[0]
        place = summary.features if summary.features.size else summary.embedding
        assert logits is not None and place is not None
        judged = self.judge(logits, place, is_music=summary.sound == "music")
        return replace(plain, status=judged.status, label=judged.label, scores=judged.scores)

    def judge(self, logits: Floats, place: Floats, *, is_music: bool = True) -> Result:
        """Status, label and scores from one row of logits and the features that it came from."""
        count = len(self.labels)
        best = int(logits[:count].argmax())
        confident = self.calibration.probabilities(logits)[best] >= self.calibration.threshold
        sure = confident and self.territory.distance(place, best) <= self.calibration.radius
        if not is_music and not (sure and self.labels[best] in self.calibration.beyond_gate):
            return Result(None, "not_music")
        scores = softmax(logits[:count].astype(np.float64) / self.calibration.temperature)
        ranked = {self.labels[k]: round(float(scores[k]), 8) for k in np.argsort(-scores, kind="stable")}
        if sure:
            return Result(None, "ok", self.labels[best], ranked)
        return Result(None, "unsure", None, ranked)

    def __repr__(self) -> str:
        return f"<taalash.Model {self.name}: {self.card['arch']}, {len(self.labels)} labels>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (self.file, self.name, self.recipe)


def _rebuilt(file: ModelFile, name: str, recipe: Recipe) -> Model:
    return Model(file, name=name, recipe=recipe)


ModelLike: TypeAlias = Model | str | os.PathLike[str]


def load_model(model: ModelLike = "default", *, encoder_folders: Sequence[str | os.PathLike[str]] = ()) -> Model:
    """Load a built-in model by name, or a model file.

    A model trained on an encoder kept in a folder needs that folder in `encoder_folders`.
    """
    loaded = model if isinstance(model, Model) else Model(read_model_file(model), name=os.fspath(model))
    if encoder_folders:
        loaded.prepare(encoder_folders)
    return loaded


def classify(
    source: Source, model: ModelLike = "default", *, sample_rate: int | None = None, full: bool = False
) -> Result:
    """The genre of one recording: a path, or an array of samples with its `sample_rate` in Hz.

    A track longer than 40 s is heard in excerpts unless `full`. A recording that cannot be read gives a result
    whose status is `error`.
    """
    return load_model(model).classify(source, sample_rate=sample_rate, full=full)


def classify_all(
    paths: Iterable[str | os.PathLike[str]], model: ModelLike = "default", *, full: bool = False
) -> Iterator[Result]:
    """The genre of each file, and of the audio in each folder, in order, using every core."""
    loaded = load_model(model)
    loaded.prepare()
    files = list(find_audio([paths] if isinstance(paths, str | Path) else paths))
    workers = max(1, min(core_count(), len(files), _MOST_THREADS))
    return map_in_threads(lambda path: loaded.classify(path, full=full), files, workers=workers)
