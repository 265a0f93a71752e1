"""What `train --extend` learns and costs, and how well a small model knows what it is not.

python -m benchmarks.teaching [extend] [none_of_these] [--model default|quick]

The built-in model is rebuilt for each row, without the collections and artists that the row is measured on.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np

from benchmarks.common import chosen_parts, parser, percent, print_table
from recipes.default.corpus import items
from recipes.default.features import RECIPES, embedded
from recipes.default.model import Corpus, fit_builtin
from taalash.core.arrays import Ints
from taalash.core.results import Result
from taalash.encoders.recipe import Recipe
from taalash.genre.model import Model
from taalash.theory.genres import families
from taalash.training.assemble import fit_model
from taalash.training.prepared import Prepared
from taalash.training.protocol import Options

TAUGHT, DRAWS = 10, 4
RECORDED = ("gtzan", "western", "indian", "indian-songs", "concerts")
SMALL_MODELS = (("hindustani", "carnatic"), ("filmi", "bhajan"), ("filmi", "punjabi", "bhajan"), ("bhajan", "carnatic"))


def answers(model: Model, corpus: Corpus, rows: Sequence[int] | Ints) -> list[Result]:
    return [model.recall(one.sound, one.embeddings) for one in (corpus.recordings[row].summary for row in rows)]


def accuracy(results: list[Result], corpus: Corpus, rows: Ints) -> float:
    return float(np.mean([result.best for result in results] == corpus.column("label")[rows]))


def as_scanned(corpus: Corpus, rows: Ints, recipe: Recipe) -> Prepared:
    """A user's recordings, which come without degraded copies."""
    data = corpus.subset(rows).prepared(recipe)
    return replace(data, recordings=tuple(replace(one, copies=one.copies[:0]) for one in data.recordings))


def draw(corpus: Corpus, own: Ints, seed: int) -> tuple[Ints, Ints]:
    """Ten of a class's recordings from as many collections or artists as it takes, and those of all the others."""
    rng, units = np.random.default_rng(seed), corpus.units
    order = rng.permutation(np.unique(units[own]))
    enough = 1 + np.searchsorted(np.cumsum([np.sum(units[own] == unit) for unit in order]), TAUGHT)
    pool = own[np.isin(units[own], order[:enough])]
    return rng.permutation(pool)[:TAUGHT], np.intersect1d(np.setdiff1d(own, pool), corpus.without(pool))


def extend(corpus: Corpus, recipe: Recipe) -> None:
    labels, recorded = corpus.column("label"), np.isin(corpus.column("part"), RECORDED)
    names = [name for name in np.unique(labels) if name not in families() and np.sum(labels == name) > 1.5 * TAUGHT]

    def measure() -> Iterator[list[float]]:
        for name, (learn, held) in zip(names, cycle(corpus.folds(seed=1)), strict=False):
            base = fit_builtin(corpus.subset(learn[labels[learn] != name]), recipe, fold_count=2)
            rest = held[(labels[held] != name) & recorded[held]]
            before, figures = accuracy(answers(base, corpus, rest), corpus, rest), []
            for seed in range(DRAWS):
                taught, unmet = draw(corpus, np.flatnonzero((labels == name) & recorded), seed)
                model = fit_model(as_scanned(corpus, taught, recipe), Options(base=base))
                own, others = answers(model, corpus, unmet), answers(model, corpus, rest)
                sure = (np.mean([result.label == name for result in results]) for results in (own, others))
                figures.append([accuracy(own, corpus, unmet), before - accuracy(others, corpus, rest), *sure])
            yield np.mean(figures, axis=0)

    table = list(measure())
    rows = zip((*names, "Mean"), (*table, np.mean(table, axis=0)), strict=True)
    header = ("Class added", "Right on it", "Lost on the rest", "Sure of it", "The rest surely called so")
    print_table(header, ((name, *map(percent, figures)) for name, figures in rows))


def none_of_these(corpus: Corpus, recipe: Recipe) -> None:
    labels, parts = corpus.column("label"), corpus.column("part")
    recorded, outcomes = np.isin(parts, RECORDED), {}
    for learn, held in corpus.folds(seed=1):
        reference = fit_builtin(corpus.subset(learn), recipe, fold_count=2)
        for names in SMALL_MODELS:
            rng, is_own = np.random.default_rng(0), np.isin(labels, names) & recorded
            taught = [rng.permutation(learn[is_own[learn] & (labels[learn] == name)])[: 2 * TAUGHT] for name in names]
            model = fit_model(as_scanned(corpus, np.concatenate(taught), recipe), Options(), reference=reference)
            kinds = (is_own, np.isin(parts, ("western", "gtzan")), corpus.is_indian & recorded & ~is_own)
            for kind, chosen in enumerate(kinds):
                results = answers(model, corpus, held[chosen[held]])
                outcomes.setdefault((names, kind), []).extend(result.status == "ok" for result in results)
    rows = (
        (", ".join(names), *(percent(np.mean(outcomes[names, kind])) for kind in range(3))) for names in SMALL_MODELS
    )
    print_table(("Classes", "`ok` on its own", "On Western clips", "On other Indian music"), rows)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--model", choices=RECIPES, default="default")
    options, parts = chosen_parts(arguments, extend, none_of_these)
    whole = Corpus.of(embedded(items(options.data)))
    for part in parts:
        part(whole, RECIPES[options.model])
        print()
