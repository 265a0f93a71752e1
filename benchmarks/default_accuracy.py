"""The accuracy and honesty of the built-in models.

python -m benchmarks.default_accuracy [left_out] [shipped] [indian]

`left_out` runs the whole recipe, tuning and thresholds included, five times without a fifth of the Indian collections
and Western artists, and answers for that fifth. `shipped` gives the shipped models what no part of them has met.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

import taalash
from benchmarks.common import percent, print_table, run_parts
from recipes import made_noises
from recipes.default.corpus import Item, items, manifest_rows
from recipes.default.features import RECIPE, RECIPES, embedded
from recipes.default.made import RATE, generator
from recipes.default.model import Corpus, fit_builtin
from recipes.detector.corpus import strung_together, unpacked
from recipes.indian.model import TABLE_LABELS, calibrated, fit_table, real_recordings
from taalash.audio import AudioArray
from taalash.core.executors import map_in_threads
from taalash.core.results import Result
from taalash.datasets.splits import grouped_folds
from taalash.encoders.extraction import extract
from taalash.encoders.recipe import Recipe
from taalash.encoders.summary import summarise
from taalash.theory.genres import families, is_within

Answers = Sequence[tuple[Item, Result]]
NEW_WESTERN = ("soul", "folk", "latin", "punk")
# Debian packages that the detector was not trained on: three telephone voices, and a keyboard's keys.
UNMET_SOUNDS = (*(f"asterisk-core-sounds-{language}-wav" for language in ("en", "fr", "it")), "bucklespring-data")


def share(answers: Sequence[tuple], *tests: Callable[..., object]) -> str:
    """How many pass each test, and of how many."""
    if not answers:
        return "none"
    shares = (percent(np.mean([bool(test(*pair)) for pair in answers])) for test in tests)
    return f"{'; '.join(shares)} of {len(answers)}"


def is_right(item: Item, result: Result) -> bool:
    return result.best == item.label


def sure_rows(answers: Answers) -> Iterator[tuple[str, str]]:
    yield "The same: answered `ok`", share(answers, lambda _, result: result.label)
    yield "The same: right among those", share([pair for pair in answers if pair[1].label], is_right)


def left_out_answers(corpus: Corpus, recipe: Recipe) -> Answers:
    answers = []
    for learn, held in corpus.folds(seed=1):
        model = fit_builtin(corpus.subset(learn), recipe)
        for row in (row for row in held if corpus.items[row].path):
            summary = corpus.recordings[row].summary
            answers.append((corpus.items[row], model.recall(summary.sound, summary.embeddings)))
    return answers


def left_out_rows(answers: Answers) -> Iterator[tuple[str, str]]:
    def where(test: Callable[[Item], bool]) -> Answers:
        return [(item, result) for item, result in answers if test(item)]

    def surely_western(_: Item, result: Result) -> bool:
        return is_within(result.label, "western")

    def surely_indian(_: Item, result: Result) -> bool:
        return is_within(result.family, "indian")

    songs = where(lambda item: item.part == "indian-songs" and item.label not in families())
    yield "Indian songs, top-1", share(songs, is_right)
    testable = [pair for pair in songs if pair[0].label not in ("ghazal", "qawwali")]
    yield "The same, without ghazal and qawwali, whose one collection was left out", share(testable, is_right)
    yield from sure_rows(songs)
    for label in ("filmi", "bhajan", "punjabi"):
        yield f"The same: {label}, top-1", share([pair for pair in songs if pair[0].label == label], is_right)
    indian = where(lambda item: item.part in ("indian", "indian-songs", "concerts"))
    others = [pair for pair in indian if pair[0].collection != "ragaveda"]
    yield "Indian music: a sure Indian family; a sure Western label", share(indian, surely_indian, surely_western)
    yield "The same, RagaVeda aside", share(others, surely_indian, surely_western)
    lacking = where(lambda item: item.label in (*families(), "ghazal", "qawwali"))
    yield (
        "Forms that it lacked: a sure Indian family; a sure Western label; sure carnatic",
        share(lacking, surely_indian, surely_western, lambda _, result: result.label == "carnatic"),
    )
    for label, rival in (("hindustani", "carnatic"), ("carnatic", "hindustani")):
        yield (
            f"{label.title()}: top-1; ahead of {rival}; a sure {rival}",
            share(
                [pair for pair in indian if pair[0].label == label],
                is_right,
                lambda item, result, rival=rival: result.scores and result.scores[item.label] > result.scores[rival],
                lambda _, result, rival=rival: result.label == rival,
            ),
        )
    yield "Hindustani, RagaVeda aside, top-1", share([p for p in others if p[0].label == "hindustani"], is_right)
    western = where(lambda item: item.part == "western")
    yield "Western, the older genres, top-1", share([p for p in western if p[0].label not in NEW_WESTERN], is_right)
    yield "Western, the four new, top-1", share([p for p in western if p[0].label in NEW_WESTERN], is_right)
    yield "Western, all, top-1", share(western, is_right)
    yield from sure_rows(western)
    yield (
        "The same: a sure Indian family; an Indian label ahead",
        share(western, surely_indian, lambda _, result: is_within(result.best, "indian")),
    )
    yield "GTZAN's train and valid rows, top-1", share(where(lambda item: item.part == "gtzan"), is_right)
    yield (
        "All `unsure` answers with a family: it is right",
        share(
            [(item, result) for item, result in answers if result.family and not result.label],
            lambda item, result: is_within(item.label, result.family),
        ),
    )


def side_by_side(columns: dict[str, Iterator[tuple[str, str]]]) -> None:
    rows = ((cells[0][0], *(value for _, value in cells)) for cells in zip(*columns.values(), strict=True))
    print_table(("", *(f"`{name}`" for name in columns)), rows)


def left_out(data: Path) -> None:
    corpus = Corpus.of(embedded(items(data)))
    side_by_side({name: left_out_rows(left_out_answers(corpus, recipe)) for name, recipe in RECIPES.items()})


def shipped(data: Path) -> None:
    tests = [(row["label"], path) for row, path in manifest_rows(data / "gtzan/filtered.csv") if row["split"] == "test"]
    music = [one.summary for one in extract([path for _, path in tests], RECIPE)]
    files = {package: sorted(unpacked(package).rglob("*.wav")) for package in UNMET_SOUNDS}
    recorded = [strung_together(f"{package} {number}", files[package]) for package in files for number in range(20)]
    made = [make(generator(f"unmet {make.__name__} {number}")) for make in made_noises.NOISES for number in range(8)]
    sounds = (AudioArray(np.float32(0.5 * sound / np.abs(sound).max()), RATE) for sound in (*recorded, *made))
    noises = list(map_in_threads(lambda sound: summarise(sound, RECIPE), sounds))

    def rows(model: taalash.Model) -> Iterator[tuple[str, str]]:
        answers = [
            (label, model.recall(one.sound, one.embeddings)) for (label, _), one in zip(tests, music, strict=True)
        ]
        yield "GTZAN filtered test, all labels competing, top-1", share(answers, lambda label, one: one.best == label)
        yield "The same: answered `ok`", share(answers, lambda _, one: one.label)
        yield "The same: right among those", share([p for p in answers if p[1].label], lambda k, one: one.label == k)
        others = [(model.recall(one.sound, one.embeddings),) for one in noises]
        for name, part in (("Speech and typing", others[: len(recorded)]), ("Made noise", others[len(recorded) :])):
            yield (
                f"{name}: no genre; `not_music`",
                share(part, lambda r: not r.label, lambda r: r.status == "not_music"),
            )

    side_by_side({name: rows(taalash.load_model(name)) for name in RECIPES})


def indian(data: Path) -> None:
    """Each recording is answered with thresholds that were fitted without its collection."""
    table, real = fit_table(data), real_recordings(data)
    labels, collections = ([getattr(item, name) for item, _ in real] for name in ("label", "collection"))
    answers = []
    for learn, held in grouped_folds(np.unique(labels, return_inverse=True)[1], np.array(collections)):
        model = calibrated(table, [real[row] for row in learn])
        answers += [(real[row][0], model.answer(real[row][1].summary)) for row in held]

    def agrees(item: Item, result: Result) -> bool:
        return result.best == TABLE_LABELS.get(item.label)

    rows = [(f"{name}, top-1", share([p for p in answers if p[0].label == name], agrees)) for name in TABLE_LABELS]
    rows.append(("All recordings: answered `ok`", share(answers, lambda _, result: result.label)))
    rows.append(("The same: right among those", share([pair for pair in answers if pair[1].label], agrees)))
    print_table(("", "`indian`"), rows)


if __name__ == "__main__":
    run_parts(__doc__, left_out, shipped, indian)
