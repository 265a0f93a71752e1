"""The model of the music's tradition: the nearest styles by an encoder's embedding, and the drum's own evidence.

With collections left out, one discriminant of the four traditions passed far less North Indian music at the same
number of mistakes. A tradition is several styles, and the drum's few numbers were lost among the encoder's thousand.
"""

from collections import defaultdict

import numpy as np
from scipy import optimize, special

from recipes.tala.cases import tradition_of
from recipes.tala.confidence import linear_layer
from taalash.datasets.splits import grouped_folds
from taalash.tala.networks import dense_networks
from taalash.tala.tradition import DRUM_FEATURES, Tradition, tradition_logits
from taalash.training.exemplars import Exemplars
from taalash.training.projection import Scatter
from taalash.training.protocol import Examples

SHRINKAGE, SHARPNESS, DRUM_FREEDOM = 0.5, 20, 0.1
PRIORS = Tradition(hindustani=0.15, song=0.25, carnatic=0.3, other=0.3)
"""Foreign music weighs more than its share of a library, because a name for it is worse than none for the rest."""
SEEDS = range(4)  # of the folds
_DRUMLESS = "raga excerpt"


def fit_tradition(cases, least_north):
    """The layers of `tradition_logits`, each style's tradition, and the share of each style that passed left out.

    Cases of one name are a recording and then its copies.
    """
    versions = defaultdict(list)
    for case in cases:
        if case.style:
            versions[case.group, case.name].append(case)
    firsts = [own[0] for own in versions.values()]
    features = [np.stack([case.features for case in own]) for own in versions.values()]
    styles, labels = np.unique([case.style for case in firsts], return_inverse=True)
    traditions = np.array([tradition_of(style) for style in styles])
    groups = np.unique([case.group for case in firsts], return_inverse=True)[1]
    embeddings = [own[:, DRUM_FEATURES:] for own in features]
    examples = Examples(
        np.stack([own[0] for own in embeddings]), labels, len(styles), groups, [own[1:] for own in embeddings]
    )
    is_real = ~np.char.startswith(styles, "made")[labels]
    # The real North Indian drums are faint under songs. Without made tablas, any clear drum would count as Carnatic.
    has_drum = ((traditions != "other") & ~np.isin(styles, (_DRUMLESS, "made carnatic")))[labels]

    def fitted(rows):
        drummers = rows[has_drum[rows]]
        drums = np.concatenate([features[row][:, :DRUM_FEATURES] for row in drummers])
        is_carnatic = np.repeat(traditions[labels[drummers]] == "carnatic", [len(features[row]) for row in drummers])
        carnatic_drum = linear_layer(drums, is_carnatic, class_weight="balanced", C=DRUM_FREEDOM)
        return _style_layers(examples, rows) | {"carnatic_drum.0": carnatic_drum}

    def left_out(learn, held):
        networks = dense_networks(fitted(learn))
        return [tradition_logits(features[row][0], networks, traditions) for row in held]

    folds = [(learn, held[is_real[held]]) for seed in SEEDS for learn, held in grouped_folds(labels, groups, seed=seed)]
    rows = np.concatenate([held for _, held in folds])
    logits = np.array([one for fold in folds for one in left_out(*fold)], float)
    truth = np.array([Tradition._fields.index(tradition) for tradition in traditions[labels[rows]]])
    counted = (styles != _DRUMLESS)[labels[rows]]
    offsets = _offsets(logits, truth, counted * (PRIORS / np.bincount(truth, counted))[truth])
    layers = fitted(np.arange(len(labels)))
    layers["styles.0"][-1] += [offsets[Tradition._fields.index(tradition)] for tradition in traditions]
    passes = np.array([Tradition.of_logits(one).north() >= least_north for one in logits + offsets])
    shares = {str(styles[label]): passes[labels[rows] == label].mean() for label in np.unique(labels[rows])}
    return layers, traditions.tolist(), {style: round(float(share), 3) for style, share in shares.items()}


def _offsets(logits, truth, weights):
    """What to add to each tradition's logit, by log loss. A quantile of the mistakes would hang on one recording."""

    def loss(offsets):
        return -weights @ special.log_softmax(logits + offsets, axis=1)[np.arange(len(truth)), truth]

    return optimize.minimize(loss, np.zeros(logits.shape[1])).x


def _style_layers(examples, rows):
    """The projection that `train` would fit, and the cosine with each style's mean there, as layers of `Dense`."""
    projection = Scatter(examples, rows).projection([SHRINKAGE])
    axes = projection.gain[:, None] * projection.axes * projection.steps
    points = projection(examples.features[rows])
    means, squares = Exemplars.of(points, examples.labels[rows], examples.groups[rows], examples.classes).means
    # A style whose only collection is left out must not be chosen.
    unheard = -SHARPNESS * ~means.any(axis=1)
    return {
        "style_point.0": np.vstack([axes, projection.anchor - projection.mean @ axes]).astype(np.float32),
        "styles.0": np.vstack([SHARPNESS * means.T / squares**0.5, unheard]).astype(np.float32),
    }
