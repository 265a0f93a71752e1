"""Reading whatever `DATA` is."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from taalash.core.errors import DatasetError
from taalash.datasets.dataset import Dataset
from taalash.datasets.folders import read_folders
from taalash.datasets.layouts import Target, read_rhythm_set, read_saraga
from taalash.datasets.manifest import locate, read_manifest
from taalash.datasets.sheets import PATH_COLUMNS, read_sheet
from taalash.datasets.tables import feature_columns, read_table
from taalash.theory.vocabulary import unify

DatasetLike: TypeAlias = Dataset | str | os.PathLike[str]

_MANY_FEATURES = 5


def load_dataset(data: DatasetLike, *, target: Target = "form") -> Dataset:
    """Read a folder, manifest, feature table or public layout, and give each class one spelling.

    `target` matters only for Saraga, which has both kinds of label.
    """
    if isinstance(data, Dataset):
        dataset = data
    elif (source := Path(data)).is_dir():
        dataset = read_rhythm_set(source) or read_saraga(source, target) or read_folders(source)
    else:
        dataset = _read_file(source)
    if not dataset.examples:
        raise DatasetError(" ".join(["it holds no labelled recordings.", *dataset.notes]), dataset.source)
    names, notes = unify(example.label for example in dataset.examples)
    examples = tuple(replace(example, label=names[example.label]) for example in dataset.examples)
    return replace(dataset, examples=examples, notes=(*dataset.notes, *notes))


def _read_file(path: Path) -> Dataset:
    sheet = read_sheet(path)
    column = next((name for name in PATH_COLUMNS if name in sheet.columns), None)
    features = len(feature_columns(sheet))
    if column is None:
        if not features:
            raise DatasetError("it has neither a `path` column nor columns of numbers", path)
        return read_table(sheet)
    # A manifest may have a year or a tempo, and a table may name the files that it was made from.
    finds_audio = any(row[column] and os.path.isfile(locate(sheet, row[column])) for row in sheet.rows.values())
    signs_of_table = (features >= _MANY_FEATURES) + (column != "path") + (not finds_audio)
    return read_table(sheet) if features and signs_of_table >= 2 else read_manifest(sheet, column)
