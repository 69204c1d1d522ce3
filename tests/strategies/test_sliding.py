"""Sums that slide along a window, against the same sums added afresh."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from portfolio.solvers.newcomers import NEWCOMER, Change
from portfolio.strategies.parts.forecasts import MovingMean
from portfolio.strategies.parts.lagged import Lagged
from tests.support import random_relatives, seeds

ORIGINS = np.array([0, NEWCOMER, 2, 3])
CHANGE = Change(ORIGINS, np.arange(4), np.zeros(4))


def with_leaps(seed, periods):
    """Calm prices that now and then stand still, or move up to ten thousandfold."""
    random, relatives = np.random.default_rng([seed, 1]), random_relatives(seed, periods, 4, 0.01)
    relatives[np.repeat(random.random((periods // 10, 4)) < 0.2, 10, axis=0)] = 1
    leaps = 10 ** random.uniform(-4, 4, relatives.shape)
    return np.where(random.random(relatives.shape) < 0.03, leaps, relatives)


def changed(relatives, t):
    """The past as it is seen once `CHANGE` has come before period t."""
    return np.where((np.arange(len(relatives)) < t)[:, None] & (ORIGINS == NEWCOMER), 1, relatives)


@given(seeds, st.integers(2, 20), st.integers(0, 60))
def test_the_moving_mean_forgets_a_leap(seed, window, change):
    relatives, mean = with_leaps(seed, 80) ** 2, MovingMean(4, window)
    for t in range(80):
        if t == change:
            mean.carry(CHANGE)
            relatives = changed(relatives, t)
        levels = np.cumprod(1 / relatives[t::-1][: window - 1], axis=0)
        expected = (1 + levels.sum(axis=0)) / window if t >= window else relatives[t]
        assert_allclose(mean.push(relatives[t]), expected, rtol=1e-13)


@pytest.mark.parametrize("ratio", [1e-300, 1e300])
def test_the_moving_mean_stays_finite_and_recovers(ratio):
    mean = MovingMean(1, 4)
    found = np.array([mean.push(np.array([r]))[0] for r in [1.0] * 5 + [ratio] * 9 + [0.5] * 6])
    assert 0.25 <= found[:17].min() <= found[:17].max() <= 1e60
    assert_allclose(found[16:], (1 + 2 + 4 + 8) / 4)


@given(seeds, st.integers(2, 12), st.integers(0, 150))
def test_lagged_products_forget_a_leap_and_see_a_constant(seed, window, change):
    relatives, lagged = with_leaps(seed, 150), Lagged(4, window)
    for t in range(150):
        if t == change:
            lagged.carry(CHANGE)
            relatives = changed(relatives, t)
        assert lagged.push(relatives[t]) == (t + 1 >= 2 * window)
        if t + 1 >= 2 * window:
            rows = np.log(relatives[t + 1 - 2 * window : t + 1]).reshape(2, window, 4)
            rows -= rows.mean(axis=1, keepdims=True)
            squares = (rows**2).sum(axis=1)
            assert (abs(lagged.squares - squares) <= 1e-10 * squares).all()
            errors = abs(lagged.products - rows[0].T @ rows[1])
            assert (errors <= 1e-10 * np.sqrt(np.outer(*squares))).all()
