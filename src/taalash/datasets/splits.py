"""Splitting examples into folds."""

import numpy as np

from taalash.core.arrays import Ints

FOLDS = 5


def grouped_folds(labels: Ints, groups: Ints, *, seed: int = 0, count: int = FOLDS) -> list[tuple[Ints, Ints]]:
    """(learn, held out) positions for up to `count` folds that keep groups whole and classes even.

    Large groups are placed first, each where its classes are scarcest. A class with two groups therefore
    lands in two folds, and no fold has to learn without it. scikit-learn's `StratifiedGroupKFold` does not
    promise that, and refuses a set whose classes are all smaller than `count`.
    """
    members = np.unique(groups, return_inverse=True)[1]
    sizes = np.zeros((members.max() + 1, labels.max() + 1))
    np.add.at(sizes, (members, labels), 1)
    shares = sizes / np.maximum(sizes.sum(axis=0), 1)
    order = np.random.default_rng(seed).permutation(len(shares))
    filled = np.zeros((min(count, len(shares)), shares.shape[1]))
    fold_of_group = np.empty(len(shares), int)
    for number in order[np.argsort(-shares[order].max(axis=1), kind="stable")]:
        crowding = filled @ shares[number] + 1e-9 * filled.sum(axis=1)
        fold_of_group[number] = crowding.argmin()
        filled[fold_of_group[number]] += shares[number]
    folds = fold_of_group[members]
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]


def random_split(labels: Ints, *, seed: int = 0) -> tuple[Ints, Ints]:
    """The papers' protocol: a fifth of each class held out at random, blind to groups. It flatters."""
    return grouped_folds(labels, np.arange(len(labels)), seed=seed)[0]
