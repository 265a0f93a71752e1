"""Rebuild the built-in model `indian` from the Indian Music Genre feature table.

python -m recipes.indian_model [--data ../shared/data]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from taalash.core.arrays import Floats
from taalash.core.progress import no_progress
from taalash.datasets.groups import Grouping
from taalash.datasets.load import load_dataset
from taalash.models.file import BUILTIN_FOLDER
from taalash.theory.vocabulary import OTHER
from taalash.training.assemble import fit_model
from taalash.training.prepared import Prepared, prepare
from taalash.training.protocol import Options
from taalash.training.train import choose_recipe, hear_dataset

UNHEARD_SOURCE = "msd-previews"
"""The Western collection that is kept out, to measure how often other music passes as `ok`."""

CARD = {
    "credits": [
        "The feature table of the Indian Music Genre set, by that Kaggle set's authors: 500 clips of 45 s.",
        "As none of its labels: train rows of GTZAN (Tzanetakis and Cook 2002), AllMusic genres (Panda et al. 2018) "
        "and Emotify (Aljanaki et al.).",
    ],
    "notes": [
        "It transfers only in part. It learned its labels from a table of timbre and chroma statistics, "
        "and those follow the recording as much as the genre.",
        "The table names no artists, so the figure comes from blocks of neighbouring rows and may still flatter.",
        "Only carnatic could be checked on audio from elsewhere; the manual has that figure. "
        "The other four labels are untested outside the table.",
        "It has no class for khayal or instrumental Hindustani music, and may give them one of its five labels.",
    ],
}


def in_other_keys(features: Floats) -> Floats:
    """A row with its chroma, the last 12 pairs of columns, turned to each other tonic: the singer chooses that."""
    return np.array([np.concatenate([features[:-24], np.roll(features[-24:], 2 * step)]) for step in range(1, 12)])


def with_western_music(table: Prepared, data: Path) -> Prepared:
    """Add Western clips as `other`. Descriptors alone do not set them far enough from the table to be `unsure`."""
    western = load_dataset(data / "western" / "labels.csv")
    chosen = [example for example in western.examples if example.fields["source"] != UNHEARD_SOURCE]
    chosen += load_dataset(data / "gtzan" / "filtered.csv").only(["train"]).examples[::4]
    others = tuple(replace(example, label=OTHER, split=None) for example in chosen)
    heard = prepare(replace(western, examples=others), table.recipe)
    # The clips' numbers go on where the table's end, so that no group is shared.
    first, ours, theirs = len(table.examples), table.grouping, heard.grouping
    grouping = Grouping(
        np.concatenate([ours.recordings, first + theirs.recordings]),
        np.concatenate([ours.groups, first + theirs.groups]),
        ours.by_recording_only,
    )
    dataset = replace(table.dataset, examples=table.examples + heard.examples)
    return Prepared(dataset, table.recipe, table.recordings + heard.recordings, grouping)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    data = parser.parse_args().data
    dataset = load_dataset(data / "tables" / "indian-genre-features.csv")
    prepared = hear_dataset(dataset, choose_recipe(dataset, "probe", "descriptors"), 0, no_progress)
    prepared = with_western_music(prepared, data)
    recordings = tuple(replace(one, copies=in_other_keys(one.summary.features)) for one in prepared.recordings)
    model = fit_model(replace(prepared, recordings=recordings), Options(), card=CARD)
    model.save(BUILTIN_FOLDER / "indian.taalash")
    print(model.card["figures"], model.card["calibration"])


if __name__ == "__main__":
    main()
