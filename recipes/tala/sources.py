"""Which recordings the recipe may learn from. Everything else in the data is left to measure the model."""

import csv

STEMS = ("sitar-puriya", "voice-bhoop", "voice-multani", "voice-dhrupad-a", "voice-dhrupad-b")
"""None is from the three concerts whose sams are scored."""

SCORED_SONGS = ("bhajan", "ghazal", "keertan", "qawwali")


def rows_of(manifest):
    with manifest.open(newline="", encoding="utf-8") as file:
        return [{**row, "path": manifest.parent / row["path"]} for row in csv.DictReader(file)]


def lehras(data, *, for_training):
    """Every other lehra is kept out of training, to measure the model under melody."""
    return sorted((data / "accompaniment").glob("*.opus"))[0 if for_training else 1 :: 2]


def speech(data, *, for_training):
    """Likewise every other clip of speech and street sound."""
    return sorted((data / "not-music").glob("*.opus"))[0 if for_training else 1 :: 2]


def stems(data):
    return [data / "stems" / f"{name}.opus" for name in STEMS]


def western(data):
    return [row["path"] for row in rows_of(data / "gtzan/filtered.csv") if row["split"] == "train"]


def art_music(data, tradition):
    return [row["path"] for row in rows_of(data / "indian/labels.csv") if row["label"] == tradition]


def songs(data, genres):
    return [row["path"] for row in rows_of(data / "indian-songs/labels.csv") if row["label"] in genres]
