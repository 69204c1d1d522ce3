from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

import portfolio as pf
from portfolio.market.audit import Audit
from tests.depth import by_depth
from tests.support import CASES, ON_CLOSES, final, frame, ragged_closes, random_relatives, seeds


@pytest.mark.parametrize(
    ("dates", "frequency", "periods_per_year"),
    [
        (pd.date_range("2020", "2024"), "daily, seven days a week", 365.25),
        (pd.date_range("2020", periods=50, freq="W-FRI"), "weekly", 365.25 / 7),
        (pd.date_range("2020", periods=49, freq="ME"), "monthly", 12),
        (pd.date_range("2020", periods=17, freq="QE"), "quarterly", 4),
        (
            pd.date_range("2024-01-01", periods=99, freq="15min"),
            "intraday, every 15 minutes",
            365.25 * 96,
        ),
        (
            pd.date_range("2024-11-02", periods=60, freq="h", tz="US/Eastern"),
            "intraday, every 60 minutes",
            365.25 * 24,
        ),
    ],
)
def test_any_frequency_is_annualised_by_its_dates(dates, frequency, periods_per_year):
    closes = pd.DataFrame({"A": np.arange(len(dates)) + 10.0}, dates)
    closes.to_csv("prices.csv")
    for market in (pf.load(closes), pf.load("prices.csv")):
        assert (market.frequency, market.periods) == (frequency, len(dates) - 1)
        assert market.periods_per_year == pytest.approx(periods_per_year)


def test_the_common_calendar_carries_moves_across_dropped_dates(backtest):
    frame(A=[10, 20, 30, 15], B=[10, np.nan, 10, 10]).to_csv("prices.csv")
    outcome = backtest("--prices", "prices.csv", "--calendar", "common")
    assert (outcome.json["periods"], outcome.wealth["ucrp"]) == (2, pytest.approx(2 * 0.75))
    frame(A=[10, 20, np.nan], B=[np.nan, 10, 10]).to_csv("prices.csv")
    assert "share 1 date" in backtest("--prices", "prices.csv", "--calendar", "common").error


@given(seeds)
def test_resampling_and_slicing_move_prices_as_doing_so_to_the_closes_would(seed):
    closes = ragged_closes(seed)
    market, (start, end) = pf.load(closes), closes.index[[7, 22]]
    for ours, theirs in [
        (market.resample("weekly"), closes.resample("W").last()),
        (market.between(start, end), closes[start:end]),
    ]:
        moves = (theirs / theirs.ffill().shift()).to_numpy()
        assert_allclose(ours.moves[~np.isnan(moves)], moves[~np.isnan(moves)])


@pytest.mark.parametrize("name", by_depth(ON_CLOSES))
@given(seed=seeds)
def test_no_strategy_holds_what_is_unlisted_or_trades_what_is_frozen(name, seed):
    closes = ragged_closes(seed)
    result = pf.backtest(closes, name, cost_bps=10)
    weights, prices = result.weights[name], closes.ffill()[:-1]
    unlisted = prices.isna() | (closes.bfill().isna() & closes[-6:].isna().all())[:-1]
    unlisted |= prices == 0
    assert (weights[unlisted].fillna(0) == 0).all(axis=None)
    assert_allclose(weights.sum(axis=1) + result._comparison.tracks[name].waiting, 1)
    value = weights.mul(
        result.wealth[name][:-1] * (1 - result._comparison.tracks[name].cost), axis=0
    )
    frozen = closes.isna()[:-1] & ~unlisted
    assert_allclose(value[frozen], value.shift()[frozen], atol=1e-14)


def test_an_unlisted_asset_shows_the_mean_of_the_listed():
    market = pf.load(frame(A=[10, 12, 12], B=[10, 9, 9], C=[np.nan, 5, 10]))
    assert_allclose(market.relatives, [[1.2, 0.9, 1.05], [1, 1, 2]])


def test_an_asset_with_no_close_is_reported_and_never_held():
    closes = frame(A=[10, 20, 10], B=[np.nan] * 3, C=[10, 10, 10])
    result = pf.backtest(closes, "ucrp")
    assert (final(closes), result.bcrp.weights["B"]) == (pytest.approx(1.125), 0)
    assert result.warnings[0] == "1 asset with no close in this span, so never held: B."


def flawed():
    relatives = random_relatives(0, 120, 6, 0.01)
    closes = frame(**dict(zip("ABCDEF", 100 * relatives.cumprod(axis=0).T, strict=True)))
    closes.iloc[10:, 0] /= 4
    closes.iloc[20:30, 1] *= 100
    closes.iloc[40, 2] *= 3
    closes.iloc[51:80, 3] = closes.iloc[50, 3]
    closes.iloc[-3:, 4] = np.nan
    closes.iloc[60:, 5] = np.nan
    return closes


def test_the_audit_finds_each_kind_of_flaw_by_asset_and_close():
    assert {finding[:3] for finding in Audit(pf.load(flawed())).findings} == {
        ("split", "A", 10),
        ("unit", "B", 20),
        ("unit", "B", 30),
        ("clipped", "B", 30),
        ("spike", "C", 40),
        ("flat", "D", 51),
        ("stopped", "E", 117),
        ("delisted", "F", 59),
    }


def test_the_samples_falls_are_not_taken_for_splits():
    sample = pf.dataset("sample").between("2000", "2002")  # AAPL fell 52% in a day, and AMD 32%.
    assert [(found.kind, found.asset) for found in Audit(sample).findings] == [("jump", "AAPL")]


def test_invented_prices_are_not_doubted_but_clipping_is_reported():
    assert Audit(pf.synthetic.cover(30)).findings == []
    assert {found.kind for found in Audit(pf.synthetic.cover(30, factor=100)).findings} == {
        "clipped"
    }


def test_findings_reach_inspect_the_terminal_json_and_the_report(cli):
    flawed().to_csv("prices.csv")
    shown = cli("inspect", "--prices", "prices.csv").out
    run = cli("backtest", "--prices", "prices.csv", "--json", "--report", "report.html")
    for text in (shown, run.err, " ".join(run.json["warnings"]), Path("report.html").read_text()):
        assert "unadjusted split" in text
        assert "A 2024-01-29" in text
    assert "Frequency: daily" in shown
    assert len(run.json["warnings"]) == 7


def test_inspect_lists_each_assets_listing_and_gaps(cli):
    (gapped, _) = cli("inspect", "--prices", CASES / "gap.csv", "--json").json["listings"]
    assert list(gapped.values()) == ["A", "2024-01-15", "2024-01-20", 1, 2, 0]


def test_a_wide_market_resamples_to_the_ratios_of_its_last_closes():
    dates = pd.bdate_range("2024-01-01", periods=70)
    closes = pd.DataFrame(np.random.default_rng(0).uniform(90, 110, (70, 300)), dates)
    closes.iloc[3::5, 7] = np.nan
    ends = closes.groupby(dates.to_period("W")).last().to_numpy()
    weekly = pf.load(closes, kind="prices").resample("weekly")
    assert weekly.relatives == pytest.approx(ends[1:] / ends[:-1])
