"""The best sequence of CRPs and the worst interval, against enumeration and other solvers."""

import math
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import portfolio as pf
from portfolio.analysis import intervals
from tests.depth import examples
from tests.support import frame, market_of, random_members, random_relatives, seeds

# A triples, then B doubles twice while A halves, and then both are flat.
TURN = frame(A=[1, 3, 1.5, 0.75, 0.75], B=[1, 1, 2, 4, 4])


def best_by_cvxpy(rows, constrain=lambda b: []):
    b = cp.Variable(rows.shape[1], nonneg=True)
    problem = cp.Problem(cp.Maximize(cp.log(rows @ b).sum()), [b.sum() == 1, *constrain(b)])
    return problem.solve("CLARABEL")


def best_of_two(relatives):
    """For every interval at once, by bisection on the first asset's weight."""
    periods = len(relatives)
    first, last = np.triu_indices(periods + 1, 1)
    inside = (first[:, None] <= np.arange(periods)) & (np.arange(periods) < last[:, None])
    low, high, lead = np.zeros(len(first)), np.ones(len(first)), relatives[:, 0] - relatives[:, 1]
    for _ in range(45):
        middle = (low + high) / 2
        growth = relatives[:, 1] + middle[:, None] * lead
        rises = (inside * lead / growth).sum(axis=1) > 0
        low, high = np.where(rises, middle, low), np.where(rises, high, middle)
    table = np.full((periods + 1, periods + 1), -np.inf)
    table[first, last] = (inside * np.log(growth)).sum(axis=1)
    return table


def check_by_enumeration(result, value):
    periods, best, value = result.market.periods, result.best_switching, cache(value)
    cuts = (c for k in range(best.switches + 1) for c in combinations(range(1, periods), k))
    richest = max(sum(value(*ends) for ends in pairwise([0, *cut, periods])) for cut in cuts)
    assert best.log_wealth == pytest.approx(richest, abs=1e-6)
    assert best.gap < 1e-8
    path = result.log_wealth["ucrp"].to_numpy()
    worst = max(value(i, j) - path[j] + path[i] for i, j in combinations(range(periods + 1), 2))
    assert result._comparison.figures["ucrp"]["interval_regret"] == pytest.approx(worst, abs=1e-6)
    assert result._comparison.figures["ucrp"]["switching_regret"] == pytest.approx(
        richest - path[-1], abs=1e-6
    )
    traded = best.traded(result.market, result._comparison.trading)
    assert traded.log_wealth[-1] == pytest.approx(richest, abs=1e-6)


def test_by_hand():
    result = pf.backtest(TURN, "ucrp", switches=3)
    best = result.best_switching
    assert (best.wealth, list(best.dates)) == (pytest.approx(12), [TURN.index[1]])
    assert_allclose(best.weights, [[1, 0], [0, 1]])
    assert best.grid.equals(result.market.index)
    worst = result.worst_intervals["ucrp"]
    assert (worst.regret, worst.start) == (pytest.approx(math.log(4 / 1.25**2)), TURN.index[1])


@given(seeds, st.sampled_from([{}, {"max_weight": 0.4}, {"cash": 0.1}]))
@examples(10)
def test_no_switch_is_the_best_crp_and_more_never_earn_less(seed, rules):
    market = market_of(random_relatives(seed))
    results = [pf.backtest(market, "ucrp", switches=k, **rules) for k in (0, 1, 5, 1000)]
    assert results[0].best_switching.log_wealth == pytest.approx(results[0].bcrp.log_wealth)
    assert np.diff([result.best_switching.log_wealth for result in results]).min() > 0
    if not rules:
        each_periods_best = np.log(market.relatives.max(axis=1)).sum()
        assert results[-1].best_switching.log_wealth == pytest.approx(each_periods_best)


@given(seeds, st.sampled_from([0.01, 0.2, 2.0]), st.sampled_from([1, 2, 7, 30]))
@examples(12)
def test_bounds_prune_nothing_that_matters(seed, spread, switches):
    relatives = random_relatives(seed, 130, 2, spread)
    result = pf.backtest(market_of(relatives), "ucrp", switches=switches)
    table = best_of_two(relatives)
    totals = table[0]
    for _ in range(switches):
        totals = np.maximum(totals, (totals[:, None] + table).max(axis=0))
    assert result.best_switching.log_wealth == pytest.approx(totals[-1], abs=1e-9)
    path = np.r_[0, np.log(relatives.mean(axis=1)).cumsum()]
    worst = (table - path + path[:, None]).max()
    assert result.worst_intervals["ucrp"].regret == pytest.approx(worst, abs=1e-9)


LIMITS = {
    "none": ({}, lambda b: []),
    "cap": ({"max_weight": 0.3}, lambda b: [b <= 0.3]),
    "groups": (
        {"groups": {"g": pf.Group(["0", "1"], max=0.5, min=0.3)}, "max_weight": 0.6},
        lambda b: [b[:2].sum() <= 0.5, b[:2].sum() >= 0.3, b <= 0.6],
    ),
}


@pytest.mark.parametrize(("rules", "constrain"), LIMITS.values(), ids=LIMITS)
@pytest.mark.parametrize("seed", [0, 1])
def test_within_limits(rules, constrain, seed):
    relatives = random_relatives(seed, 9, 5, 0.3)
    result = pf.backtest(market_of(relatives), "ucrp", switches=2, **rules)
    check_by_enumeration(result, lambda i, j: best_by_cvxpy(relatives[i:j], constrain))


@pytest.mark.parametrize("seed", range(3))
def test_an_asset_is_a_candidate_only_where_it_is_ever_in_the_universe(seed):
    closes = pd.DataFrame(random_relatives(seed, 10, 5, 0.2).cumprod(axis=0))
    closes = closes.mul(0.8 ** np.arange(10), axis=0)  # So that it would pay to wait.
    members = random_members(seed, closes)
    members.iloc[:5, 4], members.iloc[5:, 4], members.iloc[3:, 3] = False, True, False
    own = (closes.shift(-1) / closes).where(members)

    def value(i, j):
        rows = own[i:j].dropna(axis=1, how="all")
        return best_by_cvxpy(rows.fillna(1).assign(equal=rows.mean(axis=1)).to_numpy())

    closes = frame(**{str(name): column for name, column in closes.items()})
    members = members.set_axis(closes.index).set_axis(closes.columns, axis=1)
    check_by_enumeration(pf.backtest(closes, "ucrp", switches=2, members=members), value)


@pytest.mark.parametrize("cap", [None, 0.8])
def test_on_margin(cap):
    relatives = random_relatives(2, 9, 3, 0.15)
    rules = {"leverage": 2, "short": True, "margin_rate": 0.06, "borrow_rate": 0.02, "cash": 0.01}

    def value(i, j):
        b = cp.Variable(3)
        cash = 1 - b.sum()
        growth = relatives[i:j] @ b + cp.minimum(1.01 * cash, 1.06 * cash) - 0.02 * cp.neg(b).sum()
        allowed = [cp.norm1(b) <= 2, cp.abs(b) <= (cap or 2)]
        return cp.Problem(cp.Maximize(cp.log(growth).sum()), allowed).solve("CLARABEL")

    market = market_of(relatives)
    result = pf.backtest(market, "ucrp", switches=2, periods_per_year=1, max_weight=cap, **rules)
    check_by_enumeration(result, value)


def test_a_horse_race():
    winners = np.random.default_rng(0).integers(3, size=12)

    def value(i, j):
        wins = np.bincount(winners[i:j])
        return sum(count * math.log(3 * count / (j - i)) for count in wins if count)

    check_by_enumeration(pf.backtest(market_of(3 * np.eye(3)[winners]), "ucrp", switches=3), value)


def test_ruin():
    result = pf.backtest(market_of([[2, 1], [0, 1], [1, 2]]), "crp:0=1", switches=1)
    assert result.best_switching.wealth == pytest.approx(4)
    assert result.worst_intervals["crp:0=1"].regret == math.inf
    result = pf.backtest(market_of([[2, 1], [0, 0], [1, 2]]), "ucrp", switches=1)
    assert result.to_dict()["best_switching"]["wealth"] == 0
    assert result.worst_intervals["ucrp"] == (pytest.approx(math.log(2 / 1.5)), 0, 1)


def test_a_long_run_states_its_grid(monkeypatch):
    monkeypatch.setattr(intervals, "MOST_STEPS", 4)
    relatives = random_relatives(0, 120, 3)
    result = pf.backtest(market_of(relatives), "ucrp", switches=1)
    assert list(result.best_switching.grid) == [0, 30, 60, 90, 120]
    splits = [best_by_cvxpy(relatives[:t]) + best_by_cvxpy(relatives[t:]) for t in (30, 60, 90)]
    assert result.best_switching.log_wealth == pytest.approx(max(splits), abs=1e-6)
    assert "5 evenly spread closes, about 30 periods" in result.report("page.html").read_text()


def test_the_grid_is_coarser_where_bounds_prune_little_but_never_in_a_short_run(monkeypatch):
    monkeypatch.setattr(intervals, "_TRIAL_SECONDS", 0.0)
    monkeypatch.setattr(intervals, "_TRIAL_SOLUTIONS", 0.1)
    for periods, steps in (100, 100), (200, 20):
        result = pf.backtest(market_of(random_relatives(0, periods)), "ucrp", switches=1)
        assert len(result.best_switching.grid) == steps + 1


def test_nothing_is_searched_or_shown_unless_asked_for():
    result = pf.backtest(TURN, "ucrp")
    assert "switching" not in str(result.to_dict()) + result.report("page.html").read_text()
    assert "intervals" not in vars(result._comparison)
    assert result.worst_intervals["ucrp"].regret == pytest.approx(math.log(4 / 1.25**2))


def test_every_output(cli, backtest):
    TURN.rename(columns={"B": "<b>"}).to_csv("turn.csv")
    options = "--prices", "turn.csv", "-s", "ucrp", "--switches", 1
    found = backtest(*options).json
    best = found["best_switching"]
    assert (best["wealth"], best["dates"]) == (pytest.approx(12), ["2024-01-16"])
    assert [crp["weights"] for crp in best["crps"]] == [{"A": 1, "<b>": 0}, {"A": 0, "<b>": 1}]
    assert (best["every_close"], len(best["grid"])) == (True, 5)
    assert found["strategies"][0]["worst_interval"]["start"] == "2024-01-16"

    text = cli("backtest", *options, "--report", "page.html", "--export", "out").out
    assert "best switching" in text
    assert "changes at 2024-01-16" in " ".join(text.split())
    assert "&lt;b&gt; 100.0%" in Path("page.html").read_text()
    assert pd.read_csv("out/wealth.csv")["best switching"].iloc[-1] == pytest.approx(12)
    assert pd.read_csv("out/switching.csv")["wealth"].tolist() == pytest.approx([3, 4])
    assert "at least 0" in backtest(*options[:-1], -1).error
