import itertools
import math

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, optimize, special

import portfolio as pf
from tests.strategies.restated import argmin, decisions, log_optimal
from tests.support import final, market_of, random_relatives

WILD = random_relatives(11, periods=10, n=3, spread=0.8)
EQUAL = np.full(3, 1 / 3)


def integral(relatives, shape):
    """The mean wealth of all CRPs: the polynomial's coefficients times Dirichlet moments."""
    n = relatives.shape[1]
    terms = {(0,) * n: 1.0}
    for t, row in enumerate(relatives):
        later = {}
        for (powers, value), i in itertools.product(terms.items(), range(n)):
            raised = (*powers[:i], powers[i] + 1, *powers[i + 1 :])
            gain = row[i] * (powers[i] + shape) / (t + n * shape)
            later[raised] = later.get(raised, 0) + value * gain
        terms = later
    return sum(terms.values())


@pytest.mark.parametrize(("prior", "shape"), [("uniform", 1), ("dirichlet", 0.5)])
@pytest.mark.parametrize(("n", "error"), [(2, 1e-11), (3, 1e-11), (6, 1e-11), (8, 1e-3)])
def test_up_is_the_integral(prior, shape, n, error):
    relatives = random_relatives(n, periods=7, n=n, spread=0.5)
    found = final(market_of(relatives), f"up:prior={prior}", clip=math.inf)
    assert found == pytest.approx(integral(relatives, shape), rel=error)


@pytest.mark.parametrize("prior", ["uniform", "dirichlet"])
def test_up_learns_nothing_from_assets_that_move_alike(prior):
    """Rounding that left a sample's sum above 1 would make it seem to grow faster."""
    asked = decisions(f"up:prior={prior},samples=64", np.full((2000, 9), 1.01))
    assert abs(asked[1:] - asked[1]).max() < 1e-12


def test_up_stays_exact_on_a_long_horse_race():
    """Each period pays on one asset alone, so the integral is a Beta function."""
    relatives = np.repeat([[1, 1e-30], [1e-30, 1]], [9000, 6000], axis=0)
    result = pf.backtest(market_of(relatives), "up", clip=math.inf)
    assert result.log_wealth["up"].iloc[-1] == pytest.approx(special.betaln(9001, 6001), abs=1e-7)


@pytest.mark.parametrize("window", [None, 4])
def test_ftl_is_log_optimal(window):
    asked = decisions(pf.strategies.FTL(window=window), WILD)
    for t in range(1, 11):
        assert_allclose(asked[t], log_optimal(WILD[:t][-(window or t) :]), atol=1e-4)


def test_soft_bayes_by_its_formula():
    x, rate = EQUAL, 1 / (1 + math.sqrt(3 * 50 / math.log(3)))
    for row, asked in zip(WILD, decisions("soft-bayes:horizon=50", WILD)[1:], strict=True):
        x = (1 - rate) * x + rate * x * row / (x @ row)
        assert_allclose(asked, x)


def test_lb_omd_solves_its_problem():
    asked = decisions("lb-omd:eta=0.9", WILD)
    for row, before, after in zip(WILD, asked, asked[1:], strict=False):
        slope = 1 / before - 0.9 * row / (before @ row)
        assert_allclose(after, argmin(lambda x, c=slope: c @ x - cp.sum(cp.log(x)), 3), atol=1e-5)


def test_ada_barrons_follows_its_definition():
    relatives = np.vstack([WILD[:6], np.tile([1, 0.05, 0.05], (24, 1))])
    asked = decisions("ada-barrons:eta=1,gamma=1,horizon=3", relatives)
    beta, floor, first, floored = 0.5, 1 / 9, 0, 0
    for t in range(1, len(asked)):
        rows, played, x = relatives[first:t], asked[first:t], asked[t - 1]
        gradients = -rows / np.vecdot(rows, played)[:, None]
        u = argmin(lambda u, r=rows: -cp.sum(cp.log(r @ u)) - cp.sum(cp.log(u)), 3, floor)
        if beta > 1 / (8 * np.abs(np.vecdot(gradients, u - played)).max()):
            beta, first, expected = beta / 2, t, EQUAL
        else:
            matrix = beta * (3 * np.eye(3) + gradients.T @ gradients)
            rates = np.exp((np.log(1 / (3 * played)) / math.log(3)).max(axis=0))

            def objective(y, g=gradients[-1], x=x, matrix=matrix, rates=rates):
                barrier = (1 / rates) @ (y / x - cp.log(y))
                return g @ y + cp.quad_form(y - x, matrix) / 2 + barrier

            expected = argmin(objective, 3, floor)
            floored += expected.min() < floor + 1e-6
        assert_allclose(asked[t], expected, atol=1e-5)
    assert beta < 0.5
    assert floored


def test_bisons_follows_its_definition():
    relatives = np.repeat([[1, 0.01], [0.01, 1]], [45, 25], axis=0)
    asked = decisions("bisons:bias=5", relatives)
    eta, beta, first, neglect = 1 / 20, 11 / 35, 0, np.full(2, 2.0)
    for t in range(1, len(asked)):
        rows, played = relatives[first:t], asked[first:t]
        gradients = -rows / np.vecdot(rows, played)[:, None]

        def loss(x, g=gradients):
            return cp.sum(g @ x) + beta / 2 * cp.sum_squares(g @ x + 1) - cp.sum(cp.log(x)) / eta

        expected = argmin(lambda x, p=neglect: loss(x) - 5 * (p - 2) @ x, 2)
        neglect = np.maximum(neglect, 1 / expected)
        if (2 * (1 + 6 * eta) * beta * argmin(loss, 2) * neglect >= 1).any():
            first, neglect, expected = t, np.full(2, 2.0), [0.5, 0.5]
        assert_allclose(asked[t], expected, atol=1e-5)
    assert first


@pytest.mark.parametrize(("lam", "mu"), [(560, 2), (1, 3)])
def test_vb_ftrl_minimises_its_potential(lam, mu):
    along = linalg.null_space(np.ones((1, 3)))
    asked = decisions(f"vb-ftrl:lam={lam},mu={mu}", WILD)
    for t in (1, 2, 10):

        def potential(step, rows=WILD[:t]):
            x = EQUAL + along @ step
            scaled = rows / (rows @ x)[:, None]
            hessian = along.T @ (scaled.T @ scaled + np.diag(lam / x**2)) @ along
            volume = np.linalg.slogdet(hessian)[1] / 2
            return -np.log(rows @ x).sum() - lam * np.log(x).sum() + mu * volume

        fine = {"xatol": 1e-10, "fatol": 1e-13, "initial_simplex": np.eye(3, 2) / 100}
        best = optimize.minimize(potential, [0, 0], method="Nelder-Mead", options=fine)
        assert_allclose(asked[t], EQUAL + along @ best.x, atol=1e-7)


def test_where_relatives_near_zero_eg_fails_and_the_modern_learners_do_not():
    """A leads until eg gives up on B. Then each in turn loses all but a billionth."""
    relatives = np.vstack([np.tile([1, 0.5], (600, 1)), np.tile([[1e-9, 1], [1, 1e-9]], (700, 1))])
    modern = ["up", "soft-bayes", "lb-omd", "ada-barrons", "bisons", "vb-ftrl"]
    regret = pf.backtest(market_of(relatives), ["eg", *modern], clip=math.inf).summary()["regret"]
    assert regret["eg"] > 100 * regret[modern].max()


@pytest.mark.parametrize("name", ["ada-barrons:eta=0.5,gamma=1", "bisons:bias=50", "vb-ftrl:lam=2"])
def test_regret_of_the_second_order_learners_flattens(name):
    """Their theorems give orders, not constants. Equal weights lose 0.19 a period here."""
    relatives = np.tile([[1, 1e-9], [1, 1e-9], [1, 1e-9], [1, 1e-9], [1e-9, 1]], (1600, 1))
    short, long = (
        pf.backtest(market_of(relatives[:periods]), name, clip=math.inf).summary()["regret"].iloc[0]
        for periods in (2000, 8000)
    )
    assert long < 2 * short < 0.19 * 2000
