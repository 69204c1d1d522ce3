"""Corner portfolios, signed weights, their limits, and the best CRP on margin."""

from contextlib import suppress

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import portfolio as pf
from portfolio.engine.limits import limits_of, margin_of
from portfolio.settings.trading import Trading
from tests.depth import examples
from tests.support import (
    Scripted,
    final,
    frame,
    market_of,
    random_members,
    random_relatives,
    real_closes,
    seeds,
)

RATES = {"margin_rate": 0.9, "borrow_rate": 0.3}
MARGIN, BORROW = 1.9 ** (1 / 252), 1.3 ** (1 / 252) - 1
EXPOSURES = st.sampled_from([(2, False), (1, True), (3, True)])
GROUPS = {"g": pf.Group(["A", "B"], max=0.7), "h": pf.Group(["B", "C"], min=0.2)}


class Tilt(pf.Strategy):
    learns_corners = True

    def update(self, day):
        return day.ratios**9 / (day.ratios**9).sum()


@pytest.mark.parametrize("strategy", ["ogd", "pamr", "mix:eg+pamr", Tilt()])
@examples(10)
@given(seeds, EXPOSURES)
def test_a_learner_plays_the_net_of_its_weights_on_the_corners(strategy, seed, exposure):
    (leverage, short), relatives = exposure, random_relatives(seed, 30, 3, 0.2)
    corners = {1: relatives, leverage: leverage * relatives - (leverage - 1) * MARGIN}
    corners |= {-leverage: 1 + leverage - leverage * (relatives + BORROW)} if short else {}
    larger = market_of(np.maximum(np.hstack(list(corners.values())), 0.1))
    weights = pf.backtest(larger, {"s": strategy}).weights["s"].to_numpy()
    expected = np.array(list(corners)) @ weights.reshape(30, -1, 3)
    rules = {"leverage": leverage, "short": short, **RATES}
    track = pf.backtest(market_of(relatives), {"s": strategy}, **rules)._comparison.tracks["s"]
    assert_allclose(track.decisions[:-1], expected, atol=1e-7)


@pytest.mark.parametrize(("name", "paper"), [("msci", 68.83), ("nyse-o", 5.57e25)])
def test_pamr_on_margin_is_within_a_percent_of_its_paper(classic_sets, name, paper):
    ours = final(pf.dataset(name), "pamr", leverage=2, margin_rate=0.06)
    assert ours == pytest.approx(paper, rel=0.01)


@given(seeds)
def test_baselines_stay_as_they_are_alone_and_in_a_mixture(seed):
    closes, names = real_closes(seed), ["ucrp", "bah", "crp:A=60,B=40", "crp:A=0.3"]
    rules = {"leverage": 2, "short": True, **RATES}
    plain = pf.backtest(closes, names, cost_bps=20).wealth
    assert_allclose(pf.backtest(closes, names, cost_bps=20, **rules).wealth, plain, rtol=1e-12)
    market = market_of(random_relatives(seed))
    assert final(market, "mix:ucrp+bah", **rules) == pytest.approx(final(market, "mix:ucrp+bah"))


def test_signed_weights_keep_their_sign_inside_a_mixture():
    closes, crp = frame(A=[1, 1.2, 1.1], B=[1, 0.9, 1]), "crp:A=1.3,B=-0.5"
    weights = pf.backtest(closes, {"s": f"mix:({crp})+({crp})"}, leverage=2, short=True).weights
    assert_allclose(weights["s"], [[1.3, -0.5]] * 2)


@examples(20)
@given(seeds)
def test_a_column_outside_the_universe_changes_nothing(seed):
    closes, rules = real_closes(seed), {"leverage": 2, "short": True, "cash": 0.1}
    members = random_members(seed, closes)
    wider = closes.assign(Z=closes["A"].to_numpy()[::-1])
    one, other = (pf.backtest(c, "ogd", members=members, **rules).wealth for c in (closes, wider))
    assert_allclose(one, other, rtol=1e-9)


def test_a_loan_and_a_short_are_financed():
    closes = pd.DataFrame({"A": [1, 1.2], "B": [1, 1.1]})
    rules = {"margin_rate": 0.1, "borrow_rate": 0.04, "periods_per_year": 1, "capital": 100}
    result = pf.backtest(closes, {"s": "crp:A=2,B=-0.5"}, leverage=2.5, short=True, **rules)
    assert result.balance["s"].iloc[-1] == pytest.approx(240 - 55 - 50 * 1.1 - 2)
    assert result.paid.loc["s"].tolist() == pytest.approx([0, 0, 0, 5, 2])


def test_wealth_at_or_under_zero_is_ruin():
    result = pf.backtest(frame(A=[1, 0.4, 9], B=[1, 1, 1]), ["crp:A=2"], leverage=2)
    assert (result.wealth.iloc[:, 0].tolist(), result._comparison.ruined) == (
        [1, 0, 0],
        ["crp:A=2"],
    )
    assert result.bcrp.wealth > 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A=1.5,B=0.5", [1.5, 0.5]),
        ("A=130,B=-30", [1.3, -0.3]),
        ("A=150,B=50", [1.5, 0.5]),
        ("A=3,B=1", [0.75, 0.25]),
        ("A=-0.5", [-0.5, 0]),
    ],
)
def test_crp_takes_weights_as_people_write_them(text, expected):
    result = pf.backtest(frame(A=[1, 1], B=[1, 1]), {"s": f"crp:{text}"}, leverage=2, short=True)
    assert_allclose(result.weights["s"].iloc[0], expected)


@pytest.mark.parametrize(
    ("strategy", "rules", "message"),
    [
        ("crp:A=1.3,B=-0.3", {}, "B is negative. Add short"),
        ("crp:A=1.3,B=-0.3", {"short": True}, "need leverage=1.6"),
        ("crp:A=2.5,B=1", {"leverage": 2}, "need leverage=3.5"),
        (Scripted(script=np.array([[2.0, 1]] * 2)), {"leverage": 2}, "sum to 3, over the lev"),
        (Scripted(script=np.array([[1.0, -1]] * 2)), {"leverage": 2}, "negative weight, -1"),
        ("ogd", {"leverage": 2, "cash": 0.05, "margin_rate": 0.01}, "is under cash"),
    ],
)
def test_what_is_not_allowed_is_refused(strategy, rules, message):
    with pytest.raises(pf.PortfolioError, match=message):
        final(frame(A=[1, 1], B=[1, 1]), strategy, **rules)


def test_holdings_that_drift_past_the_leverage_are_trimmed():
    class Holds(pf.Strategy):
        def start(self, n):
            return [2.0]

        def update(self, day):
            return day.held

    result = pf.backtest(frame(A=[1, 1.5, 0.9, 1]), {"s": Holds()}, leverage=2)
    assert_allclose(result.weights["s"]["A"], [2, 1.5, 2])


def test_a_class_that_never_used_the_leverage_is_told_how_to():
    script = Scripted(script=np.array([[0.5, 0.5]] * 2))
    assert "learns_corners" in pf.backtest(frame(A=[1, 2], B=[1, 1]), script, leverage=2).notes[-1]


def test_a_class_on_margin_can_be_checked():
    class Pairs(pf.Strategy):
        def update(self, day):
            return self.allowed.project(20 * (1 - day.ratios) * day.universe)

    assert "stepwise equals whole" in pf.check_strategy(Pairs, leverage=2, short=True)


def allowed(weights, leverage, short, cap, groups):
    sizes, at = cp.abs(weights), "ABCDE".index
    rules = [cp.sum(sizes) <= leverage, sizes <= (cap or leverage), *[weights >= 0] * (not short)]
    for group in (groups or {}).values():
        members = list(map(at, group.assets))
        rules += [cp.sum(sizes[members]) <= min(group.max, leverage)]
        rules += [cp.sum(weights[members]) >= group.min] * (group.min > 0)
    return rules


@given(seeds, EXPOSURES, st.sampled_from([None, 0.4]), st.sampled_from([None, GROUPS]))
def test_a_target_moves_to_the_nearest_allowed_one(seed, exposure, cap, groups):
    trading = Trading(leverage=exposure[0], short=exposure[1], max_weight=cap, groups=groups)
    region = margin_of(trading, 5, 5, limits_of(trading, tuple("ABCDE"), 5)).region()
    for vector in np.random.default_rng(seed).normal(0, 0.7, (2, 5)):
        weights = cp.Variable(5)
        distance = cp.Minimize(cp.sum_squares(weights - vector))
        least = cp.Problem(distance, allowed(weights, *exposure, cap, groups)).solve(cp.CLARABEL)
        assert ((region.project(vector) - vector) ** 2).sum() == pytest.approx(least, abs=1e-6)
        assert_allclose(region.project(vector), weights.value, atol=1e-3)


@examples(20)
@given(seeds)
def test_limits_hold_for_a_learner_on_margin(seed):
    closes = frame(
        **dict(zip("ABCDE", np.cumprod(random_relatives(seed, 30, 5), 0).T, strict=True))
    )
    rules = {"leverage": 2, "short": True, "max_weight": 0.5, "groups": GROUPS, "cost_bps": 30}
    weights = pf.backtest(closes, "pamr", **rules).weights["pamr"]
    assert weights.min().min() < -0.1
    assert weights.abs().max().max() <= 0.5 + 1e-9
    assert weights[["A", "B"]].abs().sum(axis=1).max() <= 0.7 + 1e-9
    assert weights[["B", "C"]].sum(axis=1).min() >= 0.2 - 1e-9


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@given(seeds, EXPOSURES, st.booleans(), st.booleans(), st.sampled_from([0.0, 0.1, 0.9]))
@example(2722, (2, False), True, True, 0.9)
@example(843, (1, True), False, False, 0.1)
def test_the_best_crp_on_margin_agrees_with_a_convex_solver(
    seed, exposure, is_ragged, has_limits, rate
):
    rng = np.random.default_rng(seed)
    relatives = 1 + 0.02 * rng.standard_normal((80, 5))
    relatives += rng.normal(2e-4, 3e-4, 5) + 1 - relatives.mean(axis=0)
    closes = pd.DataFrame(np.r_[np.ones((1, 5)), relatives.cumprod(axis=0)], columns=list("ABCDE"))
    inside = np.arange(80)[:, None] >= rng.integers(0, 40, 5) * [0, 0, 0, is_ragged, is_ragged]
    closes = closes.where(np.r_[inside, inside[-1:]])
    cap, groups = (0.8, GROUPS) if has_limits else (None, None)
    rules = {"leverage": exposure[0], "short": exposure[1], "max_weight": cap, "groups": groups}
    best = pf.backtest(closes, "ucrp", margin_rate=rate, borrow_rate=0.02, **rules).bcrp

    gains = (relatives - 1) * inside
    if not (has_limits or inside.all()):
        gains, inside = np.c_[gains, gains.sum(1) / inside.sum(1)], np.c_[inside, np.ones(80)]
    weights = cp.Variable(gains.shape[1])
    loan = ((1 + rate) ** (1 / 252) - 1) * cp.pos(inside @ weights - 1)
    fee = (1.02 ** (1 / 252) - 1) * (inside @ cp.neg(weights))
    growth = cp.sum(cp.log(1 + gains @ weights - loan - fee))
    problem = cp.Problem(cp.Maximize(growth), allowed(weights, *exposure, cap, groups))
    with suppress(cp.SolverError):
        optimum = problem.solve(solver=cp.CLARABEL)
    if problem.status != cp.OPTIMAL:
        optimum = problem.solve(solver=cp.SCS, eps=1e-9, max_iters=200_000)
    assert best.gap < 1e-8
    assert best.log_wealth == pytest.approx(optimum, abs=1e-6)
    weights.value = np.r_[best.weights, 0][: weights.size]
    assert best.log_wealth == pytest.approx(growth.value, abs=1e-9)


@given(seeds)
def test_no_crp_beats_the_best_and_its_own_weights_reach_it(seed):
    market, rules = (
        market_of(random_relatives(seed, 60, 3)),
        {"leverage": 3, "short": True, **RATES},
    )
    result = pf.backtest(market, "ucrp", **rules)
    best, nudges = result.bcrp.weights, np.random.default_rng(seed).normal(0, 0.01, (4, 3))
    others = [weights * min(1, 3 / weights.abs().sum()) for weights in (best + n for n in nudges)]
    crps = [pf.strategies.CRP(weights=weights) for weights in [best, *others]]
    own, *rest = pf.backtest(market, crps, **rules).log_wealth.iloc[-1]
    assert own == pytest.approx(result.bcrp.log_wealth, abs=1e-9)
    assert max(rest) <= own + 1e-9


def test_a_guarantee_and_the_regret_curve_are_on_margin_too():
    relatives = random_relatives(1, 200, 3, 0.02)
    result = pf.backtest(market_of(relatives), "ogd", leverage=2)
    plain = pf.backtest(market_of(np.c_[relatives, 2 * relatives - 1]), "ogd")
    ours, expected = result.guarantees["ogd"], plain.guarantees["ogd"]
    assert (ours.bound, ours.regret) == pytest.approx((expected.bound, expected.regret))
    half = pf.backtest(market_of(relatives[:100]), "ogd", leverage=2)
    assert result.regret_curve.loc[100, "ogd"] == pytest.approx(
        half._comparison.figures["ogd"]["regret"]
    )


@pytest.mark.parametrize(
    ("rates", "is_free"), [({}, True), ({"margin_rate": 0.0}, False), ({"cash": 0.02}, False)]
)
def test_a_loan_at_no_stated_rate_is_pointed_out(rates, is_free):
    result = pf.backtest(frame(A=[1, 2, 3], B=[1, 1, 1]), "eg", leverage=2, **rates)
    assert any("is free" in note for note in result.notes) == is_free
