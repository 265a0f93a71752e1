"""Rebuild the built-in model `default` and the music gate.

    python -m recipes.default_model [--data ../shared/data]

It needs a Debian system with espeak-ng and, for the sound packages, `apt-get download`.
"""

import argparse
import warnings
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from recipes.default_corpus import (
    NOT_MUSIC,
    SOUND_PACKAGES,
    SPEECH_PACKAGES,
    UNLABELLED,
    Item,
    embeddings,
    items,
)
from taalash.audio import AudioFile, fingerprint
from taalash.core.arrays import Floats, Ints
from taalash.datasets import groups
from taalash.datasets.dataset import Dataset, Example
from taalash.encoders import gate
from taalash.encoders.cache import content_hash, entry_path, load_entry, store_entry
from taalash.encoders.extraction import Recording
from taalash.encoders.recipe import Recipe
from taalash.encoders.summary import Summary
from taalash.genre.model import Model
from taalash.models.file import BUILTIN_FOLDER
from taalash.training.assemble import fit_model
from taalash.training.prepared import Prepared
from taalash.training.protocol import Options

Heard = Sequence[tuple[Item, list[Floats]]]

# Added to one logit. Hindustani has a single source, so its class is drawn too tight. On grouped folds this evens
# out the two traditions' recalls and costs the Western genres a third of a point.
HINDUSTANI_FAVOUR = 1.0

CARD = {
    "credits": [
        "Encoder: MSD musicnn, Pons and Serra 2019 (ISC licence).",
        "GTZAN: Tzanetakis and Cook 2002; artists by Sturm; split by Kereliuk, Sturm and Larsen 2015. "
        "Train and valid rows only.",
        "Western clips: AllMusic genres (Panda et al. 2018), Emotify (Aljanaki et al.), "
        "Million Song Dataset and Last.fm tags.",
        "Indian clips: soha-18/RagaVeda, sgsharma2000/indian-raga-classifier, ckeshava/raga-classification, "
        "MTG/IAM-tutorial-ismir22; tradition model-labelled from each collection's subject.",
        "Lehras: NavjotSinghMinhas/lehras. Tabla strokes: dio_333, Oormi Creations, A. Srinivasamurthy. "
        "Both model-labelled as hindustani. Made music stands for a little of electronic and classical.",
        "The gate's other sounds: tyiannak/multimodalAnalysis, espeak-ng, made noise, and the Debian packages "
        + ", ".join(sorted({*SOUND_PACKAGES, *SPEECH_PACKAGES}))
        + ".",
    ],
    "notes": [
        "The held-out figure mixes all sources, made audio included; the manual gives each source's.",
        "All its Hindustani recordings come from one collection.",
        "The encoder learned from the Million Song Dataset, which may share artists with GTZAN.",
    ],
}


def heard_corpus(data: Path) -> Heard:
    """Each item that is not silent, with the windows of each of its versions."""
    corpus = items(data)
    pairs = zip(corpus, embeddings(corpus), strict=True)
    return [(item, versions) for item, versions in pairs if all(len(windows) for windows in versions)]


def fit_gate(heard: Heard, *, members: int = 3) -> dict[str, Floats]:
    """A few small networks, laid side by side as one that averages their logits."""
    rng = np.random.default_rng(0)
    blocks, is_music, weights = [], [], []
    for item, versions in heard:
        is_western = item.source.startswith(("gtzan", "western")) and item.label != UNLABELLED
        for windows in versions:
            blocks.append(windows[rng.permutation(len(windows))[:5]])
            is_music += [item.label != NOT_MUSIC] * len(blocks[-1])
            weights += [1.0 if is_western else 1.5] * len(blocks[-1])
    features = np.concatenate(blocks)
    mean, scale = features.mean(axis=0), features.std(axis=0) + 0.01
    features = (features - mean) / scale
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # few epochs, on purpose
        networks = [
            MLPClassifier((64,), alpha=0.05, batch_size=256, max_iter=8, random_state=seed).fit(
                features, is_music, sample_weight=np.array(weights, np.float32)
            )
            for seed in range(members)
        ]
    hidden = np.hstack([network.coefs_[0] for network in networks]) / scale[:, None]
    return {
        "hidden_weights": hidden,
        "hidden_bias": np.hstack([network.intercepts_[0] for network in networks]) - mean @ hidden,
        "output_weights": np.hstack([network.coefs_[1][:, 0] for network in networks]) / members,
        "output_bias": np.mean([network.intercepts_[1][0] for network in networks]),
    }


def _identity(item: Item) -> tuple[str, Ints]:
    if item.path is None:
        return "0" * 64, np.empty(0, np.uint32)
    content = content_hash(item.path)
    path = entry_path("recipe-fingerprints", content)
    if not (stored := load_entry(path)):
        with AudioFile(item.path) as audio:
            store_entry(path, stored := {"peaks": fingerprint.fingerprint(audio.stream(fingerprint.RATE))})
    return content, stored["peaks"]


def labelled(heard: Heard) -> tuple[list[Item], Prepared]:
    """The items that have a genre, in the form that `taalash train` would give them."""
    heard = [(item, versions) for item, versions in heard if item.label not in (NOT_MUSIC, UNLABELLED)]
    chosen = [item for item, _ in heard]
    with ProcessPoolExecutor() as pool:
        identities = list(pool.map(_identity, chosen, chunksize=16))
    recordings = []
    for (_, versions), (content, peaks) in zip(heard, identities, strict=True):
        clean, *copies = (windows.mean(axis=0) for windows in versions)
        recordings.append(Recording(content, Summary(0, "music", clean, clean), peaks, {}, np.array(copies), None))
    grouping = groups.group(
        [item.label for item in chosen],
        [[item.group] for item in chosen],
        fingerprint.overlapping([peaks for _, peaks in identities]),
    )
    examples = tuple(Example(Path(item.name), item.label, item.group) for item in chosen)
    dataset = Dataset(Path("gtzan, western, indian"), examples)
    return chosen, Prepared(dataset, Recipe.parse("musicnn"), tuple(recordings), grouping)


def fit_default(data: Prepared) -> Model:
    model = fit_model(data, Options(), card=CARD)
    network = onnx.load_model_from_string(model.file.graph)
    favour = np.float32([HINDUSTANI_FAVOUR * (label == "hindustani") for label in model.labels])
    network.graph.initializer.append(onnx.numpy_helper.from_array(favour, "favour"))
    naming = network.graph.node[-1]  # it only gives the logits their name
    naming.op_type = "Add"
    naming.input.append("favour")
    return Model(replace(model.file, graph=network.SerializeToString()).stamped())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    heard = heard_corpus(parser.parse_args().data)
    np.savez_compressed(gate.GATE_PATH, **{name: np.float32(values) for name, values in fit_gate(heard).items()})
    model = fit_default(labelled(heard)[1])
    model.save(BUILTIN_FOLDER / "default.taalash")
    print(model.card["figures"], model.card["calibration"], model.card["training"]["settings"])


if __name__ == "__main__":
    main()
