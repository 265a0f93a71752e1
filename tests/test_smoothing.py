import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pykalman import AdditiveUnscentedKalmanFilter, KalmanFilter

from taalash import smoothing
from taalash.core.arrays import softmax
from taalash.genre.smoothers import SMOOTHERS
from taalash.smoothing import Estimate, StateSpace

quick = settings(max_examples=30, deadline=None, derandomize=True)


@st.composite
def problems(draw):
    """A random stable linear model, and observations for it."""
    states, seen, steps, seed = (draw(st.integers(1, most)) for most in (4, 3, 25, 10_000))
    rng = np.random.default_rng(seed)

    def covariance(size):
        root = rng.normal(size=(size, size))
        return root @ root.T + 0.05 * np.eye(size)

    transition = rng.normal(size=(states, states))
    transition /= max(1, np.linalg.norm(transition, 2))
    prior = Estimate(rng.normal(size=states), covariance(states))
    space = StateSpace(transition, covariance(states), rng.normal(size=(seen, states)), covariance(seen), prior)
    return space, rng.normal(size=(steps, seen)) * 3


def by_pykalman(space, observations):
    peer = KalmanFilter(
        transition_matrices=space.transition,
        observation_matrices=space.observation,
        transition_covariance=space.process_noise,
        observation_covariance=space.observation_noise,
        initial_state_mean=space.prior.mean,
        initial_state_covariance=space.prior.covariance,
    )
    if len(observations) > 1:
        return list(zip(*peer.smooth(observations), strict=True))
    padded = np.ma.vstack([observations, np.ma.masked_all_like(observations)])  # it misreads a single row
    return list(zip(*peer.smooth(padded), strict=True))[:1]


def assert_same(ours, theirs, tolerance=1e-6):
    for (mean, covariance), (their_mean, their_covariance) in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(mean, their_mean, atol=tolerance)
        np.testing.assert_allclose(covariance, their_covariance, atol=tolerance)


@quick
@given(problems())
def test_bryson_frazier_agrees_with_pykalman(problem):
    assert_same(smoothing.bryson_frazier(*problem), by_pykalman(*problem))


@quick
@given(problems(), st.integers(0, 4))
def test_fixed_lag_is_the_smoother_of_what_has_come_so_far(problem, lag):
    space, observations = problem[0], problem[1][:8]
    expected = [by_pykalman(space, observations[: step + lag + 1])[step] for step in range(len(observations))]
    assert_same(smoothing.fixed_lag(space, observations, lag), expected)


@quick
@given(problems())
def test_a_long_lag_and_unscented_on_a_linear_model_equal_the_full_smoother(problem):
    full = smoothing.bryson_frazier(*problem)
    assert_same(smoothing.fixed_lag(*problem, lag=30), full)
    assert_same(smoothing.unscented(*problem), full)


def test_unscented_with_softmax_agrees_with_pykalman():
    # With two states, pykalman's sigma points (kappa = 3 - n) are the same as ours.
    space = StateSpace.drifting(2, drift=0.3, noise=0.05, spread=2, keep=0.9)
    observations = np.random.default_rng(0).dirichlet([1, 1], 20)
    peer = AdditiveUnscentedKalmanFilter(
        lambda state: 0.9 * state, softmax, space.process_noise, space.observation_noise, *space.prior
    )
    # Its smoother leaves the process noise out of the backward pass, so the filters are compared.
    ours = [smoothing.unscented(space, observations[: step + 1], softmax)[-1] for step in range(20)]
    assert_same(ours, zip(*peer.filter(observations), strict=True))


@quick
@given(problems())
def test_covariances_stay_symmetric_and_positive(problem):
    space, observations = problem[0], np.tile(problem[1], (4, 1))
    curved = smoothing.unscented(space, observations, lambda states: np.tanh(states @ space.observation.T))
    for _, covariance in (
        *smoothing.bryson_frazier(space, observations),
        *smoothing.fixed_lag(space, observations, 3),
        *curved,
    ):
        np.testing.assert_array_equal(covariance, covariance.T)
        assert np.linalg.eigvalsh(covariance).min() > 0


def test_fixed_lag_answers_before_the_stream_ends():
    stream = iter(np.ones((100, 2)))
    next(smoothing.fixed_lag(StateSpace.drifting(2, drift=1, noise=1, spread=1), stream, 3))
    assert len(list(stream)) == 96


def test_blocks_give_the_whole_files_result():
    rows, smoother = np.random.default_rng(0).dirichlet(np.ones(3), 1100), SMOOTHERS["bryson-frazier"]
    whole = smoothing.bryson_frazier(StateSpace.drifting(3, drift=smoother.drift, noise=1, spread=1e3), rows)
    np.testing.assert_allclose(list(smoother(rows)), [estimate.mean for estimate in whole], atol=1e-4)


@pytest.mark.parametrize("name", ["bryson-frazier", "fixed-lag", "unscented"])
def test_a_blip_is_removed_and_a_change_is_kept(name):
    rows = 0.1 + 0.7 * np.eye(3)[[0] * 17 + [1] * 12]
    rows[8] = [0.3, 0.1, 0.6]
    winners = [row.argmax() for row in SMOOTHERS[name](rows)]
    assert winners[:16] + winners[18:] == [0] * 16 + [1] * 11
    assert list(SMOOTHERS[name]([])) == []
