"""Rebuild the built-in model `indian` from the Indian Music Genre feature table.

python -m recipes.indian_model [--data ../shared/data]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from taalash.arrays import Floats
from taalash.datasets.load import load_dataset
from taalash.models.file import BUILTIN_FOLDER
from taalash.progress import no_progress
from taalash.training.assemble import fit_model
from taalash.training.protocol import Options
from taalash.training.train import choose_recipe, hear_dataset

CARD = {
    "credits": ["The feature table of the Indian Music Genre set, by that Kaggle set's authors: 500 clips of 45 s."],
    "notes": [
        "It transfers only in part. It learned from a table of timbre and chroma statistics, never from audio, "
        "and those follow the recording as much as the genre.",
        "The table names no artists, so the figure comes from blocks of neighbouring rows and may still flatter.",
        "Only carnatic could be checked on audio from elsewhere; the manual has that figure. "
        "The other four labels are untested outside the table.",
        "It has no class for khayal or instrumental Hindustani music, nor for Western music, "
        "and may give them one of its five labels.",
    ],
}


def in_other_keys(features: Floats) -> Floats:
    """A row with its chroma, the last 12 pairs of columns, turned to each other tonic: the singer chooses that."""
    return np.array([np.concatenate([features[:-24], np.roll(features[-24:], 2 * step)]) for step in range(1, 12)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    dataset = load_dataset(parser.parse_args().data / "tables" / "indian-genre-features.csv")
    prepared = hear_dataset(dataset, choose_recipe(dataset, "probe", "descriptors"), 0, no_progress)
    recordings = tuple(replace(one, copies=in_other_keys(one.summary.features)) for one in prepared.recordings)
    model = fit_model(replace(prepared, recordings=recordings), Options(), card=CARD)
    model.save(BUILTIN_FOLDER / "indian.taalash")
    print(model.card["figures"], model.card["calibration"])


if __name__ == "__main__":
    main()
