from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import portfolio as pf
from portfolio.analysis import candidates
from portfolio.engine.limits import limits_of, read_groups
from portfolio.engine.pending import TRADED
from portfolio.settings.trading import Trading
from portfolio.solvers.cvxpy_norm import CvxpyNorm
from portfolio.solvers.norm import LimitedNorm
from portfolio.solvers.polytope import Polytope
from portfolio.solvers.regions import limited
from tests.depth import examples
from tests.support import (
    ROOT,
    final,
    frame,
    market_of,
    projected,
    random_members,
    random_relatives,
    real_closes,
    seeds,
)

GROUPS = {"low": pf.Group(["0", "1"], max=0.3), "high": pf.Group(["1", "2"], min=0.45)}


def region_of(names, cap, groups):
    limits = limits_of(Trading(max_weight=cap, groups=groups), names, len(names))
    assume(limits is not None)
    return limited(limits, np.arange(len(names)))


def random_region(rng, n):
    """Round bounds and overlapping groups, so that corners are often degenerate."""
    names = tuple(map(str, range(n)))
    groups = {}
    for name in range(rng.integers(5)):
        low, high = np.sort(rng.choice([0, 0, 0.25, 0.5, 0.5, 1], 2))
        groups[str(name)] = pf.Group(rng.choice(names, rng.integers(1, n + 1)), high, low)
    try:
        return region_of(names, rng.choice([1 / n, 0.25, 0.5, 0.37, 1]), groups)
    except pf.InputError:
        assume(False)


def solve(objective, limits):
    x = cp.Variable(limits.members.shape[1])
    totals = cp.hstack([x, limits.members @ x]) if len(limits.members) else x
    problem = cp.Problem(objective(x), [x.sum() == 1, totals >= limits.low, totals <= limits.high])
    return problem.solve("CLARABEL")


def assert_within(limits, weights):
    totals = np.r_[weights, limits.members @ weights]
    assert (totals >= limits.low - 1e-9).all()
    assert (totals <= limits.high + 1e-9).all()
    assert weights.sum() == pytest.approx(1, abs=1e-9)


@examples(150)
@given(seeds, st.integers(2, 12), st.sampled_from([1.0, 1e-5]))
def test_projections_are_feasible_and_as_near_as_cvxpys(seed, n, scale):
    rng = np.random.default_rng(seed)
    region = random_region(rng, n)
    norm = LimitedNorm(region, scale)
    for _ in range(6):
        norm.add(1 + rng.normal(0, 0.3, n))
        norm.settle()
        target = rng.normal(0, 1, n)
        if rng.random() < 0.5:
            root, found = np.eye(n), region.project(target)
            norm.point, norm.size = found, 0
        else:
            root, found = (
                np.linalg.cholesky(norm.matrix).T,
                projected(norm, norm.matrix @ target),
            )
        assert_within(region.limits, found)
    best = solve(lambda x: cp.Minimize(cp.sum_squares(root @ (x - target))), region.limits)
    assert np.sum((root @ (found - target)) ** 2) == pytest.approx(best, rel=1e-6, abs=1e-6)


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@examples(100)
@given(seeds, st.integers(2, 10), st.integers(1, 60), st.sampled_from([0.01, 1.0]))
def test_the_limited_bcrp_is_certified_and_agrees_with_cvxpy(seed, n, periods, spread):
    region = random_region(np.random.default_rng(seed), n)
    relatives = random_relatives(seed, periods, n, spread)
    weights, gap = candidates.solve(relatives, limits=region)
    assert_within(region.limits, weights)
    best = solve(lambda x: cp.Maximize(cp.log(relatives @ x).sum()), region.limits)
    assert (np.log(relatives @ weights).sum(), gap < 1e-8) == (pytest.approx(best, abs=1e-5), True)


def test_every_line_obeys_the_limits():
    market = market_of(random_relatives(1, 200, 5, 0.1))
    names = ["bah", "ucrp", "ogd", "ons", "ons2006", "ons2006:solver=cvxpy", "eg:eta=1"]
    result = pf.backtest(market, names, max_weight=0.35, groups=GROUPS)
    limits = result._comparison.experiment.limits
    for weights in [result.bcrp.weights.to_numpy(), *np.vstack(list(result.weights.values()))]:
        assert_within(limits, weights)
    assert_allclose(result.weights["ons2006"], result.weights["ons2006:solver=cvxpy"], atol=1e-5)
    assert result.regret_curve["ucrp"].iloc[-1] == pytest.approx(
        result._comparison.figures["ucrp"]["regret"]
    )
    assert result.guarantees == {}


@pytest.mark.parametrize(
    "strategy", ["ucrp", "bah", "ogd:eta=2", "ons2006", "pamr", "band:pamr", "crp:B=5,C=4,E=1"]
)
@given(seeds, st.sampled_from([1, "weekly"]), st.integers(0, 2), st.sampled_from([0, 300]))
def test_no_trade_breaks_a_cap_or_buys_outside_the_universe(strategy, seed, rebalance, lag, cost):
    closes, rng = real_closes(seed), np.random.default_rng(seed)
    groups = {
        "capped": pf.Group(["B", "C"], max=0.45),
        "overlapping": pf.Group(["C", "D"], max=0.5, min=0.2),
        "banned": pf.Group(["E"], max=rng.choice([0, 1])),
    }
    members, cap = random_members(seed, closes), rng.choice([0.3, 0.6])
    rules = {"rebalance": rebalance, "lag": lag, "cost_bps": cost, "members": members}
    result = pf.backtest(closes, {"s": strategy}, max_weight=cap, groups=groups, **rules)
    after, bought = result.weights["s"], result._comparison.tracks["s"].trades()
    assert (bought[~(members & (closes > 0)).to_numpy()[:-1]] <= 0).all()
    assert not after[~members[:-1]].any(axis=None)
    assert (after.sum(axis=1) < 1 + 1e-12).all()
    # A rebalance leaves nothing over its cap, unless closed positions alone put it there.
    rebalanced = (result._comparison.tracks["s"].outcomes[:-1] == TRADED)[:, None]
    free = after.where(closes[:-1].notna() & rebalanced, 0)
    for group in [*groups.values(), *(pf.Group([name], max=cap) for name in closes)]:
        has_choice = free[group.assets].sum(axis=1) > 0
        assert (after[group.assets].sum(axis=1)[has_choice] <= group.max + 1e-10).all()
    assert not (bought > 0)[~rebalanced[:, 0]].any()


def test_what_limits_leave_no_room_for_waits():
    closes = frame(A=[1, 2, 2], B=[1, 1, 1], C=[np.nan, 1, 2], D=[np.nan, 1, 1])
    for strategy in ("ucrp", "bah", "ogd", "ons", "ons2006:solver=cvxpy"):
        (weights,) = pf.backtest(closes, strategy, max_weight=0.25).weights.values()
        assert_allclose(weights, [[0.25, 0.25, 0, 0], [0.25] * 4], atol=1e-7)


def test_a_minimum_that_cannot_be_met_goes_unmet():
    closes = frame(A=[1, 2, 2], B=[np.nan, 1, 1], C=[1, 1, 1], D=[1, 1, 1])
    groups = {"floor": pf.Group(["B", "C"], min=0.7)}
    (weights,) = pf.backtest(closes, "ucrp", max_weight=0.4, groups=groups).weights.values()
    assert_allclose(weights, [[0.3, 0, 0.4, 0.3], [0.15, 0.35, 0.35, 0.15]], atol=1e-12)


def test_weights_that_were_spelled_out_buy_nothing_else_while_one_waits():
    closes = frame(A=[1, 2], B=[np.nan, 1], C=[1, 9])
    assert final(closes, "crp:A=60,B=40", max_weight=0.5) == pytest.approx(1.5)


@given(seeds, st.integers(2, 40), st.sampled_from([1e-3, 1, 1e9]))
def test_the_direct_projection_under_a_cap_meets_its_conditions(seed, n, scale):
    rng = np.random.default_rng(seed)
    point, cap = rng.normal(0, scale, n), rng.choice([1 / n, rng.uniform(1 / n, 1)])
    caps = Polytope(np.zeros((0, n)), np.zeros(n), np.full(n, cap))
    found = limited(caps, np.arange(n)).project(point)
    assert (found.sum(), found.min() >= 0, found.max() <= cap) == (pytest.approx(1), True, True)
    # No weight can move from one asset to another that is further below its own entry.
    pull = point - found
    assert pull[found < cap - 1e-12].max(initial=-np.inf) <= pull[found > 0].min() + 1e-12 * max(
        scale, 1
    )


def test_learners_project_their_own_iterate():
    closes = frame(A=[1, 3, 3, 3], B=[1, 1, 1.25, 1])
    weights = pf.backtest(closes, "ogd:eta=1", max_weight=0.6).weights["ogd:eta=1"]["A"]
    # From 0.6, not from the unlimited 1, the second step moves half the gradients' difference.
    assert_allclose(weights, [0.5, 0.6, 0.6 - 0.25 / 1.1 / 2 / np.sqrt(2)])


def test_the_cvxpy_norm_respects_limits():
    norm = CvxpyNorm(
        limited(limits_of(Trading(max_weight=0.5), ("A", "B", "C"), 3), np.arange(3)), 1.0
    )
    assert_allclose(projected(norm, np.array([1.0, 0.2, 0])), [0.5, 0.35, 0.15], atol=1e-6)


def test_cash_takes_what_the_cap_leaves():
    assert final(frame(A=[1, 2], B=[1, 2]), max_weight=0.2, cash=0.0) == pytest.approx(1.4)


@pytest.mark.parametrize(
    "text",
    [
        "group,max,min,assets\nTech,0.3,,A B\nRest,,0.1,C\n",
        "My limits\n\nSector;Min;Max;Tickers\r\nTech;;0,3;A B\r\nRest;10 %;;C\r\n;;;\r\n",
        "group,max,min,assets\nTech,30%,,A,B\nRest,,.1,C\n",
        "Ticker\tSector\tMax\tMin\nA\tTech\t0.3\t\nB\tTech\t\t\nC\tRest\t\t0.1\n",
    ],
)
def test_group_files_as_people_write_them(text):
    Path("groups.csv").write_text(text)
    assert read_groups("groups.csv") == {
        "Tech": pf.Group(("A", "B"), 0.3),
        "Rest": pf.Group(("C",), min=0.1),
    }


@pytest.mark.parametrize(
    ("options", "groups", "message"),
    [
        (["--max-weight", 0.04], "All,1,,KO", "infeasible: 20 assets"),
        (["--max-weight", 20], "All,1,,KO", "at most 1"),
        (["--max-weight", 0.1], "Big,,0.5,KO PEP", "infeasible"),
        ([], "Big,30,,KO", "0.3 or 30%"),
        ([], "Big,,,KO", "needs a max or a min"),
        ([], "Big,0.3,,COKE", "no asset 'COKE'"),
    ],
)
def test_bad_limits_get_a_clear_error(backtest, options, groups, message):
    Path("groups.csv").write_text(f"group,max,min,assets\n{groups}\n")
    assert message in backtest("--dataset", "sample", "--groups", "groups.csv", *options).error


def test_the_example_sectors_bind_the_bcrp(backtest):
    result = backtest(
        "--dataset", "sample", "--groups", ROOT / "data/sectors.csv", "-s", "ucrp"
    ).json
    weights = result["bcrp"]["weights"]
    assert sum(weights[name] for name in ["JNJ", "LLY", "MRK", "PFE", "UNH"]) == pytest.approx(0.35)
    assert result["bcrp"]["gap"] < 1e-8


def test_a_groups_one_name_is_not_read_letter_by_letter():
    closes = frame(CF=[1, 1], C=[1, 1], F=[1, 1])
    result = pf.backtest(closes, "ucrp", groups={"g": pf.Group("CF", max=0.1)})
    assert_allclose(result.next_weights["ucrp"], [0.1, 0.45, 0.45])
