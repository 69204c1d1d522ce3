"""Built-in strategies on a universe that changes."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import portfolio as pf
from tests.depth import by_depth, examples
from tests.strategies.restated import argmin, by_sorting, toward
from tests.support import (
    ON_CLOSES,
    final,
    frame,
    random_members,
    random_relatives,
    real_closes,
    seeds,
)

AT_WORK = [
    f"{name}:window=3" if "window" in cls.parameters else name for name, cls in ON_CLOSES.items()
]
AT_WORK += ["ftl", "gwr:tau=1", "ons:gamma=1,epsilon=1", "ogd-sc:project=false", "tco:variant=2"]
AT_WORK += ["ftrl:linearized=false", "ftrl:linearized=false,regularizer=entropic", "crp:A=1,B=2"]
AT_WORK += ["mix:bah+crp:B=0.5+band:eg", "flh:bah", "band:bah"]
RULES = [{}, {"cost_bps": 30, "lag": 2, "rebalance": "weekly"}, {"cash": 0.1, "cost_bps": 5}]
JOINS, LEAVES, PERIODS = 12, 24, 36


def with_outsiders(closes, members, seed, listed):
    """Two columns that list late, and one that is never a member, which has dates of its own."""
    wider = closes.reindex(closes.index.union(closes.index + pd.Timedelta(hours=5)))
    prices = 50 * random_relatives(seed, len(wider), 3, 0.3)
    is_listed = wider.index.isin(closes.index[listed:])
    wider.insert(0, "LATE", np.where(is_listed, prices[:, 0], np.nan))
    wider.insert(3, "NEVER", prices[:, 1])
    wider["LAST"] = np.where(is_listed, prices[:, 2], np.nan)
    return wider, members.assign(LATE=True, LAST=True)


def assert_unchanged_by_outsiders(strategy, seed, rules):
    closes = real_closes(seed)
    members = random_members(seed, closes)
    wider, all_members = with_outsiders(closes, members, seed, 40)
    narrow = pf.backtest(closes, {"s": strategy}, members=members, **rules)
    wide = pf.backtest(wider, {"s": strategy}, members=all_members, **rules)
    assets = list(narrow.market.assets)
    assert_allclose(wide.weights["s"][assets][:40], narrow.weights["s"][:40], atol=1e-9)
    assert_allclose(wide.wealth[:41], narrow.wealth[:41], rtol=1e-9)


@pytest.mark.parametrize("strategy", by_depth(AT_WORK))
@given(seeds, st.sampled_from(RULES))
@examples(12)
def test_a_column_outside_the_universe_changes_nothing(strategy, seed, rules):
    assert_unchanged_by_outsiders(strategy, seed, rules)


@pytest.mark.parametrize("strategy", ["ucrp", "bah", "ogd:eta=2", "ons2006", "pamr"])
@given(seeds, st.sampled_from(RULES))
@examples(20)
def test_nor_does_it_under_limits(strategy, seed, rules):
    limits = {"max_weight": 0.3, "groups": {"pair": pf.Group(["B", "C"], max=0.4, min=0.3)}}
    assert_unchanged_by_outsiders(strategy, seed, rules | limits)


def changing(strategy, spread=0.2, **rules):
    """The relatives of four assets, and the weights when D joins and then A leaves."""
    relatives = random_relatives(4, PERIODS, 4, spread)
    closes = pd.DataFrame(np.vstack([np.ones(4), relatives]).cumprod(axis=0), columns=list("ABCD"))
    members = pd.DataFrame(True, closes.index, closes.columns)
    members.iloc[:JOINS, 3] = members.iloc[LEAVES:, 0] = False
    (weights,) = pf.backtest(closes, strategy, members=members, **rules).weights.values()
    return relatives, members.to_numpy(), weights.to_numpy()


def restated(relatives, members, learn):
    """The weights of a rule `learn(x, ratios, t, inside)`, with the rule for newcomers."""
    x, path = members[0] / members[0].sum(), []
    for t, ratios in enumerate(relatives, start=1):
        path.append(x.copy())
        before, now = members[t - 1], members[t]
        x[before] = learn(x[before], ratios[before], t, before)
        stay = x * now if x @ now > 1e-6 else 1.0 * (now & before)
        x = (stay / stay.sum() * (now & before).sum() + (now & ~before)) / now.sum()
    return np.array(path)


def soft_bayes(x, r, t, _):
    odds = math.sqrt(math.log(len(x)) / (len(x) * 10_000))
    return x * (1 + odds * r / (x @ r)) / (1 + odds)


@pytest.mark.parametrize(
    ("strategy", "learn"),
    [
        ("ogd", lambda x, r, t, _: by_sorting(x + r / (x @ r) / math.sqrt(2 * len(x) * t))),
        ("eg:eta=1", lambda x, r, t, _: (y := x * np.exp(r / (x @ r))) / y.sum()),
        ("ftrl:eta=0.01", lambda x, r, t, _: by_sorting(x + 0.01 * r / (x @ r))),
        ("pamr", lambda x, r, t, _: toward(x, -r, -0.5)),
        ("soft-bayes", soft_bayes),
    ],
)
def test_learners_take_in_a_newcomer_and_tune_to_the_universe(strategy, learn):
    relatives, members, weights = changing(strategy)
    assert_allclose(weights, restated(relatives, members, learn), atol=1e-10)


@pytest.mark.parametrize("solver", ["exact", "cvxpy"])
@pytest.mark.parametrize("form", ["ons", "ons2006"])
def test_for_ons_a_newcomer_has_so_far_earned_what_the_learner_did(form, solver):
    gradients = []

    def learn(x, ratios, t, inside):
        gradients.append(np.full(4, -1.0))
        gradients[-1][inside] = -ratios / (x @ ratios)
        past, n = np.array(gradients)[:, inside], len(x)
        if form == "ons":
            matrix = 64 * n * np.eye(n) + past.T @ past
            pull = matrix @ x - 8 * math.sqrt(2 * n) * past[-1]
        else:
            matrix, pull = np.eye(n) + past.T @ past, -past.sum(axis=0) / 4
        root = np.linalg.cholesky(matrix).T
        return argmin(lambda y: sum((root @ y - np.linalg.solve(root.T, pull)) ** 2), n)

    relatives, members, weights = changing(f"{form}:solver={solver}", spread=0.4)
    assert_allclose(weights, restated(relatives, members, learn), atol=1e-4)


@given(seeds)
@examples(10)
def test_the_updated_factor_agrees_with_cvxpy_over_many_changes(seed):
    closes = pd.DataFrame(random_relatives(seed, 40, 8, 0.3).cumprod(axis=0))
    both = {"exact": "ons2006", "cvxpy": "ons2006:solver=cvxpy"}
    weights = pf.backtest(closes, both, members=random_members(seed, closes)).weights
    assert_allclose(weights["exact"], weights["cvxpy"], atol=1e-4)


@pytest.mark.parametrize("strategy", ["inverse-vol", "min-variance"])
def test_rolling_estimates_use_only_an_assets_own_history(strategy):
    relatives, _, weights = changing(f"{strategy}:window=6")

    def estimate(rows):
        if strategy == "inverse-vol":
            return (calm := 1 / rows.std(axis=0)) / calm.sum()
        return argmin(lambda x: sum(((rows - rows.mean(axis=0)) @ x) ** 2), rows.shape[1])

    for t in range(JOINS, JOINS + 6):
        assert_allclose(weights[t], [*0.75 * estimate(relatives[t - 6 : t, :3]), 0.25], atol=1e-5)
    for t in range(JOINS + 6, LEAVES):
        assert_allclose(weights[t], estimate(relatives[t - 6 : t]), atol=1e-5)
    assert_allclose(weights[-1, 1:], estimate(relatives[-7:-1, 1:]), atol=1e-5)


@pytest.mark.parametrize("strategy", ["corn:window=2", "bnn:window=2,neighbors=9", "ftl"])
def test_rules_that_reread_the_past_see_a_newcomer_as_flat_before_it_joined(strategy):
    relatives, _, weights = changing(strategy)
    relatives[:JOINS, 3] = 1
    for rows, columns in [
        (slice(JOINS + 1, LEAVES), slice(4)),
        (slice(LEAVES + 1, None), slice(1, 4)),
    ]:
        market = pf.load(pd.DataFrame(relatives[:, columns]), kind="relatives")
        (expected,) = pf.backtest(market, strategy).weights.values()
        assert_allclose(weights[rows, columns], expected[rows], atol=1e-5)


@pytest.mark.parametrize("strategy", ["up", "ada-barrons:eta=1", "bisons:bias=5"])
def test_some_start_afresh_in_each_universe(strategy):
    relatives, _, weights = changing(strategy)
    market = pf.load(pd.DataFrame(relatives[JOINS:LEAVES]), kind="relatives")
    (expected,) = pf.backtest(market, strategy).weights.values()
    assert_allclose(weights[JOINS + 1 : LEAVES], expected[1:], atol=1e-9)


@pytest.mark.parametrize("rules", [{}, {"lag": 3}, {"max_weight": 0.9, "lag": 1}])
def test_buy_and_hold_buys_each_newcomer_once(rules):
    closes = frame(A=[1, 3, 3, 3, 3], B=[1, 1, 1, 1, 2], C=[np.nan, np.nan, 1, 2, 2])
    result = pf.backtest(closes, "bah", **rules)
    assert_allclose(result.weights["bah"].iloc[2], [1 / 2, 1 / 6, 1 / 3])
    assert result._comparison.tracks["bah"].turnover == pytest.approx([1, 0, 2 / 3, 0])


def test_a_users_subclass_still_sees_every_column():
    sizes = set()

    class Fade(pf.strategies.OLMAR):
        def forecast(self, day):
            sizes.add(len(day.ratios))
            return 1 / day.ratios

    class Tilted(pf.strategies.BAH):
        def start(self, n):
            return [0.75, 0.25, 0]

    closes = frame(A=[1, 2, 2, 2], B=[1, 1, 1, 1], C=[np.nan, np.nan, 1, 9])
    assert (final(closes, Fade) > 0, sizes) == (True, {3})
    assert final(closes, Tilted) == pytest.approx(1.75)


def test_the_check_reports_a_users_dependence_on_later_listings_without_failing(cli, tmp_path):
    (tmp_path / "tilt.py").write_text(
        "import portfolio as pf\nclass Tilt(pf.Strategy):\n"
        "    def update(self, day): return self.allowed.project(5 * day.ratios)\n"
    )
    outcome = cli("check", "tilt.py")
    assert (outcome.status, "note  columns outside the universe" in outcome.out) == (0, True)


def test_the_check_fails_a_built_in_that_depends_on_them(monkeypatch):
    monkeypatch.delattr(pf.strategies.M0, "change_universe")
    with pytest.raises(pf.StrategyError, match="columns outside the universe"):
        pf.check_strategy("m0")
