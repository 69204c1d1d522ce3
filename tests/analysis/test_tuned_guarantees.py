"""Rates tuned for a horizon, and the theorems that are not about the best CRP."""

import math

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

import portfolio as pf
from tests.analysis.test_guarantees import HOSTILE, PERIODS
from tests.depth import examples
from tests.support import frame, market_of, random_relatives, seeds

on_hostile_markets = pytest.mark.parametrize("relatives", HOSTILE.values(), ids=HOSTILE)
MIX = "mix:crp:0=1+crp:1=1"


def only(mapping):
    (value,) = mapping.values()
    return value


@pytest.mark.parametrize(
    ("tuned", "by_hand", "bound"),
    [
        ("ftrl:horizon=50", f"ftrl:eta={1 / (4 * 10)}", 4 * 10),
        ("ftrl:horizon=50,lipschitz=3", f"ftrl:eta={1 / (3 * 10)}", 3 * 10),
        ("eg:horizon=50", f"eg:eta={math.log(4) ** 0.5 / 10}", 20 * math.log(4) ** 0.5),
        (
            "ftrl:horizon=50,regularizer=entropic,lipschitz=4",
            f"eg:eta={math.log(4) ** 0.5 / 20}",
            40 * math.log(4) ** 0.5,
        ),
        (
            f"{MIX},weighting=hedge,horizon=50,loss_range=0.5",
            f"{MIX},weighting=hedge,eta={math.log(2) ** 0.5 / 2.5}",
            5 * math.log(2) ** 0.5,
        ),
    ],
)
def test_a_horizon_sets_the_rate_and_the_bound(tuned, by_hand, bound):
    result = pf.backtest(market_of(random_relatives(0, 50)), {"tuned": tuned, "by hand": by_hand})
    assert_allclose(result.weights["tuned"], result.weights["by hand"], rtol=1e-12)
    assert result.guarantees["tuned"].bound == pytest.approx(bound)


@on_hostile_markets
@pytest.mark.parametrize("horizon", [PERIODS // 10, PERIODS])
def test_tuned_bounds_hold_even_past_the_horizon(relatives, horizon):
    longest = 10 * math.sqrt(relatives.shape[1])
    learners = [
        f"eg:horizon={horizon},lipschitz=10",
        f"ftrl:horizon={horizon},lipschitz={longest}",
        f"{MIX},weighting=hedge,horizon={horizon},loss_range=2.31",
    ]
    guarantees = pf.backtest(market_of(relatives), learners).guarantees
    assert [guarantee.held for guarantee in guarantees.values()] == [True] * 3


def test_a_tuned_rate_follows_the_universe():
    closes = frame(A=[1, 1, 2, 2], B=[1, 1, 1, 1], C=[None, 1, 1, 1])
    weights = only(pf.backtest(closes, "eg:horizon=8").weights).iloc[-1]
    eta = math.sqrt(2 * math.log(3) / 8) / 2
    assert weights["A"] / weights["B"] == pytest.approx(math.exp(eta * 0.75))


def test_without_a_horizon_lipschitz_is_only_a_premise():
    found = pf.backtest(market_of(np.ones((100, 4))), ["eg:lipschitz=3", "ftrl:lipschitz=3"])
    bounds = [guarantee.bound for guarantee in found.guarantees.values()]
    assert bounds == pytest.approx([20 * math.log(4) + 22.5, 10 + 22.5])


def test_a_tuned_bound_names_the_premise_that_failed():
    learners = ["eg:horizon=9,lipschitz=1", "ftrl:horizon=9,lipschitz=1"]
    learners += [f"{MIX},weighting=hedge,horizon=9"]
    assert list(pf.backtest(market_of([[3, 1]]), learners).failed_premises.values()) == [
        "a gradient entry of 1.5 exceeded lipschitz, 1",
        "a gradient of length 1.581 exceeded lipschitz, 1",
        "its experts' losses differed by 1.099, over loss_range, 1",
    ]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("eg:horizon=9,eta=1", "not both"),
        ("mix:horizon=9", "Add weighting=hedge"),
        ("eg:horizon=0", "at least 1"),
    ],
)
def test_parameters_that_would_be_ignored_are_refused(text, advice, backtest):
    assert advice in backtest("--dataset", "sample", "-s", text).error


@on_hostile_markets
@pytest.mark.parametrize("lam", [0.1, 3.0])
def test_the_unprojected_iterates(relatives, lam):
    result = pf.backtest(market_of(relatives), f"ogd-sc:project=false,lam={lam}")
    n, played = relatives.shape[1], only(result.weights).to_numpy()
    w, regret, longest = np.full(n, 1 / n), 0.0, 0.0
    for t, (x, r) in enumerate(zip(played, relatives, strict=True), start=1):
        slope = lam * w - r / (x @ r)
        # On these losses each step adds exactly this to the regret.
        regret, longest = regret + slope @ slope / (2 * lam * t), max(longest, slope @ slope)
        w = w - slope / (lam * t)
    found = only(result.guarantees)
    assert found.regret == pytest.approx(regret)
    assert found.bound == pytest.approx(longest * (1 + math.log(PERIODS)) / (2 * lam))
    assert found.held


@on_hostile_markets
def test_a_mix_is_within_its_bound_of_its_best_expert(relatives):
    result = pf.backtest(market_of(relatives), {"wealth": MIX, "hedge": f"{MIX},weighting=hedge"})
    logs = np.log(relatives[:, :2])
    for name, found in result.guarantees.items():
        behind = logs.sum(axis=0).max() - result.log_wealth[name].iloc[-1]
        assert (found.regret, found.held) == (pytest.approx(behind, abs=1e-8), True)
    widest = np.ptp(logs, axis=1).max()
    bounds = [found.bound for found in result.guarantees.values()]
    assert bounds == pytest.approx([math.log(2), 2 * math.log(2) + widest**2 * PERIODS / 4])


@given(seeds)
@examples(10)
def test_a_mix_whose_experts_leave_money_waiting(seed):
    market = market_of(random_relatives(seed, spread=0.3))
    result = pf.backtest(market, ["mix:crp:0=0.5+crp:1=0.2", "crp:0=0.5", "crp:1=0.2"])
    own, *experts = result.log_wealth.iloc[-1]
    assert only(result.guarantees).regret == pytest.approx(max(experts) - own)


def test_on_margin_they_are_about_the_corners():
    relatives = random_relatives(0, 50, 2)
    learners = ["eg:horizon=50", "ogd-sc:project=false", "mix:eg+eg:eta=5"]
    levered = pf.backtest(market_of(relatives), learners, leverage=2).guarantees
    corners = pf.backtest(market_of(np.c_[relatives, 2 * relatives - 1]), learners).guarantees
    assert len(levered) == 3
    for name, found in levered.items():
        expected = corners[name].bound, corners[name].regret
        assert (found.bound, found.regret) == pytest.approx(expected)


def test_the_output_names_another_comparator(cli):
    frame(**{"0": [1, 2, 4], "1": [1, 1, 1]}).to_csv("two.csv")
    out = cli("backtest", "--prices", "two.csv", "-s", MIX, "--no-report").out
    assert "0.47 <= 0.69" in out  # log(4 / 2.5)
    assert "is against its best expert." in " ".join(out.split())
