"""Pavani et al. 2024: four swarms, and Cat Swarm with Optimal Brain Damage, against plain Adam (their table 5)."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from taalash.datasets.dataset import Dataset
from taalash.datasets.splits import random_split
from taalash.evaluation.folds import honest_folds, measure, measure_at_random
from taalash.evaluation.papers.results import Budget, Method, Reproduction, SplitKind
from taalash.training import donn
from taalash.training.assemble import as_examples, tuning_folds
from taalash.training.donn.inputs import Inputs
from taalash.training.donn.network import Network
from taalash.training.prepared import Prepared
from taalash.training.protocol import Examples, Fold, Options, OutOfTime
from taalash.training.train import choose_recipe, prepare_training

CITATION = "Pavani et al. 2024, doi 10.56294/sctconf2024805"
_SEEDS = 5
_PLAIN, _WHOLE, _PAPERS_OWN = "Plain Adam", "Cat, Adam, Optimal Brain Damage", "The paper's network, all steps"
_CLAIMS = {
    _PLAIN: 0.95,
    "Ant swarm alone": None,
    "Ant swarm, then Adam": 0.869,
    "Bat swarm alone": None,
    "Bat swarm, then Adam": 0.883,
    "Particle swarm alone": None,
    "Particle swarm, then Adam": 0.875,
    "Cat swarm alone": None,
    "Cat swarm, then Adam": None,
    _WHOLE: 0.98,
    "Cat, Adam, magnitude pruning": None,
    "Cat, Adam, random pruning": None,
    _PAPERS_OWN: 0.98,
}
_NOTES = (
    "The paper's figures are for its own eleven light classical forms, which are not public; it claims about 98% "
    "on GTZAN and three Indian sets too. It does not say whether Adam followed the ant, bat and particle swarms.",
    "The last row has the paper's ten inputs, 15 neurons and settings. The others have donn's, which suit more data.",
)


def reproduce(dataset: Dataset, options: Options, splits: Sequence[SplitKind], budget: Budget) -> Reproduction:
    """Run every method on each kind of split, seed after seed, for as long as there is time.

    Each seed holds out another fold, or the data's own test rows.
    """
    options = replace(options, arch="donn", progress=budget)
    options.merged(donn.defaults(options))
    data = prepare_training(dataset, choose_recipe(dataset, "donn", None), progress=budget.progress)
    protocol, folds, caveats = honest_folds(data, options.seed)
    methods = {name: Method(name, claimed) for name, claimed in _CLAIMS.items()}
    result = Reproduction(CITATION, methods, protocol, [*caveats, *_NOTES], errors=data.errors)
    with suppress(OutOfTime):
        for turn in range(_SEEDS):
            seeded = replace(options, seed=options.seed + turn)
            for split in splits:
                if split == "random":
                    figures = _one_run(data.without_split(), random_split(data.labels, seed=seeded.seed), seeded)
                else:
                    figures = _one_run(data, folds[turn % len(folds)], seeded)
                # Only a whole run counts, so that every method has the same test rows.
                for name, accuracy, parameters in list(figures):
                    methods[name].runs[split].accuracies.append(accuracy)
                    methods[name].runs[split].parameters.append(parameters)
            for split in splits if turn == 0 else ():  # for the paper's pictures and its table of neurons
                own = _with_papers_settings(options)
                found = measure_at_random(data, own) if split == "random" else measure(data, folds[:1], own, protocol)
                result.evaluations.append(replace(found, varied={"preset": "paper"}))
    counts = " and ".join(f"{len(methods[_PLAIN].runs[split].accuracies)} {split}" for split in splits)
    result.notes.append(f"Each figure is the mean and standard deviation of {counts} run(s).")
    return result


def _with_papers_settings(options: Options) -> Options:
    return replace(options, settings={**options.settings, "preset": "paper"})


def _one_run(data: Prepared, split: Fold, options: Options) -> Iterator[tuple[str, float, int]]:
    """Each method's name, top-1 and size. The rows to learn from are split again, for validation alone."""
    (learn, held), examples = split, as_examples(data)
    train, valid = tuning_folds(data.subset(learn), options.seed)[0][0]
    options.progress(f"Seed {options.seed}", 0, len(_CLAIMS))
    for done, (name, network, inputs) in enumerate(_networks(examples, (learn[train], learn[valid]), options), 1):
        options.progress(f"Seed {options.seed}", done, len(_CLAIMS))
        test = inputs.to_score(examples, held)
        yield name, float(np.mean(network.logits(test.inputs).argmax(axis=1) == test.labels)), network.parameters


def _networks(examples: Examples, fold: Fold, options: Options) -> Iterator[tuple[str, Network, Inputs]]:
    pipeline, inputs = donn.prepared_pipeline(examples, fold, options)
    yield _PLAIN, pipeline.trained(pipeline.start("none")), inputs
    for swarm in ("ant", "bat", "particle", "cat"):  # Cat Swarm last, since the pruning starts from it
        yield f"{swarm.capitalize()} swarm alone", (found := pipeline.start(swarm)), inputs
        yield f"{swarm.capitalize()} swarm, then Adam", (whole := pipeline.trained(found)), inputs
    yield _WHOLE, pipeline.pruned(whole, "obd"), inputs
    rounds = sum(one["outcome"] == "kept" for one in pipeline.rounds)
    for control in ("magnitude", "random"):  # pruned as far, so that only the choice of weights differs
        yield f"Cat, Adam, {control} pruning", pipeline.pruned(whole, control, forced_rounds=rounds), inputs

    paper, inputs = donn.prepared_pipeline(examples, fold, _with_papers_settings(options))
    whole = paper.trained(paper.start(paper.settings["swarm"]))
    yield _PAPERS_OWN, paper.without_idle_neurons(paper.pruned(whole, "obd")), inputs
