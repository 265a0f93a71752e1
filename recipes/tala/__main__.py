"""Rebuild the built-in model `tala`.

    python -m recipes.tala [--data ../shared/data] [--work build/tala] [--minutes N] [--without-scored-singers]

It needs Linux, the `torch` extra and 4 GB of memory, and takes 20 minutes on two cores. Examples and checkpoints are
kept in the work folder; with `--minutes` it stops early, and the same command goes on.

Our only ghazals and qawwalis share their singers with the songs whose talas are scored. The shipped model learns the
sound of the five that are not scored; `--without-scored-singers` writes one that does not, for a fair figure.
"""

import argparse
import math
import time
from collections import Counter
from dataclasses import asdict, replace
from functools import cache, partial
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits

from recipes.tala import adapt, confidence, cycles, strokes
from recipes.tala.batches import OutOfTime, make_each, side_by_side
from recipes.tala.cases import CONCERTS, STYLES_OF_SCORED_SINGERS, TAKES, all_cases, concert_case, rendered, take_case
from recipes.tala.copies import copies
from recipes.tala.studio import Studio
from recipes.tala.tradition import fit_tradition
from taalash.encoders.registry import encoder_named
from taalash.evaluation.tala import evaluate_tala
from taalash.models.file import ModelFile, write_model_file
from taalash.models.locate import BUILTIN_FOLDER
from taalash.tala.decoder import CONFIDENCE_FEATURES
from taalash.tala.model import TalaModel
from taalash.tala.settings import Costs, Settings, Solo, Style
from taalash.theory.talas import TALAS

ENCODERS = ("whisper",)
SETTINGS = Settings(
    theka=Style(clear_stroke=0.6, least_rest_seconds=2.5, band_width=2.2, costs=Costs(slip=9, speed=12, restart=25)),
    song=Style(clear_stroke=0.25, least_rest_seconds=8, band_width=1, costs=Costs(slip=25, speed=1000, restart=35)),
    longest_rest_seconds=8,
    no_tala_posterior=0.2,
    unknown_discount=0.7,
    variant_prior=2,
    song_prior=4,
    section_cost=5,
    clarity=0.85,
    cycle_posterior=0.4,
    least_cycles=1.5,
    confidence=0.7,
    stated_margin=0.65,
    stated_posterior=0.3,
    solo=Solo(share=0.7, clarity=0.95, mridangam=0.2),
    least_north=0.2,
    north=0.7,
    north_in_a_clip=0.85,
    clip_seconds=35,
    carnatic_odds=7,
    theka_odds=30,
    named_share=0.25,
)
FIGURES = ("n", "accuracy", "accuracy_interval", "macro_f1", "tempo_accuracy", "sam_f_measure")
NOTES = [
    "The thekas follow public teaching pages and common practice; no musician has checked them.",
    "Scores are shares of the evidence among the talas; `confidence` is the fitted probability.",
    "No recording with a known tala was trained on. Confidence in songs is fitted to the agreement of their halves.",
]
CREDITS = [
    "Tabla strokes: dio_333 (CC0), Oormi Creations (MIT), A. Srinivasamurthy.",
    "Mridangam strokes: Arthur Carabott, played by Harishankar V Menon (CC BY-SA).",
    "Played over and without the drums: stems of the IEMP corpus (Clayton et al.), lehras "
    "from NavjotSinghMinhas/lehras, excerpts from soha-18/RagaVeda, the sustained part of film songs, train rows of "
    "GTZAN (Tzanetakis and Cook 2002), speech from tyiannak/multimodalAnalysis, made melody and noise.",
    "Traditions: the same, with Carnatic excerpts from sgsharma2000/indian-raga-classifier, "
    "ckeshava/raga-classification and MTG/IAM-tutorial-ismir22, and songs from public repositories, model-labelled "
    "from their names and tags; Western clips from Panda et al. 2018, Emotify and the Million Song Dataset.",
]


def build(data, work, deadline, *, scored_singers):
    studio = cache(lambda: Studio(data))
    train_strokes = partial(strokes.train_strokes, strokes.made_clips(studio, work, deadline), work, deadline)
    train_cycles = partial(cycles.train_cycles, work, deadline)
    side_by_side(train_strokes, train_cycles)
    network, (arrays, made) = train_strokes(), train_cycles()  # from their checkpoints
    encoders = [encoder_named(name).located(()) for name in ENCODERS]
    card = {
        "task": "tala",
        "arch": "strokes+thekas",
        "labels": list(TALAS),
        "parameters": sum(p.numel() for p in network.parameters()),
        "recipe": {
            "frontend": asdict(strokes.FRONTEND),
            "traits": list(strokes.TRAITS),
            "unknown_lengths": list(cycles.UNKNOWN_LENGTHS),
            "vocabulary": list(cycles.VOCABULARY),
            "encoders": [encoder.to_card() for encoder in encoders],
        },
        "calibration": asdict(SETTINGS),
        "training": {"strokes": strokes.PLAN, **cycles.PLAN},
        "notes": NOTES,
        "credits": CREDITS,
    }
    graph = strokes.export_graph(network)
    model = TalaModel(ModelFile(card, graph, arrays))
    heard = all_cases(model.detector, encoders, studio, data, work, deadline)
    cases = [case for case in heard if case.style not in STYLES_OF_SCORED_SINGERS]
    teachers = [case for number, case in enumerate(cases) if adapt.teaches(case, number)]
    real = make_each(partial(adapt.real_windows, model=model), teachers, work / "taught", deadline)
    arrays |= adapt.adapt_windows(made, real, work, deadline)

    others = [case for number, case in enumerate(cases) if not adapt.teaches(case, number)]
    model = TalaModel(ModelFile(card, graph, arrays))
    concerts = rendered(concert_case, CONCERTS, model.detector, studio, work / "concerts", deadline)
    others += rendered(take_case, TAKES, model.detector, studio, work / "takes", deadline)
    layers, readings = confidence.fit_confidence(others, concerts, model, work, deadline)
    arrays |= layers

    heard += copies(model.detector, encoders, studio, data, work, deadline)
    heard = [case for case in heard if scored_singers or case.style not in STYLES_OF_SCORED_SINGERS]
    layers, card["recipe"]["traditions"], passed = fit_tradition(heard, SETTINGS.north)
    arrays |= layers
    card["training"] |= {
        "self_training": adapt.PLAN | {"recordings": sum(map(bool, real))},
        "traditions": dict(Counter(case.tradition for case in heard if case.onsets and case.tradition)),
        "north_indian_when_left_out": passed,
        "confidence": {"features": list(CONFIDENCE_FEATURES), "readings": readings},
    }
    card["parameters"] += sum(array.size for array in arrays.values())
    return ModelFile(card, graph, arrays)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--work", type=Path, default=Path("build/tala"))
    parser.add_argument("--minutes", type=float, default=math.inf)
    parser.add_argument("--without-scored-singers", action="store_true")
    options = parser.parse_args()
    torch.set_num_threads(1)  # the networks are too small to share cores well, and one thread is repeatable
    threadpool_limits(1)
    try:
        deadline = time.time() + 60 * options.minutes
        model = build(options.data, options.work, deadline, scored_singers=not options.without_scored_singers)
    except OutOfTime as place:
        raise SystemExit(f"Stopped at {place}; run it again to go on.") from None
    write_model_file(model, target := BUILTIN_FOLDER / "tala.taalash")
    measured = evaluate_tala(options.data / "tala/labels.csv").to_dict()  # reads the file just written
    figures = {"data": "tala/labels.csv, short rows and beep files included"} | {key: measured[key] for key in FIGURES}
    write_model_file(replace(model, card=model.card | {"figures": figures}), target)
    print(figures)


if __name__ == "__main__":
    main()
