"""scikit-learn estimators whose `X` is a list of paths, and the groups that keep a splitter from leaking.

Features come from the cache that `train` fills, so a search does not decode the files again for each fit.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from taalash.core.arrays import Floats, Ints
from taalash.core.errors import AudioError, UsageError
from taalash.core.results import Result
from taalash.datasets.dataset import Dataset, Example
from taalash.datasets.layouts import Target
from taalash.datasets.load import DatasetLike, load_dataset
from taalash.encoders.embedding import embed
from taalash.encoders.extraction import extract
from taalash.encoders.recipe import Recipe
from taalash.encoders.summary import Summary
from taalash.genre.model import ModelLike
from taalash.theory.vocabulary import OTHER, label_key
from taalash.training.prepared import prepare
from taalash.training.train import train


class Labelled(NamedTuple):
    """Arrays of one length, for a splitter such as `StratifiedGroupKFold`."""

    paths: NDArray[np.str_]
    labels: NDArray[np.str_]
    groups: Ints


def load(data: DatasetLike, *, target: Target = "form") -> Labelled:
    """The usable recordings of anything that `train` reads, with their labels and leak-proof groups.

    One group holds an artist's and an album's recordings, and the copies and cuts of each. Files that cannot be used
    are logged and left out. The data's own split is ignored.
    """
    dataset = load_dataset(data, target=target)
    if dataset.columns:
        raise UsageError("it is a feature table, and these estimators take audio", dataset.source)
    prepared = prepare(dataset, Recipe.parse("musicnn"))
    paths, labels = np.array([(str(example.path), example.label) for example in prepared.examples]).T
    return Labelled(paths, labels, prepared.grouping.groups)


class _OnPaths(BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = tags.input_tags.string = True
        return tags


class Embedder(TransformerMixin, _OnPaths):  # type: ignore[misc]
    """Paths to a row of features each, as `taalash.embed` gives them. It learns nothing.

    `encoder` is what `train --encoder` takes. A file that is unreadable, silent or too short raises `AudioError`.
    """

    def __init__(self, encoder: str = "musicnn") -> None:
        self.encoder = encoder

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        return self

    def transform(self, X: ArrayLike) -> Floats:
        paths = _paths(X)
        found = embed(paths, self.encoder)
        for result in found.skipped:
            raise AudioError(result.error or f"{result.path}: it is silent or shorter than a second")
        if len(found.paths) != len(paths):
            raise UsageError("X is a list of paths of recordings, not of folders")
        return found.embeddings

    def __sklearn_is_fitted__(self) -> bool:
        return True


class GenreClassifier(ClassifierMixin, _OnPaths):  # type: ignore[misc]
    """`taalash.train` as a classifier, with its parameters. The fitted `Model` is `model_`.

    `classes_` holds the values of `y`, and the labels of the model to `extend`. `predict` gives the best score even
    when the model is unsure, unless `y` has a class `other`, which then takes those recordings.
    """

    def __init__(
        self,
        arch: str = "probe",
        *,
        encoder: str | None = None,
        extend: ModelLike | None = None,
        augment: int | None = None,
        seed: int = 0,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.arch, self.encoder, self.extend = arch, encoder, extend
        self.augment, self.seed, self.settings = augment, seed, settings

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Train. The folds that tune it keep `groups` whole or, without them, those of the files' tags and sound."""
        paths, labels = _paths(X), np.ravel(y)
        artists = [None] * len(paths) if groups is None else [f"group {one}" for one in np.ravel(groups)]
        if not len(paths) == len(labels) == len(artists):
            raise UsageError("X, y and groups must be of one length")
        classes = {label_key(str(label)): label for label in np.unique(labels)}
        if len(classes) < len(np.unique(labels)):
            raise UsageError("y spells a class in two ways; `taalash.estimators.load` gives each one spelling")
        examples = tuple(map(Example, paths, map(str, labels), artists))
        self.model_ = train(Dataset(Path("data"), examples), **self.get_params(deep=False))
        self.classes_ = np.unique(list(({label_key(name): name for name in self.model_.labels} | classes).values()))
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Calibrated scores in the order of `classes_`. A recording that is not music has equal ones."""
        check_is_fitted(self)
        paths = _paths(X)
        if self.model_.recipe.spectrogram:
            results = list(map(self.model_.classify, paths))
        else:
            self.model_.prepare()
            results = list(map(self.model_.answer, _summaries(paths, self.model_.recipe)))
        return np.array(list(map(self._scores, results)))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _scores(self, result: Result) -> Floats:
        if result.error:
            raise AudioError(result.error)
        keys = [label_key(str(label)) for label in self.classes_]
        scores = {label_key(label): score for label, score in (result.scores or {}).items()}
        if OTHER in keys and result.status != "ok":
            scores = {OTHER: 1.0}
        row = np.array([scores.get(key, 0.0) for key in keys]) if scores else np.ones(len(keys))
        return np.asarray(row / row.sum())


def _paths(X: ArrayLike) -> list[Path]:
    """From a list, an array, a Series or a DataFrame's one column."""
    cells = np.asarray(X, object)
    if not cells.ndim or cells.size != len(cells) or not all(isinstance(one, str | os.PathLike) for one in cells.flat):
        raise UsageError("X is a list of paths of recordings")
    return list(map(Path, cells.flat))


def _summaries(paths: Sequence[Path], recipe: Recipe) -> list[Summary]:
    summaries = []
    for outcome in extract(paths, recipe):
        if isinstance(outcome, AudioError):
            raise outcome
        summaries.append(outcome.summary)
    return summaries
