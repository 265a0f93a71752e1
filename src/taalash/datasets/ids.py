"""Columns of a feature table that give the label away, known by their values, whatever their names."""

import numpy as np

from taalash.core.arrays import Floats, Ints
from taalash.datasets.dataset import Dataset

_NEARLY_ALL = 0.9  # so that a few corrected labels or deleted rows hide nothing
_FEWEST_ROWS = 8  # fewer would match by chance


def id_columns(dataset: Dataset) -> dict[str, str]:
    """Each column that is the label's code or a serial number, with which of the two it is."""
    labels = np.unique([example.label for example in dataset.examples], return_inverse=True)[1]
    if len(labels) < _FEWEST_ROWS:
        return {}
    table = np.array([example.values for example in dataset.examples], np.float64)
    found = {}
    for name, values in zip(dataset.columns, table.T, strict=True):
        if np.ptp(values) and _is_serial(values, labels):
            found[name] = "a serial number"
        elif np.ptp(values) and labels.any() and _is_code(values, labels):
            found[name] = "a code for the label"
    return found


def _is_serial(values: Floats, labels: Ints) -> bool:
    """Whether the values count the rows: in even steps, or in whole numbers that follow the rows or the classes."""
    for steps in (np.diff(values), np.diff(np.sort(values))):
        if (usual := np.median(steps)) and np.isclose(steps, usual, rtol=0.01, atol=0).mean() >= _NEARLY_ALL:
            return True
    if (values % 1).any() or 2 * len(np.unique(values)) <= len(values):
        return False
    steps, changes = np.diff(values), np.count_nonzero(np.diff(labels[np.argsort(values)]))
    return bool((steps >= 0).all() or (steps <= 0).all() or 0 < changes <= labels.max())


def _is_code(values: Floats, labels: Ints) -> bool:
    """Whether each class has one value, or each of some recurring whole numbers belongs to one class."""
    distinct, positions = np.unique(values, return_inverse=True)
    if 2 * len(distinct) > len(values):
        return False
    shares = np.zeros((len(distinct), labels.max() + 1))  # of each class, by value
    np.add.at(shares, (positions, labels), 1 / np.bincount(labels)[labels])
    if np.isclose(shares.max(axis=0), 1).all():
        return True
    return not (values % 1).any() and bool(shares.max(axis=1).sum() / shares.shape[1] >= _NEARLY_ALL)
