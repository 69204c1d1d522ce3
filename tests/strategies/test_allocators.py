"""The rules that allocate from a rolling covariance."""

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

import portfolio as pf
from tests.strategies.restated import argmin, decisions
from tests.support import ROOT, market_of, ragged_closes, random_relatives

# The weights that skfolio 1.12.2 fits to the last 252 returns of the sample's first seven stocks,
# with its solver's tolerances at 1e-12: RiskBudgeting, MaximumDiversification, MeanRisk's utility
# (with costs of 0.005 / 21, from equal weights as the last period left them), and
# HierarchicalRiskParity with optimal_ordering=False.
SKFOLIO = {
    "risk-parity": [0.133094, 0.078458, 0.155027, 0.115751, 0.20354, 0.144282, 0.169848],
    "max-diversification": [0.035581, 0.044099, 0.117697, 0.115029, 0.349971, 0.106486, 0.231137],
    "mean-variance:risk_aversion=5": [0.0, 0.0, 0.0, 0.0, 0.861559, 0.0, 0.138441],
    "mean-variance:risk_aversion=5,assumed_bps=50": [
        0.0,
        0.0,
        0.0,
        0.03034,
        0.808321,
        0.018305,
        0.143035,
    ],
    "hrp:linkage=single": [0.124084, 0.042091, 0.173148, 0.077261, 0.271371, 0.150058, 0.161987],
    "hrp:linkage=complete": [0.115378, 0.039137, 0.140589, 0.094595, 0.290132, 0.121841, 0.198328],
    "hrp:linkage=average": [0.115378, 0.039137, 0.140589, 0.094595, 0.290132, 0.121841, 0.198328],
    "hrp:linkage=ward": [0.115378, 0.039137, 0.140589, 0.094595, 0.290132, 0.121841, 0.198328],
}
BY_RISK = ["inverse-vol", "min-variance", "risk-parity", "max-diversification", "hrp"]
NEW = ["risk-parity", "max-diversification", "hrp", "hrp:linkage=ward", "mean-variance"]


def related(seed, periods=40, n=9):
    """Relatives with unequal volatilities, and correlations of both signs."""
    random = np.random.default_rng(seed)
    common = random.normal(size=(periods, 3)) @ random.normal(size=(3, n))
    return np.exp((common + random.normal(size=(periods, n))) * random.uniform(0.01, 0.05, n))


def wild(seed, periods=100):
    """A window; and calm or flat assets that now and then move up to ten millionfold."""
    random = np.random.default_rng(seed)
    n, window = random.integers(2, 8), random.integers(2, 12)
    calm = np.exp(random.normal(0, 0.02, (periods, n)))
    calm[:, random.random(n) < 0.15] = 1
    leaps = random.random((periods, n)) < random.choice([0.02, 0.1])
    return int(window), np.where(leaps, 10 ** random.uniform(-7, 7, (periods, n)), calm)


def moments(relatives, window):
    """Each full window's mean, and its covariance with the padding that makes that definite."""
    returns = np.lib.stride_tricks.sliding_window_view(relatives - 1, window, axis=0)
    centred = returns - returns.mean(axis=2, keepdims=True)
    padding = 1e-9 * (returns**2).sum(axis=2) / (window - 1) + 1e-15
    spread = centred @ centred.mT / (window - 1) + padding[:, None] * np.eye(relatives.shape[1])
    return returns.mean(axis=2), spread


def held_at(asked, relatives):
    """What each close but the first finds."""
    grown = asked[:-1] * relatives
    return grown / grown.sum(axis=1, keepdims=True)


def missed(weights, spread, reward, rate, held):
    """The most that moving weight between two assets would gain, over the objective's size."""
    slope, own = np.einsum("tij,tj->ti", spread, weights) - reward, np.einsum("tii->ti", spread)
    excess = np.where(np.isclose(weights, held, rtol=1e-12, atol=0), 0, weights - held)
    up, down = slope + np.where(excess >= 0, rate, -rate), slope + np.where(excess > 0, rate, -rate)
    gap = np.maximum(down[:, None] - up[..., None], 0)
    curvature = np.maximum(own[:, None] + own[..., None] - 2 * spread, 1e-300)
    to_sell = np.where(rate * excess > 0, excess, weights)[:, None]
    to_buy = np.where(rate * excess < 0, -excess, 1)[..., None]
    step = np.minimum(gap / curvature, np.minimum(to_sell, to_buy))
    size = np.vecdot(np.sqrt(own), weights) ** 2 + np.vecdot(np.abs(reward), weights) + rate
    return (step * gap - step**2 * curvature / 2).max(axis=(1, 2)) / size


@pytest.mark.parametrize("strategy", SKFOLIO)
def test_skfolios_weights(strategy):
    closes = pd.read_csv(ROOT / "portfolio/market/sample/closes.csv.gz", index_col=0)
    relatives = closes.iloc[-253:, :7].pct_change().dropna().to_numpy() + 1
    assert_allclose(decisions(strategy, relatives)[-1], SKFOLIO[strategy], atol=5e-6)


@pytest.mark.parametrize("seed", range(5))
def test_risk_contributions_are_equal(seed):
    relatives = related(seed)
    asked = decisions("risk-parity:window=20", relatives)
    for t in range(20, 41):
        risks = asked[t] * (np.cov(relatives[t - 20 : t].T) @ asked[t])
        assert_allclose(risks / risks.sum(), 1 / 9, rtol=1e-6)


def test_no_portfolio_is_more_diversified():
    relatives = related(0, periods=30)
    asked = decisions("max-diversification:window=20", relatives)
    for t in range(20, 31):
        spread, y = 1e3 * np.cov(relatives[t - 20 : t].T), cp.Variable(9, nonneg=True)
        most = cp.Maximize(np.sqrt(spread.diagonal()) @ y)
        ratio = cp.Problem(most, [cp.quad_form(y, spread) <= 1]).solve("CLARABEL")
        ours = np.sqrt(spread.diagonal()) @ asked[t] / np.sqrt(asked[t] @ spread @ asked[t])
        assert ours == pytest.approx(ratio, rel=1e-6)


def halved(spread, order):
    if len(order) == 1:
        return np.eye(len(spread))[order[0]]
    halves = order[: len(order) // 2], order[len(order) // 2 :]
    blocks = [spread[np.ix_(half, half)] for half in halves]
    calm = [np.trace(1 / b) ** 2 / (b / np.outer(b.diagonal(), b.diagonal())).sum() for b in blocks]
    return np.average([halved(spread, half) for half in halves], axis=0, weights=calm)


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "ward"])
@pytest.mark.parametrize("n", [2, 3, 10, 37])
def test_hrp_on_scipys_tree(linkage, n):
    relatives = related(n, n=n)
    asked = decisions(f"hrp:window=20,linkage={linkage}", relatives)
    for t in range(20, 41):
        rows = relatives[t - 20 : t].T
        distances = squareform(np.sqrt((1 - np.corrcoef(rows)) / 2), checks=False)
        order = hierarchy.leaves_list(hierarchy.linkage(distances, linkage))
        assert_allclose(asked[t], halved(np.cov(rows), order), rtol=1e-6)


@pytest.mark.parametrize("bps", [5, 100])
def test_mean_variance_pays_for_leaving_its_holdings(bps):
    relatives = related(bps, n=6)
    asked = decisions("mean-variance:window=15,risk_aversion=8,holding=2", relatives, cost_bps=bps)
    held = held_at(asked, relatives)
    for t in range(15, 41):

        def loss(x, rows=relatives[t - 15 : t] - 1, before=held[t - 1]):
            cost = bps / 1e4 / 2 * cp.norm1(x - before)
            return 8 * cp.quad_form(x, np.cov(rows.T)) - rows.mean(axis=0) @ x + cost

        assert_allclose(asked[t], argmin(loss, 6), atol=1e-5)


def test_mean_variance_makes_no_trade_that_does_not_pay():
    market, rule = market_of(random_relatives(0)), "mean-variance:window=5,holding=1"
    (track,) = pf.backtest(market, rule, cost_bps=2000)._comparison.tracks.values()
    assert not track.turnover[5:].any()


def test_without_costs_mean_variance_is_kelly():
    free = decisions("mean-variance:window=15,risk_aversion=4", related(0))
    assert_allclose(free, decisions("kelly:window=15,fraction=0.125", related(0)), atol=1e-9)


@pytest.mark.parametrize(
    ("strategy", "appetite", "rate"),
    [
        ("min-variance:", 0, 0),
        ("kelly:", 0.5, 0),
        ("mean-variance:holding=1,assumed_bps=20,", 0.5, 1e-3),
    ],
)
def test_the_optimum_is_found_beside_millionfold_moves(strategy, appetite, rate):
    for seed in range(200):
        window, relatives = wild(seed)
        asked = decisions(f"{strategy}window={window}", relatives)
        (mean, spread), held = moments(relatives, window), held_at(asked, relatives)[window - 1 :]
        assert missed(asked[window:], spread, appetite * mean, rate, held).max() < 1e-9, seed


def test_a_leap_that_fades_by_stages_leaves_no_rounding_behind():
    relatives = random_relatives(0, periods=30, n=3, spread=0.02)
    relatives[10:15, 0] = 3e7, 5e5, 8e3, 130, 3
    calm = 1 / relatives[15:25].std(axis=0)
    assert_allclose(decisions("inverse-vol:window=10", relatives)[25], calm / calm.sum(), rtol=1e-6)


def test_risk_is_shared_equally_beside_millionfold_moves():
    for seed in range(50):
        window, relatives = wild(seed)
        asked = decisions(f"risk-parity:window={window}", relatives)[window:]
        risks = asked * np.einsum("tij,tj->ti", moments(relatives, window)[1], asked)
        # Where assets hedge each other exactly, only the padding is left, to a few digits.
        assert_allclose(risks / risks.mean(axis=1, keepdims=True), 1, rtol=1e-2)


@pytest.mark.parametrize("strategy", NEW)
def test_degenerate_markets(strategy):
    rule = strategy + ("," if ":" in strategy else ":") + "window=3"
    moves = random_relatives(0, periods=12, n=1)
    assert (decisions(rule, moves) == 1).all()
    assert_allclose(decisions(rule, np.ones((12, 8))), 1 / 8)
    assert_allclose(decisions(rule, np.c_[moves, moves]), 1 / 2, atol=1e-6)
    for relatives in (wild(1)[1], np.c_[moves, 2 - moves, moves], random_relatives(0, 12, 40)):
        asked = decisions(rule, relatives, cost_bps=10)
        assert asked.min() >= 0
        assert_allclose(asked.sum(axis=1), 1)


@pytest.mark.parametrize("strategy", BY_RISK)
@pytest.mark.parametrize("rules", [{"cash": 0}, {"cash": 0.05, "short": True}])
def test_cash_gets_nothing_once_the_window_is_full(strategy, rules):
    rule, relatives = f"{strategy}:window=10", related(0)
    expected = np.pad(decisions(rule, relatives)[10:], ((0, 0), (0, 1)))
    assert_allclose(decisions(rule, relatives, **rules)[10:], expected, atol=1e-12)


@pytest.mark.parametrize("strategy", ["inverse-vol", "min-variance"])
def test_cash_gets_nothing_as_the_universe_changes(strategy):
    for seed in range(5):
        result = pf.backtest(ragged_closes(seed), {"rule": f"{strategy}:window=3"}, cash=0.05)
        assert not result._comparison.tracks["rule"].decisions[3:, -1].any()


@pytest.mark.parametrize("strategy", ["kelly:window=4", "mean-variance:window=4"])
def test_rules_that_forecast_returns_weigh_cash_and_borrow(strategy):
    wild = np.c_[[1.5, 0.7, 1.5, 0.7]]  # The mean is 0.1, the variance 0.64 / 3.
    assert decisions(strategy, wild, cash=0)[4, 0] == pytest.approx(0.5 * 0.3 / 0.64)
    assert decisions(strategy, 1 + (wild - 1) / 100, leverage=2)[4, 0] == pytest.approx(2)


@pytest.mark.parametrize("strategy", BY_RISK)
def test_margin_changes_nothing(strategy):
    rule, relatives = f"{strategy}:window=10", related(0)
    assert_allclose(decisions(rule, relatives, leverage=2, short=True), decisions(rule, relatives))
