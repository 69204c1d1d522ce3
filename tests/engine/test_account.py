import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import portfolio as pf
from portfolio.engine.backtest import Backtest, Simulation
from portfolio.settings.trading import Trading
from tests.depth import examples
from tests.engine.share_ledger import wealth_path
from tests.support import (
    Scripted,
    final,
    frame,
    market_of,
    ragged_closes,
    random_members,
    random_relatives,
    real_closes,
    seeds,
)

rules = st.fixed_dictionaries(
    {
        "rebalance": st.sampled_from([1, 3, 7, "weekly", "monthly", "yearly", "never"]),
        "lag": st.integers(0, 3),
        "delisting_return": st.sampled_from([0.0, -0.3]),
        "cash": st.sampled_from([None, None, 0.5]),
    }
)


@pytest.mark.parametrize("kind", ["ucrp", "bah", "crp", "scripted"])
@examples(100)
@given(seeds, rules, st.booleans(), st.sampled_from([0, 0, 4, 13]))
def test_the_account_equals_a_share_by_share_ledger(kind, seed, rules, has_members, opening):
    rng, closes = np.random.default_rng(seed), real_closes(seed)
    members = random_members(seed, closes) if has_members else None
    names, costs = [*closes, *["CASH"] * (rules["cash"] is not None)], rng.uniform(0, 500, 5)
    script = rng.dirichlet(np.full(len(names), 0.5), len(closes))
    fixed = script[0] * rng.choice([1, 0.7])
    ours, theirs = {
        "crp": (pf.strategies.CRP(weights=dict(zip(names, fixed, strict=True))), fixed),
        "scripted": (Scripted(script=script), script),
    }.get(kind, (kind, kind))
    options = {"cost_bps": dict(zip(closes, costs, strict=True)), "members": members, **rules}
    result = pf.backtest(closes, {"run": ours}, trade_from=closes.index[opening], **options)
    expected = wealth_path(closes, theirs, costs / 1e4, members=members, opening=opening, **rules)
    assert_allclose(result.wealth["run"], expected, rtol=1e-10)


def test_switching_assets_pays_for_the_sale_and_the_purchase():
    switch = Scripted(script=np.array([[1.0, 0], [0, 1], [1, 0]]))
    wealth = final(frame(A=[1, 1, 1], B=[1, 1, 1]), switch, cost_bps=100)
    assert wealth == pytest.approx(1 / 1.01 * 0.99 / 1.01, rel=1e-14)


@pytest.mark.parametrize(
    ("schedule", "days"),
    [
        ("weekly", ["03-27", "04-02", "04-08"]),
        ("monthly", ["03-27", "04-02"]),
        ("quarterly", ["03-27", "04-02"]),
        (4, ["03-27", "04-04"]),
    ],
)
def test_trades_happen_at_the_first_close_of_each_span(schedule, days):
    dates = pd.bdate_range("2024-03-27", "2024-04-09").drop(["2024-03-29", "2024-04-01"])
    closes = pd.DataFrame(100 * random_relatives(0, len(dates)), dates)
    weights = pf.backtest(closes, "ucrp", rebalance=schedule).weights["ucrp"]
    assert list(weights.index[np.isclose(weights, 0.25).all(axis=1)].strftime("%m-%d")) == days


def test_lag_delays_decisions_and_holds_the_starting_weights_until_then():
    closes = pd.DataFrame(100 * random_relatives(0))
    prompt, late = (pf.backtest(closes, "ogd", lag=lag).weights["ogd"].to_numpy() for lag in (0, 3))
    assert_allclose(late[3:], prompt[:-3])
    assert_allclose(late[:3], 0.25)


@pytest.mark.parametrize("rules", [{"lag": 2}, {"lag": 99}, {"rebalance": 3, "lag": 1}])
def test_buy_and_hold_never_trades_again(rules):
    closes = pd.DataFrame(100 * random_relatives(0))
    expected = (closes.iloc[-1] / closes.iloc[0]).mean() / 1.01
    assert final(closes, "bah", cost_bps=100, **rules) == pytest.approx(expected)


def test_money_meant_for_a_closed_asset_waits():
    closes = frame(A=[1, np.nan, 1], B=[1, 1, 3])
    result = pf.backtest(closes, {"s": Scripted(script=np.array([[0.5, 0.5], [1, 0], [1, 0]]))})
    assert (result.final_wealth["s"], result.weights["s"].iloc[1].tolist()) == (1, [0.5, 0])
    assert "Money that waited uninvested, on average: s 25.0% (at most 50.0%)." in result.notes


def test_open_targets_shrink_together_beside_a_closed_asset_that_holds_too_much():
    closes = frame(A=[1, np.nan, 1], B=[1, 1, 1], C=[1, 1, 1])
    script = np.array([[0.6, 0.2, 0.2], [0.2, 0.6, 0.2], [1, 0, 0]])
    (weights,) = pf.backtest(closes, Scripted(script=script)).weights.values()
    assert_allclose(weights.iloc[1], [0.6, 0.3, 0.1])


def test_held_weights_still_sum_to_1_while_money_waits():
    class Creeping(pf.Strategy):
        def update(self, day):
            return 0.9 * day.held + 0.1 * day.universe / day.universe.sum()

    # Half waits for B, so all that is invested is in A. The order is then for 95% of A.
    market = pf.load(frame(A=[1, 1, 1, 3], B=[1, np.nan, np.nan, 1])).rows(slice(1, None))
    assert final(market, Creeping) == pytest.approx(1 + 2 * 0.95)


def test_a_make_up_repeats_the_last_order_of_a_class_that_then_holds():
    class Once(pf.Strategy):
        def update(self, day):
            return [1, 0] if day.t == 1 else day.held

    assert final(frame(A=[1, np.nan, np.nan, 1, 3], B=[1] * 5), Once) == pytest.approx(3)


def test_a_mix_of_calendars_makes_every_monthly_trade():
    dates = pd.date_range("2023-01-01", "2024-12-31")
    closes = pd.DataFrame(random_relatives(0, len(dates), 3, 0.01).cumprod(axis=0), dates)
    closes.iloc[dates.day_of_week >= 5, :2] = np.nan
    (weights,) = pf.backtest(closes, "crp:0=55,1=35,2=10", rebalance="monthly").weights.values()
    on_target = weights.index[np.isclose(weights, [0.55, 0.35, 0.1]).all(axis=1)]
    assert list(on_target) == list(pd.date_range("2023", periods=24, freq="BMS"))
    assert weights["2"].max() < 0.15


def test_daily_means_once_a_day_and_the_default_every_close():
    hours = pd.date_range("2024-01-15", periods=7, freq="8h")
    closes = pd.DataFrame({"A": [1, 2, 1, 2, 2, 1, 2.0], "B": 1.0}, hours)
    assert final(closes) == pytest.approx(1.5 * 0.75 * 1.5 * 0.75 * 1.5)
    assert final(closes, rebalance="daily") == pytest.approx(1.5 * 1)
    assert final(closes.reset_index(drop=True), rebalance="daily") == final(closes)


def test_a_fraction_is_not_scaled_up_and_sharpe_is_over_the_cash_rate():
    dates = pd.to_datetime(["2020-01-01", "2024-01-01", "2028-01-01"])
    closes, interest = pd.DataFrame({"SPY": [1, 2, 3.0]}, dates), 1.04**4
    result = pf.backtest(closes, {"s": "crp:SPY=0.6"}, cash=0.04)
    growth = 0.6 * np.array([2, 1.5]) + 0.4 * interest
    assert result.final_wealth["s"] == pytest.approx(growth.prod())
    sharpe = (growth - interest).mean() / growth.std(ddof=1) / 2
    assert result._comparison.figures["s"]["sharpe"] == pytest.approx(sharpe)
    assert pf.backtest(closes, "ucrp", cash=0.04, risk_free=0)._comparison.risk_free == 0
    assert final(closes, "crp:SPY=0.6") == pytest.approx(1.6 * 1.3)


@pytest.mark.parametrize("strategy", ["inverse-vol", "min-variance", "anticor", "band:kelly"])
def test_a_window_that_never_fills_is_named(strategy):
    closes = pd.DataFrame(100 * random_relatives(0, 300))
    (warning,) = pf.backtest(closes[:61], [strategy, "olmar:window=99", "ucrp"]).warnings
    assert "never left its starting weights, because its window never filled" in warning
    assert pf.backtest(closes, strategy).warnings == []


def test_cash_earns_its_rate_for_the_time_passed_and_trades_free():
    closes = pd.DataFrame(
        {"A": [1.0, 1, 1]}, pd.to_datetime(["2020-01-01", "2020-01-02", "2024-01-01"])
    )
    assert final(closes, "crp:CASH=1", cash=0.05, cost_bps=100) == pytest.approx(1.05**4)
    assert final(closes, cash=0.0, cost_bps=100) == pytest.approx(1 / 1.005)


@given(seeds)
def test_later_closes_never_change_earlier_weights(seed):
    closes = ragged_closes(seed)
    shocked = closes.copy()
    shocked.iloc[16:] *= random_relatives(seed, len(closes) - 16, spread=1)
    before, after = (pf.backtest(c, cost_bps=20, lag=1).weights for c in (closes, shocked))
    for name in before:
        assert_array_equal(before[name][:16], after[name][:16])


@pytest.mark.parametrize(
    "rules",
    [
        {"cost_bps": -1},
        {"cost_bps": {"A": 1}},
        {"lag": -1},
        {"lag": 1.5},
        {"rebalance": 0},
        {"rebalance": "often"},
        {"clip": 0.5},
        {"cash": 5},
        {"risk_free": float("nan")},
        {"periods_per_year": 0},
        {"delisting_return": -30},
        {"resample": "hourly"},
    ],
)
def test_a_bad_rule_names_its_keyword(rules):
    with pytest.raises(pf.InputError, match=f"^(?!.*--).*{next(iter(rules))}"):
        final(frame(A=[1, 2], B=[1, 1]), **rules)


def test_a_rule_that_idles_first_is_still_run_in_short_stints():
    market = market_of(random_relatives(0, periods=200, n=1500))
    played = list(Simulation(Backtest(pf.strategies.MinVariance(), market, Trading())).stints())
    assert np.diff(played).max() < 10


def test_a_run_needs_an_asset_at_its_first_close_and_waits_for_a_closed_one():
    closes = pd.DataFrame({"A": [1, 2, 0, 0, 0, 0], "B": [1, 1, None, None, 1, 2]}, dtype=float)
    assert final(pf.load(closes).between(2), rebalance="never") == pytest.approx(2)
    closes.loc[:1, "B"] = np.nan
    with pytest.raises(pf.InputError, match="nothing to buy"):
        final(pf.load(closes).between(2))
