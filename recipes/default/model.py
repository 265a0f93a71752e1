"""From the corpus's features to a calibrated model, with whole collections and artists held out throughout."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from recipes.default.corpus import Item
from recipes.thresholds import least_threshold, reliability
from taalash.audio.fingerprint import overlapping
from taalash.core.arrays import Bools, Floats, Ints, softmax
from taalash.datasets import groups
from taalash.datasets.dataset import Dataset, Example
from taalash.datasets.splits import grouped_folds
from taalash.encoders.extraction import Recording
from taalash.encoders.recipe import Recipe
from taalash.genre.model import Model
from taalash.models.calibration import Calibration
from taalash.theory import genres
from taalash.training import probe
from taalash.training.assemble import as_examples, held_out_figures, pack_model
from taalash.training.calibrate import fit_centres, fit_radius
from taalash.training.prepared import Prepared
from taalash.training.protocol import Fold, Options

# A recording's weight in every held-out loss. GTZAN and practice loops are easy; made audio proves nothing.
_WEIGHTS = dict.fromkeys(("gtzan", "thekas", "lehras"), 0.5)
_WEIGHTS |= dict.fromkeys(("western", "indian", "indian-songs", "concerts", "stems"), 1.0)
# An Indian collection's recordings of one label are much alike, so together they weigh no more than this many.
_MOST_A_COLLECTION = 12
# The corpus's proportions are partly an accident, so a class's recordings weigh less by this power of their number.
_EVENING = 0.3
# How often a sure answer must be right on held-out recordings, whose own labels are noisy. Each entry is one threshold,
# for the labels within that genre that no earlier one has.
_LABEL_PRECISIONS = {"indian classical": 0.83, "indian": 0.82, "classical": 0.91, "western": 0.81}
_FAMILY_PRECISION = 0.9
_ROOT_MISTAKES = 0.01  # the share of Western music that may be surely `indian`, and the reverse
_FAMILY_REACH = 1.1  # a family also holds forms that no class has, so its radius is this much wider
_ADDED_THRESHOLD = 0.75  # for the labels that a user adds
_LEAST_SINGERS = 5  # a label with fewer cannot be tested, so it is never sure


@dataclass(frozen=True)
class Corpus:
    """Items with their recordings, and which of them are the same song."""

    items: tuple[Item, ...]
    recordings: tuple[Recording, ...]
    songs: Ints

    @classmethod
    def of(cls, embedded: Sequence[tuple[Item, Recording]]) -> Self:
        items, recordings = zip(*embedded, strict=True)
        same = overlapping([one.peaks for one in recordings])
        return cls(items, recordings, groups.group([one.label for one in items], [[]] * len(items), same).recordings)

    def column(self, name: str) -> np.ndarray:
        """One field of every item."""
        return np.array([getattr(item, name) for item in self.items])

    @property
    def is_indian(self) -> Bools:
        return np.array([genres.is_within(item.label, "indian") for item in self.items])

    def subset(self, rows: Ints) -> Self:
        items, recordings = (tuple(values[row] for row in rows) for values in (self.items, self.recordings))
        return replace(self, items=items, recordings=recordings, songs=self.songs[rows])

    def without(self, held: Ints) -> Ints:
        """The rows that share no artist and no song with these."""
        artists = self.column("artist")
        return np.flatnonzero(~np.isin(artists, artists[held]) & ~np.isin(self.songs, self.songs[held]))

    @property
    def units(self) -> np.ndarray:
        """What is held out together: an Indian collection, or a Western artist, since those have four collections."""
        return np.where(self.is_indian, self.column("collection"), self.column("artist"))

    @property
    def weights(self) -> Floats:
        """Each recording's in a held-out loss."""
        _, kin, counts = np.unique(self.units + "/" + self.column("label"), return_inverse=True, return_counts=True)
        shares = np.where(self.is_indian, np.minimum(1, _MOST_A_COLLECTION / counts[kin]), 1)
        return shares * [_WEIGHTS.get(item.part, 0.0) for item in self.items]

    def folds(self, seed: int = 0) -> list[Fold]:
        labels = np.unique(self.column("label"), return_inverse=True)[1]
        return [(self.without(held), held) for _, held in grouped_folds(labels, self.units, seed=seed)]

    def prepared(self, recipe: Recipe) -> Prepared:
        """As `taalash train` would have it with these encoders, whose features are the first of the corpus's."""
        width = sum(encoder.width for encoder in recipe.encoders)
        recordings = tuple(
            replace(
                one, summary=replace(one.summary, features=one.summary.features[:width]), copies=one.copies[:, :width]
            )
            for one in self.recordings
        )
        examples = tuple(Example(Path(item.name), item.label, item.artist) for item in self.items)
        grouping = groups.Grouping(self.songs, np.unique(self.column("artist"), return_inverse=True)[1], ())
        return Prepared(Dataset(Path("gtzan, western, indian, indian-songs"), examples), recipe, recordings, grouping)


def fit_builtin(corpus: Corpus, recipe: Recipe, *, fold_count: int | None = None) -> Model:
    """A model of the corpus. A class named after a family has a logit and no label.

    `fold_count` tunes on only so many of the five folds, for benchmarks that need many models.
    """
    data, folds, options = corpus.prepared(recipe), corpus.folds()[:fold_count], Options()
    classes = sorted(data.classes, key=lambda name: (name in genres.families(), name))
    labels = [name for name in classes if name not in genres.families()]
    truth = np.array([classes.index(item.label) for item in corpus.items])
    examples = replace(as_examples(data), labels=truth)
    weights = corpus.weights
    folds = [(learn, held[weights[held] > 0]) for learn, held in folds]
    sizes = np.bincount(truth, weights)
    evened = weights * (sizes.mean() / sizes[truth]) ** _EVENING
    # Most of hindustani is one collection and made audio, which draw its mean away from concerts.
    priors = np.array([np.log(np.bincount(truth, evened) + 1), np.array(classes) == "hindustani"])
    fit = probe.fit(examples, folds, options, weights=evened, priors=priors)

    radius = fit_radius(examples.features, examples.copies, truth, len(classes), folds)
    # The blend was fitted by log loss, which leaves the temperature at 1.
    calibration = Calibration(
        1.0,
        _ADDED_THRESHOLD,
        radius,
        families=[*map(genres.families_of, classes)],
        family_radius=_FAMILY_REACH * radius,
    )
    thin = [
        name for name in labels if len({item.artist for item in corpus.items if item.label == name}) < _LEAST_SINGERS
    ]
    calibration = _with_thresholds(
        calibration, labels, thin, fit.held_out_logits, corpus.subset(fit.held_out), weights[fit.held_out]
    )
    is_music = np.array([one.summary.sound == "music" for one in corpus.recordings])
    figures = held_out_figures(fit, truth, len(labels), examples.groups, is_music) | {"protocol": "grouped"}
    centres = fit_centres(examples.features, truth, len(classes))
    centres = replace(centres, centres=centres.centres.astype(np.float16))
    return pack_model(data, options, labels, fit, calibration, centres, figures=figures, notes=[])


def _with_thresholds(
    calibration: Calibration, labels: list[str], thin: list[str], logits: Floats, held: Corpus, weights: Floats
) -> Calibration:
    """The lowest thresholds at which sure answers are right often enough."""
    truth, probabilities = held.column("label"), softmax(logits)[:, : len(labels)]
    best, top = np.array(labels)[probabilities.argmax(axis=1)], probabilities.max(axis=1)
    of_label: dict[str, float | None] = dict.fromkeys(thin)
    for genre, precision in _LABEL_PRECISIONS.items():
        names = [label for label in labels if genres.is_within(label, genre) and label not in of_label]
        own = np.isin(best, names)
        right = reliability(top[own], (best == truth)[own], weights[own])
        of_label |= dict.fromkeys(names, least_threshold(top[own], right, precision, weights[own]))

    scores = calibration.family_probabilities(logits)
    narrow = [name for name in scores if len(genres.lineage(name)) > 1]
    right = np.array([genres.is_within(label, name) for name in narrow for label in truth])
    own = np.concatenate([scores[name] for name in narrow])
    of_family = dict.fromkeys(narrow, least_threshold(own, right, _FAMILY_PRECISION, np.tile(weights, len(narrow))))
    for root, others in (("indian", ~held.is_indian), ("western", held.is_indian)):
        least = np.quantile(scores[root][others], 1 - _ROOT_MISTAKES, weights=weights[others], method="inverted_cdf")
        of_family[root] = round(max(float(least), 0.5), 3)
    return replace(calibration, label_thresholds=of_label, family_thresholds=of_family)
