"""States, members and long gaps, and what becomes of them where the data is cut."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import portfolio as pf
from portfolio.market.audit import Audit
from portfolio.market.panels import Panel
from tests.depth import examples
from tests.support import CASES, final, frame, random_members, random_relatives, real_closes, seeds

nan = np.nan
PRICES = CASES / "members-prices.csv"


def ending_early(dates, missed, every=1):
    closes = pd.DataFrame({"A": 1.0, "B": 1.0}, dates)
    last = len(dates) - 1 - missed
    closes.loc[[t > last or (last - t) % every > 0 for t in range(len(dates))], "B"] = nan
    return closes


@pytest.mark.parametrize(
    ("closes", "is_held"),
    [
        (ending_early(pd.date_range("2024", periods=30), 7), True),
        (ending_early(pd.date_range("2024", periods=30), 8), False),
        (ending_early(pd.date_range("2024", periods=30, freq="MS"), 5), True),
        (ending_early(pd.date_range("2024", periods=30, freq="MS"), 6), False),
        (ending_early(pd.RangeIndex(30), 5), True),
        (ending_early(pd.RangeIndex(30), 6), False),
        (ending_early(pd.date_range("2024", periods=200), 29, every=30), True),
        (ending_early(pd.date_range("2024", periods=200), 40, every=30), False),
        (ending_early(pd.date_range("2024", periods=600), 80, every=92), True),
    ],
)
def test_an_asset_missing_at_the_end_is_closed_for_a_while_and_then_gone(closes, is_held):
    assert (pf.backtest(closes, "ucrp").next_weights["ucrp"]["B"] > 0) == is_held


def test_a_holiday_at_the_start_or_end_is_judged_on_all_the_data():
    closes = frame(A=[1, nan, 2, 4, *[nan] * 9, 4], B=[1, 1, 3, 3, *[3] * 9, 3])
    market = pf.load(closes, start=closes.index[1], end=closes.index[-2])
    result = pf.backtest(market, "ucrp", rebalance="never", delisting_return=-1)
    assert_allclose(result.weights["ucrp"][:2], [[0, 0.5], [0.5, 0.5]])
    assert result.final_wealth["ucrp"] == pytest.approx(2 * 1.5)


def test_so_is_one_in_a_download_and_in_its_snapshot(yahoo, cli, backtest):
    yahoo.add("STOCK", [1, None, 1, 1], start="2024-01-15")
    yahoo.add("COIN", [1, 1, 3, 3], start="2024-01-15")
    run = ["--start", "2024-01-16", "-s", "ucrp"]
    assert backtest("STOCK", "COIN", *run).wealth["ucrp"] == pytest.approx(2)
    assert "--start 2024-01-16 too" in cli("fetch", "STOCK", "COIN", *run[:2], "-o", "p.csv").err
    assert backtest("--prices", "p.csv", *run).wealth["ucrp"] == pytest.approx(2)


def test_an_asset_halted_at_the_end_of_a_resampled_span_is_not_traded():
    closes = frame(A=[1] * 7 + [nan] * 3 + [3] * 5, B=[1] * 5 + [3] * 10)
    result = pf.backtest(closes, "ucrp", resample="weekly")
    assert_allclose(result.weights["ucrp"], [[0.5, 0.5], [0.25, 0.5]])
    assert result.final_wealth["ucrp"] == pytest.approx(2 * 1.5)


def test_a_resampled_span_ends_when_stocks_and_coins_both_trade():
    dates = pd.date_range("2024-01-01", "2024-03-31")
    closes = pd.DataFrame(random_relatives(0, len(dates), 2).cumprod(axis=0), dates)
    closes.iloc[dates.day_of_week >= 5, 0] = nan
    fridays = closes[dates.day_of_week == 4]
    assert final(closes, resample="weekly") == pytest.approx(final(fridays))
    assert pf.load(closes[[1]]).resample("weekly").dates.day_of_week.unique().tolist() == [6]


def test_every_panel_is_cut_merged_and_hashed_by_its_own_rule():
    market = pf.load(frame(A=[1.0] * 10, B=[1.0] * 10))
    values = np.c_[np.arange(10.0), [1, 2, nan, nan, nan, *[nan] * 5]]
    more = {"volume": Panel(values, "sum"), "feature": Panel(values, "last")}
    wider = replace(market, panels={**market.panels, **more})
    weekly = wider.resample("weekly").panels
    assert_array_equal(weekly["volume"].values, [[10, 3], [35, nan]])
    assert_array_equal(weekly["feature"].values, [[4, 2], [9, nan]])
    assert_array_equal(wider.select("A").rows(slice(8, None)).panels["volume"].values, [[8], [9]])
    assert len({one.digest() for one in (market, wider, wider.with_values(volume=values + 1))}) == 3


@pytest.mark.parametrize(
    "text",
    [
        "Index\n\nTicker;From;To\r\na;1.1.2020;\r\nb;1.1.2020;17.01.2024\r\nc;17.01.2024;\r\n",
        "Symbol,End Date,Start Date\nA,NaT,\nB,1/17/2024,1/1/2020\nC,9999-12-31,1/17/2024\n",
        "asset,start,end\nA,20200101,20240116\nA,20240116,\nB,20200101,20240117\nC,20240117,\n,,\n",
    ],
)
def test_member_files_as_people_write_them(text):
    Path("members.csv").write_text(text)
    assert final(pf.load(PRICES), members="members.csv") == pytest.approx(1.21275)


def test_members_from_python_in_each_form():
    dates = pd.to_datetime(["2024-01-17", "2020-01-01"])
    flags = pd.DataFrame({"c": [True, False], "A": True, "B": [False, True]}, dates)
    for members in (flags, flags.astype(int), pd.read_csv(CASES / "members.csv")):
        assert final(pf.load(PRICES), members=members) == pytest.approx(1.21275)
        assert final(pf.load(PRICES, members=members), "bah") == pytest.approx(1.2075)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A,2020-01-01,\n", "needs a row of headings"),
        ("asset,start,end\nX,2020-01-01,\n", "names none of the data's assets"),
        ("asset,start,end\nA,2020-01-01,soon\n", "line 2, end"),
        ("asset,start,end\nA,2020-01-01,2019-01-01\n", "line 2: A ends on 2019-01-01, before"),
        ("asset,start,end\nA,01/02/2020,\n", "Write the year first"),
        ("asset,start,end\nA,2030-01-01,\n", "no close for any member"),
    ],
)
def test_bad_members_are_named(backtest, text, message):
    Path("members.csv").write_text(text)
    assert message in backtest("--prices", PRICES, "--members", "members.csv").error


def test_a_member_without_prices_is_named():
    members = pd.DataFrame(
        {"asset": ["A", "ENRON", "OLD"], "start": "2000", "end": ["", "", "2001"]}
    )
    warnings = pf.backtest(pf.load(PRICES), "ucrp", members=members).warnings
    assert warnings[0] == "1 member with no prices, so left out: ENRON."


def test_a_long_gap_out_of_the_index_is_an_exit_with_no_delisting_return():
    spells = {"asset": list("ABB"), "start": ["", "", "2024-07-20"], "end": ["", "2024-06-01", ""]}
    market = pf.load(CASES / "long-gap.csv")
    for long_gaps in (None, "halt"):
        rules = {"members": pd.DataFrame(spells), "delisting_return": -1, "long_gaps": long_gaps}
        assert final(market, **rules) == pytest.approx(1.05)
    with pytest.raises(pf.InputError, match="long_gaps='exit'"):
        final(market)
    assert final(pf.load(CASES / "long-gap.csv", long_gaps="halt")) == pytest.approx(2.625)


def test_the_audit_sums_up_a_large_universe():
    closes = frame(**{f"S{i}": path for i, path in enumerate(random_relatives(0, 40, 60, 0.01))})
    closes.iloc[:3, 1:] = closes.iloc[20, 1:] = closes.iloc[45:, 30:] = nan
    assert Audit(pf.load(closes, kind="prices")).warnings == [
        "The universe has 1 asset at the start, 30 at the end and 40 in the median: "
        "39 joined and 10 left.",
        "4 stray rows, where under a tenth of the usual number of assets have a close: "
        "2024-01-15 to 2024-01-17, 2024-02-12. Add start='2024-01-18' to begin with the rest.",
    ]


@pytest.mark.parametrize("strategy", ["ons2006", "bah", "band:olmar", "crp:A=0.2,B=0.7"])
@given(seeds, st.sampled_from([1, 4, "weekly", "never"]), st.sampled_from([None, 9]))
@examples(15)
def test_a_stream_with_members_and_a_warm_up_is_the_backtest(strategy, seed, rebalance, opening):
    closes = real_closes(seed)
    rules = {"rebalance": rebalance, "lag": seed % 3, "cost_bps": 20, "delisting_return": -0.2}
    rules |= {"members": random_members(seed, closes), "cash": [None, 0.1][seed % 2]}
    rules["trade_from"] = opening and closes.index[opening]
    result, stream = (
        pf.backtest(closes, {"s": strategy}, **rules),
        pf.Stream(strategy, closes, **rules),
    )
    ended = closes.bfill().isna() & closes[-8:].isna().all()
    fed = [stream.push(row, delisted=closes.columns[ended.loc[t]]) for t, row in closes.iterrows()]
    assert not np.any(fed[: opening or 0])
    assert_allclose(fed[opening:-1], result.weights["s"], atol=1e-12)
    assert stream.wealth == pytest.approx(result.final_wealth["s"], rel=1e-12)


def test_a_stream_is_told_of_an_exit_or_sees_it_once_the_gap_is_long():
    closes = pd.read_csv(CASES / "long-gap.csv", index_col=0, parse_dates=True)
    halted, told, seen = (pf.Stream("ucrp", "AB", long_gaps=way) for way in (None, None, "exit"))
    for date, row in closes.iterrows():
        for stream in (halted, told, seen):
            stream.push(row, exited=["B"] * (stream is told and date.month == 3))
    assert [halted.wealth, told.wealth, seen.wealth] == pytest.approx([2.625, 1.05, 1.05])


@pytest.mark.usefixtures("classic_sets")
def test_the_sp500_of_2013_to_2018():
    """The figures are from an independent ledger."""
    if not (path := Path(os.environ["PORTFOLIO_DATA"], "sp500_2013_2018.parquet")).exists():
        pytest.skip(f"needs {path.name} beside the classic data sets")
    market = pf.load(path, long_gaps="exit")
    whole = pf.backtest(market, ["ucrp", "bah"]).final_wealth
    assert list(whole.values()) == pytest.approx([1.810943, 1.871902], rel=1e-6)
    result = pf.backtest(later := market.between("2013-02-28"), ["ucrp", "bah"])
    found = [*result.final_wealth.values(), result.bcrp.wealth, result.best_asset.wealth]
    assert found == pytest.approx([1.923945, 1.988708, 20.67731, 20.67731], rel=1e-6)
    assert final(later, cost_bps=5, rebalance="monthly") == pytest.approx(1.906127, rel=1e-6)


def spells(**by_asset):
    rows = [(name, *spell) for name, each in by_asset.items() for spell in each]
    return pd.DataFrame(rows, columns=["asset", "start", "end"])


RISING = pd.DataFrame(
    {"A": [10, 10, 10, 11, 20, 30, 40, 40, 40, 40], "B": 10.0}, pd.bdate_range("2024", periods=10)
)


def test_the_last_member_is_sold_at_its_exit_though_no_other_has_joined():
    members = spells(A=[("2024-01-01", "2024-01-04")], B=[("2024-01-10", "")])
    result, stream = (
        pf.backtest(RISING, "ucrp", members=members),
        pf.Stream("ucrp", ["A", "B"], members=members),
    )
    for date, prices in RISING.iterrows():
        stream.push(prices, date)
    assert [result.final_wealth["ucrp"], result.best_asset.wealth] == pytest.approx([1.1, 1.1])
    assert stream.wealth == pytest.approx(1.1)


def test_memberships_that_all_end_early_end_the_run_and_allow_no_orders():
    members = spells(A=[("2024-01-01", "2024-01-04")], B=[("2024-01-01", "2024-01-04")])
    result = pf.backtest(RISING, "ucrp", members=members)
    assert result.final_wealth["ucrp"] == pytest.approx(1.05)
    assert "No asset is a member after 2024-01-04" in result.market.warnings[-1]
    with pytest.raises(pf.InputError, match="No asset is in the universe on 2024-01-04"):
        result.orders({"A": 70, "B": 20})


@pytest.mark.parametrize("cut", [{}, {"resample": "monthly"}, {"calendar": "common"}])
@pytest.mark.parametrize("later", [30.0, nan])
def test_what_befalls_an_ex_member_inside_a_merged_period_is_not_booked(cut, later):
    closes = pd.DataFrame(10.0, pd.bdate_range("2024-01-01", "2024-04-30"), ["A", "B", "C"])
    closes.loc["2024-02-05":, "A"] = 13.0
    closes.loc["2024-02-15":, "A"] = later
    closes.loc["2024-02-02":"2024-02-20", "B"] = nan
    members = spells(A=[("", "2024-02-05")], B=[("", "")], C=[("", "")])
    assert final(closes, members=members, delisting_return=-1, **cut) == pytest.approx(1.1)


def test_undated_closes_keep_their_numbers_and_prices_when_some_are_dropped():
    closes, members = pd.DataFrame({"A": np.arange(10.0, 20)}), spells(A=[(0, 3), (6, "")])
    result = pf.backtest(closes, "ucrp", members=members)
    assert list(result.wealth.index) == [0, 1, 2, 3, 6, 7, 8, 9]
    assert result.orders(capital=1000).table.loc["A", ["price", "order"]].tolist() == [19, 52]
    assert final(closes, members=members, trade_from=7) == pytest.approx(19 / 17)
    closes.iloc[[2, 4]] = nan
    assert pf.backtest(closes, "ucrp").orders(capital=1000).table.loc["A", "price"] == 19


def test_hindsight_cannot_own_an_asset_before_it_first_opens():
    closes = frame(A=[10, 10, nan, nan, nan, 30, 33], B=[10] * 7)
    result = pf.backtest(closes, "ucrp", trade_from=closes.index[3])
    assert [result.bcrp.wealth, result.best_asset.wealth] == pytest.approx([1.1, 1.1])


def test_a_benchmark_on_holiday_at_the_start_is_bought_at_its_first_close():
    closes = pd.DataFrame(
        {"C": 1.0, "S": [8, nan, 10, 11, 12]}, pd.date_range("2023-12-31", periods=5)
    )
    members = spells(C=[("", "")], S=[("", "")])
    result = pf.backtest(pf.load(closes, start="2024"), "ucrp", benchmark="S", members=members)
    assert result._comparison.benchmark.growth.prod() == pytest.approx(1.2)
    assert not result.market.warnings
