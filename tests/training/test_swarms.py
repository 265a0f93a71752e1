import numpy as np
import pytest
from niapy.algorithms.basic import CatSwarmOptimization
from niapy.problems import Problem
from niapy.task import Task

from taalash.training.swarms import SWARMS, search

# Each has its minimum, 0, away from the origin, towards which a search that scales positions would drift anyway.
MINIMUM = 0.3


def sphere(positions):
    return ((positions - MINIMUM) ** 2).sum(axis=-1)


def ackley(positions):
    x = 5 * (positions - MINIMUM)
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt((x**2).mean(-1))) - np.exp(np.cos(2 * np.pi * x).mean(-1))


def rosenbrock(positions):
    x = 1 + 2 * (positions - MINIMUM)
    return (100 * (x[..., 1:] - x[..., :-1] ** 2) ** 2 + (1 - x[..., :-1]) ** 2).sum(axis=-1)


@pytest.mark.parametrize("swarm", SWARMS)
@pytest.mark.parametrize(
    ("function", "dimensions", "within"), [(sphere, 5, 0.1), (ackley, 3, 0.05), (rosenbrock, 2, 0.1)]
)
def test_known_minima_are_found(swarm, function, dimensions, within):
    runs = [search(swarm, function, dimensions, rounds=150, seed=seed) for seed in range(5)]
    assert np.median([np.abs(run.position - MINIMUM).max() for run in runs]) < within
    for run in runs:
        assert run.loss == pytest.approx(function(run.position), abs=1e-5)
        assert run.history == sorted(run.history, reverse=True)


@pytest.mark.parametrize("swarm", SWARMS)
def test_seeded_bounded_and_one_call_a_round(swarm):
    calls = []

    def watched(positions):
        calls.append(positions.copy())
        return sphere(positions)

    found = search(swarm, watched, 8, rounds=12, seed=3)
    assert (len(calls), sum(map(len, calls))) == (13, found.evaluations)
    assert min(map(len, calls)) >= 30
    assert np.abs(np.concatenate(calls)).max() <= 1
    assert found.history == search(swarm, sphere, 8, rounds=12, seed=3).history
    assert found.history != search(swarm, sphere, 8, rounds=12, seed=4).history
    assert 400 < search(swarm, sphere, 8, rounds=None, evaluations=500).evaluations <= 500


@pytest.mark.parametrize("function", [sphere, ackley])
def test_cat_swarm_does_as_well_as_niapys_at_equal_evaluations(function):
    class Peer(Problem):
        def _evaluate(self, position):
            return function(position)

    theirs = [CatSwarmOptimization(seed=seed).run(Task(Peer(10, -1, 1), max_evals=3000))[1] for seed in range(7)]
    ours = [search("cat", function, 10, rounds=None, evaluations=3000, seed=seed).loss for seed in range(7)]
    assert np.median(ours) <= 1.1 * np.median(theirs)
