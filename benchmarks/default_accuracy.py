"""The accuracy and honesty of the built-in model `default`.

python -m benchmarks.default_accuracy

GTZAN's test rows and the concert excerpts are scored by the shipped model. Every other row is scored by a gate
and a model rebuilt from the recipe without that row's source (or, for Hindustani, which has one, its ragas).
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import taalash
from benchmarks.common import parser, percent, print_table
from recipes.default_corpus import NOT_MUSIC, Item
from recipes.default_model import Heard, fit_default, fit_gate, heard_corpus, labelled
from taalash.core.arrays import Floats
from taalash.core.results import Result
from taalash.datasets.load import load_dataset
from taalash.datasets.splits import grouped_folds
from taalash.encoders import gate
from taalash.encoders.summary import Summary
from taalash.genre.model import Model
from taalash.training.prepared import Prepared

INDIAN = ("hindustani", "carnatic")
# The sources, or Hindustani groups, that each of three rebuilds leaves out.
LEFT_OUT = (
    ("western/emotify", "indian/irc", "ragaveda-bhairava", "not-music", "scratch", "tuxpaint-stamps-default speech"),
    (
        *("western/msd-previews", "indian/iam", "ragaveda-bhoopali", "ragaveda-darbari", "ragaveda-bageshree"),
        *("tuxpaint-stamps-default", "minetest-data", "pocketsphinx-testdata speech"),
    ),
    (
        *("western/allmusic-4q", "indian/ckeshava", "ragaveda-yaman", "ragaveda-malkauns", "ragaveda-sarang"),
        *("lincity-ng-data", "sound-theme-freedesktop", "ktuberling-data speech"),
    ),
)


def answer(model: Model, layers: dict[str, Floats] | None, windows: Floats) -> Result:
    """What `summarise` and `answer` make of a clip's windows, with a gate other than the shipped one."""
    music = gate.music_probability(windows, layers)
    if not gate.holds_music(music):
        return Result(None, "not_music")
    pooled = windows[music > 0.5].mean(axis=0)
    return model.answer(Summary(0, "music", pooled, pooled))


def by_source(heard: Heard, items: list[Item], data: Prepared) -> Iterator[tuple[Item, Result]]:
    for names in LEFT_OUT:
        held = [(item, versions) for item, versions in heard if item.source in names or item.group in names]
        unseen = {item.group for item, _ in held}  # an artist may be in two collections
        layers = fit_gate([(item, versions) for item, versions in heard if item.group not in unseen])
        model = fit_default(data.subset(np.flatnonzero([item.group not in unseen for item in items])))
        yield from ((item, answer(model, layers, versions[0])) for item, versions in held)


def western_by_artist(items: list[Item], data: Prepared) -> Iterator[tuple[Item, Result]]:
    rows = np.flatnonzero([item.source.startswith("western") for item in items])
    groups = data.grouping.groups
    for _, held in grouped_folds(data.labels[rows], groups[rows]):
        model = fit_quickly(data.subset(np.flatnonzero(~np.isin(groups, groups[rows[held]]))))
        yield from ((items[row], model.answer(data.recordings[row].summary)) for row in rows[held])


def fit_quickly(data: Prepared) -> Model:
    """The recipe's model, tuned on one third of the groups instead of on five folds."""
    valid = set(grouped_folds(data.labels, data.grouping.groups, count=3)[0][1])
    examples = (replace(e, split="valid" if row in valid else "train") for row, e in enumerate(data.examples))
    return fit_default(replace(data, dataset=replace(data.dataset, examples=tuple(examples))))


def left_out_genres(items: list[Item], data: Prepared) -> dict[str, float]:
    """For each genre, the share of its real clips answered `ok` by a model rebuilt without it."""
    shares = {}
    for genre in data.classes:
        # The made concerts are Carnatic clips in disguise, so they leave with them.
        gone = [item.label == genre or (genre, item.source) == ("carnatic", "made concert") for item in items]
        model = fit_quickly(data.subset(np.flatnonzero(np.logical_not(gone))))
        clips = [one for item, one in zip(items, data.recordings, strict=True) if item.label == genre and is_real(item)]
        shares[genre] = float(np.mean([model.answer(one.summary).status == "ok" for one in clips]))
    return shares


def is_real(item: Item) -> bool:
    return item.path is not None and item.source != "lehra"


def share(outcomes: list[bool]) -> str:
    return f"{percent(np.mean(outcomes))} of {len(outcomes)}"


def rows(folder: Path) -> Iterator[tuple[str, str]]:
    test = taalash.evaluate("default", folder / "gtzan" / "filtered.csv")
    yield "GTZAN filtered test, top-1", f"{percent(test.accuracy)} of {test.n}"
    yield "The same: answered `ok`; right among those", f"{percent(test.answered)}; {percent(test.answered_accuracy)}"
    yield "The same: calibration error", percent(test.calibration_error)
    concert = [taalash.classify(one.path) for one in load_dataset(folder / "tala" / "concert.csv").examples]
    yield "Hindustani concert excerpts: an Indian label", share([result.best in INDIAN for result in concert])
    yield "The same: the right tradition", share([result.best == "hindustani" for result in concert])

    heard = heard_corpus(folder)
    items, data = labelled(heard)
    results = defaultdict(list)
    for item, result in by_source(heard, items, data):
        if item.label == NOT_MUSIC and "fragment" not in item.source:
            results[NOT_MUSIC].append((item, result))
        elif item.path:
            results[item.label if item.label in INDIAN else "western"].append((item, result))
    western = results["western"]
    yield "Western clips, collection left out, top-1", share([r.best == item.label for item, r in western])
    yield "The same: answered `ok`", share([r.status == "ok" for _, r in western])
    yield "The same: right among those", share([r.label == item.label for item, r in western if r.label])
    by_artist = list(western_by_artist(items, data))
    yield "Western clips, artists left out, top-1", share([r.best == item.label for item, r in by_artist])
    yield "The same: answered `ok`", share([r.status == "ok" for _, r in by_artist])
    yield "The same: right among those", share([r.label == item.label for item, r in by_artist if r.label])
    yield "Indian clips: an Indian label", share([r.best in INDIAN for name in INDIAN for _, r in results[name]])
    yield (
        "Carnatic, source left out: the right tradition",
        share([r.best == "carnatic" for _, r in results["carnatic"]]),
    )
    yield (
        "Hindustani, ragas left out: the right tradition",
        share([r.best == "hindustani" for _, r in results["hindustani"]]),
    )
    music = [r.status == "not_music" for name in ("western", *INDIAN) for _, r in results[name]]
    yield "Music wrongly called `not_music`", share(music)
    yield "Speech and other sound, source left out: no genre", share([not r.label for _, r in results[NOT_MUSIC]])
    yield "The same: `not_music`", share([r.status == "not_music" for _, r in results[NOT_MUSIC]])
    shares = left_out_genres(items, data)
    worst = max(shares, key=shares.get)
    mean = f"{percent(np.mean(list(shares.values())))} (worst: {worst}, {percent(shares[worst])})"
    yield "A genre left out of training, answered `ok`", mean


if __name__ == "__main__":
    print_table(("", "Measured"), rows(parser(__doc__).parse_args().data))
