"""`taalash.train`: labelled data in, a calibrated model out."""

import logging
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from taalash.core.errors import DatasetError, UsageError
from taalash.core.executors import map_in_threads
from taalash.core.progress import Progress, no_progress
from taalash.datasets.dataset import Dataset, Split
from taalash.datasets.layouts import Target
from taalash.datasets.load import DatasetLike, load_dataset
from taalash.encoders import descriptors
from taalash.encoders.extraction import Mapper
from taalash.encoders.recipe import Recipe
from taalash.genre.model import Model
from taalash.training.assemble import fit_model
from taalash.training.prepared import Prepared, check_trainable, prepare, split_overlaps
from taalash.training.protocol import Options, architecture

log = logging.getLogger(__name__)

_COPIES = 2


def train(
    data: DatasetLike,
    output: str | os.PathLike[str] | None = None,
    *,
    arch: str = "probe",
    encoder: str | None = None,
    seed: int = 0,
    augment: int | None = None,
    target: Target = "form",
    settings: Mapping[str, Any] | None = None,
    progress: Progress = no_progress,
    mapper: Mapper = map_in_threads,
) -> Model:
    """Train on a folder, manifest, feature table or public layout, and write the model to `output` if given.

    `encoder` is `musicnn` (the default), `descriptors`, a Hugging Face name or folder, or several joined by
    `+`. `augment` is the number of degraded copies of each recording to learn from as well. `settings` are the
    architecture's own. Test rows are never opened. Files that cannot be used are logged, skipped, and counted
    in the card as `training.skipped`.
    """
    options = Options(arch, seed, settings or {}, progress)
    options.merged(architecture(arch).defaults(options))
    whole = load_dataset(data, target=target)
    dataset = whole.only(("train", "valid"))
    for note in dataset.notes:
        log.warning(note)
    prepared = hear_dataset(dataset, choose_recipe(dataset, arch, encoder), augment, progress, mapper)
    overlaps = [*split_overlaps(whole), *split_overlaps(prepared.dataset, prepared.grouping.recordings)]
    overlaps = list({note.partition(" row(s) ")[2]: note for note in overlaps}.values())
    for note in overlaps:
        log.warning(note)

    model = fit_model(prepared, options)
    card = model.card | {"notes": [*model.card["notes"], *overlaps]}
    model = Model(replace(model.file, card=card).stamped(), name=os.fspath(output or "model"), recipe=model.recipe)
    if output is not None:
        model.save(output)
    return model


def choose_recipe(dataset: Dataset, arch: str, encoder: str | None) -> Recipe:
    """The recipe for this data, architecture and `--encoder`."""
    spectrogram = architecture(arch).SPECTROGRAM
    if not dataset.columns:
        return Recipe.parse(encoder or architecture(arch).ENCODER, spectrogram=spectrogram)
    if spectrogram:
        raise UsageError(f"{arch} learns from spectrograms, and a feature table has no audio", dataset.source)
    if encoder is None:
        return Recipe(columns=dataset.columns)
    if encoder != "descriptors":
        raise UsageError("a table brings its own features; only --encoder descriptors can apply", dataset.source)
    return replace(Recipe.parse(encoder), columns=descriptors.LEVEL_FREE_COLUMNS)


def hear_dataset(
    dataset: Dataset, recipe: Recipe, augment: int | None, progress: Progress, mapper: Mapper = map_in_threads
) -> Prepared:
    """Prepare a data set for training, saying what is wrong with it as early as that can be known."""
    learning: tuple[Split, ...] = ("train", "valid")
    check_trainable(dataset.only(learning))
    if not dataset.columns and not any(os.path.exists(example.path) for example in dataset.examples):
        raise DatasetError(
            f"none of its files exists, such as {dataset.examples[0].path}; paths are relative to the manifest",
            dataset.source,
        )
    if augment is None:  # hub encoders are too slow for copies, and spectrogram networks make their own
        is_quick = all(encoder.kind in ("musicnn", "descriptors") for encoder in recipe.encoders)
        augment = _COPIES if is_quick and not recipe.spectrogram else 0
    prepared = prepare(dataset, recipe, copies=augment, progress=progress, mapper=mapper)
    learnable = prepared.subset(prepared.rows(None, *learning))
    check_trainable(learnable.dataset, learnable.grouping.recordings.tolist())
    recordings, groups = (len(set(ids.tolist())) for ids in (prepared.grouping.recordings, prepared.grouping.groups))
    log.info(
        "%d examples in %d classes: %d distinct recordings in %d groups.",
        len(prepared.examples),
        len(prepared.classes),
        recordings,
        groups,
    )
    return prepared
