"""Solvers within limits, on markets wide enough to reach their quick paths."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import linprog

from portfolio.solvers import limited_optimal
from portfolio.solvers.multipliers import cells_of, nearest
from portfolio.solvers.newcomers import NEWCOMER, Change
from portfolio.solvers.norm import exact_norm
from portfolio.solvers.polytope import Polytope
from portfolio.solvers.regions import Simplex, limited
from portfolio.solvers.signed import Margin
from tests.depth import examples
from tests.support import projected, random_relatives, seeds

pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")


def random_limits(rng, n):
    """Up to two partitions and a repeated group, with bounds around a portfolio, or right on it."""
    inside = rng.dirichlet(np.ones(n)) if rng.random() < 0.5 else np.full(n, 1 / n)
    members = np.zeros((0, n))
    for _ in range(rng.integers(3)):
        parts = rng.integers(1, 8)
        members = np.r_[members, np.arange(parts)[:, None] == rng.integers(parts, size=n)]
    members = np.r_[members, members[: rng.integers(2)]]
    below, above = rng.choice([0, 0.02, 0.1, 1], (2, len(members)))
    caps = np.full(n, min(inside.max() * rng.choice([1, 2, 5, n]), 1.0))
    totals = members @ inside
    low, high = np.maximum(totals - below, 0), np.minimum(totals + above, 1)
    return Polytope(members, np.r_[np.zeros(n), low], np.r_[caps, high])


def random_vector(rng, n, scale):
    return scale * [rng.normal(size=n), rng.integers(3, size=n) / 2, np.eye(n)[0]][rng.integers(3)]


def assert_least(limits, weights, slope, tolerance):
    """That they are allowed, and that SciPy finds no allowed move against the slope."""
    members, n = limits.members, len(weights)
    totals = np.r_[weights, members @ weights]
    assert (limits.low - 1e-11 <= totals).all()
    assert (totals <= limits.high + 1e-11).all()
    assert weights.sum() == pytest.approx(1, abs=1e-11)
    best = linprog(
        1e4 * (slope - slope @ weights),
        np.r_[members, -members],
        np.r_[limits.high[n:], -limits.low[n:]],
        np.ones((1, n)),
        [1.0],
        np.c_[limits.low[:n], limits.high[:n]],
    )
    assert -best.fun / 1e4 < tolerance


@examples(200)
@given(seeds, st.sampled_from([2, 5, 12, 60]), st.sampled_from([0.01, 1, 1e4]))
def test_multipliers_find_the_nearest_portfolio(seed, n, scale):
    rng = np.random.default_rng(seed)
    limits = random_limits(rng, n)
    cells, prices = cells_of(limits.members), np.zeros(len(limits.members) + 1)
    for _ in range(4):
        vector = random_vector(rng, n, scale)
        is_found, weights = nearest(limits, *cells, 1.0, vector, prices)
        assert is_found
        assert_least(limits, weights, (weights - vector) / max(scale, 1), 1e-10)


def test_huge_entries_that_tie_share_equally():
    caps = limited(Polytope(np.zeros((0, 4)), np.zeros(4), np.full(4, 0.4)), np.arange(4))
    assert_allclose(caps.project(np.array([1e18, 1e18, 1e18, 0])), [1 / 3, 1 / 3, 1 / 3, 0])
    assert_allclose(caps.project(np.array([1e18, 0.2, 0.1, 0])), [0.4, 0.3, 0.2, 0.1])


def test_limits_that_cannot_be_met_are_not_reported_as_met():
    limits = Polytope(np.array([[1.0, 0, 0]]), np.array([0, 0, 0, 0.6]), np.r_[[0.5] * 3, 1])
    assert not nearest(limits, *cells_of(limits.members), 1.0, np.zeros(3), np.zeros(2))[0]


@examples(60)
@given(seeds, st.sampled_from([3, 10, 40]), st.booleans(), st.sampled_from([0.02, 1]))
def test_the_nearest_on_margin_agrees_with_cvxpy(seed, n, may_short, scale):
    rng = np.random.default_rng(seed)
    members, low, high = limits = random_limits(rng, n)
    region = Margin(n, 1.5, may_short, limits).region()
    for _ in range(3):
        vector = random_vector(rng, n, scale) - rng.choice([0, scale / 2])
        found = region.project(vector)
    x, has_minimum = cp.Variable(n, nonneg=not may_short), low[n:] > 0
    rules = [cp.norm1(x) <= 1.5, cp.abs(x) <= high[:n]]
    rules += [row @ cp.abs(x) <= most for row, most in zip(members, high[n:], strict=True)]
    rules += [members[g] @ x >= low[n + g] for g in np.flatnonzero(has_minimum)]
    best = cp.Problem(cp.Minimize(cp.sum_squares(x - vector)), rules).solve("CLARABEL")
    x.value = found
    assert max(np.max(rule.violation()) for rule in rules) < 1e-10
    assert np.sum((found - vector) ** 2) == pytest.approx(best, rel=1e-6, abs=1e-7)


@examples(40)
@given(seeds, st.sampled_from([6, 140]), st.booleans(), st.sampled_from([1e-3, 1, 1e3]))
def test_a_norm_projects_exactly_as_it_grows_and_assets_change(seed, n, has_limits, scale):
    rng = np.random.default_rng(seed)
    columns, gradients = np.arange(n), -np.exp(rng.normal(0, 0.03, (rng.integers(2, 130), n)))
    region = limited(random_limits(rng, n), columns) if has_limits else Simplex(n)
    norm, changes = exact_norm(region, scale), rng.integers(1, 130, 3)
    for t in range(len(gradients)):
        if t in changes:
            latest = np.flatnonzero((rng.random(n) < 0.9) | (np.arange(n) == 0))
            origins = np.where(np.isin(latest, columns), np.searchsorted(columns, latest), NEWCOMER)
            gradients[:t, latest[origins == NEWCOMER]], columns = -1.0, latest
            norm.change_universe(Change(origins, columns, np.zeros(len(columns))), scale)
        norm.add(gradients[t, columns])
        past = gradients[: t + 1, columns]
        vector = -0.25 * past.sum(axis=0)
        found = projected(norm, vector)
    m = len(columns)
    simplex = Polytope(np.zeros((0, m)), np.zeros(m), np.ones(m))
    slope = scale * found + past.T @ (past @ found) - vector
    assert_least(region.limits if has_limits else simplex, found, slope, 1e-10 * max(scale, 1))


@examples(60)
@given(seeds, st.sampled_from([8, 90]), st.integers(1, 300), st.sampled_from([0.01, 0.5]))
def test_the_limited_optimum_of_each_prefix_leaves_nothing_to_gain(seed, n, periods, spread):
    rng = np.random.default_rng(seed)
    region = limited(random_limits(rng, n), np.arange(n))
    relatives = random_relatives(seed, periods, n, spread)
    relatives[:, 1] = relatives[:, 0]
    assume(region.room == 1)
    for rows in (relatives[: 1 + periods // 2], relatives):
        assert limited_optimal.maximise(rows, region) < 1e-10
        gradient = (rows / (rows @ region.point)[:, None] - 1).sum(axis=0)
        assert_least(region.limits, region.point, -gradient, 1e-9)


@given(seeds, st.sampled_from([2, 7, 60]), st.sampled_from([0.5, 1 - 1e-12, 1, 1.5, 5]))
def test_caps_alone_leave_the_room_that_they_add_up_to(seed, n, total):
    rng = np.random.default_rng(seed)
    whole = Polytope(np.zeros((0, 2 * n)), np.zeros(2 * n), rng.uniform(0.5, 1.5, 2 * n))
    whole.high[:] *= total / whole.high[::2].sum()
    region = limited(whole, np.arange(0, 2 * n, 2))
    assert region.room == pytest.approx(min(total, 1), abs=1e-11)
    assert_allclose(region.room * region.limits.high, whole.high[::2], rtol=1e-11)
    assert_least(region.limits, region.point, region.point, 1e-10)
    for scale in (1e4, 1, 0.01):
        vector = random_vector(rng, n, scale)
        weights = region.project(vector)
        assert_least(region.limits, weights, (weights - vector) / max(scale, 1), 1e-10)
