"""Money, fills and leverage in the command line, exports, reports, sweeps and orders."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import portfolio as pf
from portfolio.analysis.history import contributions
from tests.depth import examples
from tests.support import final, frame, random_bars, random_relatives, seeds, with_bars

_NOISE = random_relatives(5, 200, 3, 0.02)
CLOSES = frame(**dict(zip("ABC", (100 * _NOISE * np.cumprod(_NOISE**0.1, 0)).T, strict=True)))
OPENS, VOLUMES = random_bars(5, CLOSES)
MARKET = with_bars(CLOSES, OPENS, 100 * VOLUMES)
EVERYTHING = {
    "capital": 1e5,
    "contribute": 1000,
    "cost_bps": 5,
    "fee": 2,
    "impact": 1,
    "fill": "next-open",
    "leverage": 1.5,
    "short": True,
    "margin_rate": 0.06,
    "borrow_rate": 0.02,
}


@pytest.fixture
def bars():
    table = pd.concat({"Open": OPENS, "Close": CLOSES, "Volume": 100 * VOLUMES}, axis=1).stack()
    table.rename_axis(["Date", "Ticker"]).to_csv("bars.csv")
    return "--prices", "bars.csv"


def options(rules):
    return [f"--{k.replace('_', '-')}{'' if v is True else f'={v}'}" for k, v in rules.items()]


def test_an_export_itemises_costs_and_rebuilds_the_balance(bars, backtest):
    (run,) = backtest(*bars, "-s", "pamr", *options(EVERYTHING), "--export", "out").json[
        "strategies"
    ]
    read = {path.stem: pd.read_csv(path) for path in Path("out").glob("*.csv")}
    costs, flows = read["costs"].iloc[:, 3:], read["balance"]["flow"]
    assert costs.sum().to_dict() == pytest.approx(run["costs"])
    assert costs.sum().min() > 0
    held, cash = np.zeros(3), 1e5
    for t in range(len(costs)):
        gaps, moves, trade = (read[n].loc[t, list("ABC")] for n in ("opens", "relatives", "trades"))
        held, cash = (held * gaps + trade) * moves / gaps, cash - trade.sum() - costs.loc[t].sum()
        cash += flows[t + 1]
    assert held.sum() + cash == pytest.approx(run["balance"])
    assert backtest("--config", "out/run.toml").json["strategies"] == [run]


def test_an_export_leaves_no_stale_table_and_takes_no_file_of_the_users():
    with_money, plain = (pf.backtest(CLOSES, "ucrp", capital=x) for x in (1, None))
    with_money.export("out")
    plain.export("out")
    assert not Path("out/balance.csv").exists()
    Path("out/costs.csv").write_text("mine")
    plain.export("out")
    with pytest.raises(pf.InputError, match=r"costs\.csv is not from an export"):
        with_money.export("out")
    assert Path("out/costs.csv").read_text() == "mine"


def test_the_terminal_and_the_report_show_money_and_shorts(bars, cli):
    out = cli("backtest", *bars, "-s", "pamr", *options(EVERYTHING), "--report", "r.html").out
    assert all(
        word in " ".join(out.split()) for word in ("Balance", "Impact", "leverage up to 1.5")
    )
    assert 'id="money"' in Path("r.html").read_text()
    result = pf.backtest(MARKET, "pamr", **EVERYTHING)
    assert result.plot("weights").axes[0].get_ylim()[0] < -0.5
    parts, costs = contributions(result._comparison.tracks["pamr"], result.market.relatives)
    assert parts.sum() + costs == pytest.approx(result.log_wealth["pamr"].iloc[-1])


def test_contributions_at_the_next_open_are_each_assets_own():
    result = pf.backtest(MARKET, "pamr", fill="next-open")
    assert contributions(result._comparison.tracks["pamr"], result.market.relatives)[1] == 0


def test_the_reality_check_has_next_opens_and_capacity_only_with_bars():
    result = pf.backtest(MARKET, ["pamr", "ucrp"])
    at_open, limit = result.reality.at_next_open["pamr"], result.reality.capacity["pamr"]
    assert np.exp(at_open) == pytest.approx(final(MARKET, "pamr", fill="next-open"))
    ends = [
        pf.backtest(MARKET, ["pamr", "ucrp"], capital=limit * k, impact=1) for k in (0.99, 1.01)
    ]
    assert [run.ranking[0] for run in ends] == ["pamr", "ucrp"]
    assert ends[0]._comparison.figures["pamr"]["capacity"] == pytest.approx(limit, rel=1e-3)
    pages = (run.report("r.html").read_text() for run in (result, pf.backtest(CLOSES, "pamr")))
    found = [("At the next open" in page, 'data-chart="capacity"' in page) for page in pages]
    assert found == [(True, True), (False, False)]


def test_a_sweep_chooses_leverage_but_not_capital():
    grid, rules = {"capital": [1e4, 1e8], "leverage": [1, 2]}, {"impact": 1, "margin_rate": 0.05}
    found = pf.sweep(MARKET, "pamr", grid, train=60, refit=20, **rules)
    assert [len(contest.trials) for contest in found.contests] == [2, 2]
    assert found._results.headline.condition == {"capital": 1e8}
    for trial in found.trials.itertuples():
        alone = final(MARKET, "pamr", capital=trial.capital, leverage=trial.leverage, **rules)
        assert trial.wealth == pytest.approx(alone)


@pytest.mark.parametrize("rules", [{"fill": "next-open", "leverage": 2}, {"impact": 1}])
def test_walk_forward_with_one_trial_is_that_strategy_from_its_first_choice(rules):
    rules = rules | {"capital": 1e5, "contribute": 500}
    run = pf.sweep(MARKET, "ucrp", train=60, **rules).walk_forward
    alone = pf.backtest(MARKET, "ucrp", trade_from=run.market.when(0), **rules)
    assert_allclose(run.balance["walk-forward"], alone.balance["ucrp"], rtol=1e-10)


PRICES = frame(A=[10, 10], B=[20, 20], C=[50, 50])


def orders(strategy, holdings, rules=None, **wish):
    return pf.backtest(PRICES, strategy, **rules or {}).orders(holdings, **wish)


def test_new_money_goes_on_top_of_the_holdings_whatever_the_schedule():
    found = orders("ucrp", {"A": 200}, {"rebalance": "never"}, capital=1000)
    assert found.table["order"].tolist() == [-100, 50, 20]
    assert orders("bah", {"A": 20, "B": 10, "C": 12}, capital=1000).table["order"].tolist() == [
        20,
        10,
        12,
    ]


def test_new_money_pays_off_a_debt_that_is_more_than_the_holdings():
    found = orders("crp:A=1", {"A": 10, "CASH": -500}, capital=1000)
    assert (found.table["after"].tolist(), found.cash) == ([60, 0, 0], 0)


def test_buy_only_fills_the_most_underweight_first():
    found = orders("ucrp", {"A": 500, "B": 20}, capital=1600, buy_only=True)
    assert (found.table["order"].tolist(), found.cash) == ([0, 30, 20], 0)


def test_orders_sell_short_and_borrow(cli):
    PRICES.to_csv("p.csv")
    Path("h.csv").write_text("asset,shares\nB,10\nC,-4\nCASH,1000\n")
    run = "next", "--prices", "p.csv", "-s", "crp:A=1.6,B=-0.4", "--holdings", "h.csv"
    assert "add --short" in cli(*run).error
    text = " ".join(cli(*run, "--short", "--leverage", 2).out.split())
    assert all(part in text for part in ("buy 160", "short 30", "cover 4", "200.00 is borrowed"))


def test_a_stored_backtests_capital_is_no_new_money(cli, backtest):
    PRICES.to_csv("p.csv")
    backtest("--prices", "p.csv", "-s", "ucrp", "--capital", 3000, "--export", "out")
    Path("h.csv").write_text("asset,shares\nCASH,300\n")
    found = cli("next", "--config", "out/run.toml", "--holdings", "h.csv", "--json").out
    assert [row["order"] for row in json.loads(found)["orders"]] == [10, 5, 2]


@examples(40)
@given(seeds, st.booleans(), st.booleans(), st.booleans())
def test_orders_pay_their_costs_and_keep_to_the_account(seed, is_signed, buy_only, fractional):
    rng = np.random.default_rng(seed)
    rules = {"capital": 1, "fee": 3, "impact": 1, "cost_bps": 10, "min_trade": 150}
    result = pf.backtest(MARKET, "ogd", **rules, leverage=1 + is_signed, short=is_signed)
    holdings = dict(zip(["A", "B", "C", "CASH"], rng.integers(0, 40, 4).tolist(), strict=True))
    found = result.orders(holdings, capital=2000, buy_only=buy_only, fractional=fractional)
    price, _, order, after = found.table.to_numpy().T
    sizes, traded = np.abs(order * price), (100 * CLOSES * VOLUMES)[-21:].mean()
    impact = (CLOSES.pct_change()[-21:].std() * sizes**1.5 / traded**0.5).sum()
    assert found.costs == pytest.approx(3 * np.count_nonzero(order) + sizes.sum() / 1000 + impact)
    assert np.abs(after) @ price <= (1 + is_signed) * (after @ price + found.cash) + 1e-6
    assert not ((sizes > 0) & (sizes < 150)).any()
    assert order.min() >= 0 or not buy_only
