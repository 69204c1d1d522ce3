import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal

import portfolio as pf
from portfolio.market.yahoo.scraper import Scraper
from tests.depth import examples
from tests.support import random_relatives, seeds

PRICES = ["open", "high", "low", "close", "adjusted"]
EX_DAY, DAYS = 40, 80


def sound(seed=0, dividend=0.0):
    """Bars near 50, which drop by any dividend on `EX_DAY`. Also gives its amount by row."""
    adjusted = 50 * random_relatives(seed, DAYS, 1, 0.005).cumprod()
    close = adjusted / np.where(np.arange(DAYS) < EX_DAY, 1 - dividend, 1)
    volume = np.random.default_rng(seed).integers(900, 1100, DAYS) * 1000.0
    bars = pd.DataFrame(np.outer(close, [1.001, 1.004, 0.996, 1]), columns=PRICES[:4])
    paid = {EX_DAY: dividend * close[EX_DAY - 1]} if dividend else {}
    return bars.assign(adjusted=adjusted, volume=volume), paid


def serve(yahoo, bars, **more):
    yahoo.add(
        "X", bars.adjusted.tolist(), bars=bars.drop(columns="adjusted").to_dict("list"), **more
    )


def moves(bars):
    return (bars.adjusted / bars.adjusted.shift()).to_numpy()[1:, None]


def serve_in_two_units(yahoo):
    """Gives the true growth, which is a hundredth of the one served."""
    true, _ = sound()
    bars = true.copy()
    bars.loc[:29, PRICES] /= 100
    serve(yahoo, bars, currency="GBp")
    return true.adjusted.iloc[-1] / true.adjusted[0]


@examples(8)
@given(seeds)
def test_sound_histories_stay_exactly_as_they_are(yahoo, seed):
    bars, paid = sound(seed, dividend=(1 + seed % 5) / 100)
    serve(yahoo, bars, dividends=paid, splits={60: 2}, currency=["USD", "GBp"][seed % 2])
    market, served = pf.download("X", refresh=True), pf.download("X", no_repair=True)
    assert market.warnings == ()
    assert_allclose(market.relatives, moves(bars), rtol=1e-12)
    for name, panel in served.panels.items():
        assert_array_equal(market.panels[name].values, panel.values)


def test_a_real_crash_is_not_taken_for_a_split(yahoo):
    bars, _ = sound()
    bars.loc[30:, PRICES] /= 2
    bars.loc[30, "volume"] *= 8
    serve(yahoo, bars, splits={60: 2})
    assert_allclose(pf.download("X").relatives, moves(bars))


@pytest.mark.parametrize("adjustment", [0, 0.0003])
def test_a_dividend_that_is_missing_or_a_hundredth_of_its_size(yahoo, adjustment):
    true, paid = sound(dividend=0.03)
    factor = np.where(np.arange(DAYS) < EX_DAY, 1 - adjustment, 1)
    serve(yahoo, true.assign(adjusted=true.close * factor), dividends=paid, currency="GBp")
    market = pf.download("X")
    assert_allclose(market.relatives, moves(true), rtol=1e-4)
    assert "X was repaired: the adjustment for dividends on 2024-03-11" in market.warnings[0]
    assert pf.download("X", end="2024-03-01").warnings == ()


def test_a_capital_gain_that_is_counted_twice(yahoo):
    true, paid = sound(dividend=0.1)
    twice = true.close * np.where(np.arange(DAYS) < EX_DAY, 0.8, 1)
    serve(yahoo, true.assign(adjusted=twice), dividends=paid, gains=paid, instrument="MUTUALFUND")
    assert_allclose(pf.download("X").relatives, moves(true))


def test_a_fund_with_only_a_true_capital_gain_is_sound(yahoo):
    true, paid = sound(dividend=0.1)
    serve(yahoo, true, gains=paid, instrument="MUTUALFUND")
    market = pf.download("X")
    assert market.warnings == ()
    assert_allclose(market.relatives, moves(true))


def test_a_split_that_was_not_applied(yahoo):
    true, _ = sound()
    bars = true.copy()
    bars.loc[:49, PRICES] *= 4
    bars.loc[:49, "volume"] /= 4
    serve(yahoo, bars, splits={50: 4})
    market = pf.download("X")
    assert_allclose(market.relatives, moves(true))
    assert_allclose(market.panels["value_traded"].values[:, 0], true.close * true.volume)
    assert "50 closes from 2024-01-15 to 2024-03-22 times 0.25, for a bad" in market.warnings[0]


@pytest.mark.parametrize("size", [0.01, 100])
@pytest.mark.parametrize("fields", [PRICES, ["close", "adjusted"]])
@pytest.mark.parametrize("rows", [[30], [30, 31, 32], [DAYS - 1]])
def test_stray_closes_in_another_unit(yahoo, size, fields, rows):
    true, _ = sound()
    bars = true.copy()
    bars.loc[rows, fields] *= size
    serve(yahoo, bars, quote=true.close.iloc[-1])
    market = pf.download("X")
    assert_allclose(market.relatives, moves(true))
    assert_allclose(market.traded[0]["X"], true.close)
    assert f"times {1 / size:g}, for a wrong unit" in market.warnings[0]


@examples(15)
@given(seeds)
def test_pounds_among_pence_are_repaired_even_on_busy_days(yahoo, seed):
    true, _ = sound(seed)
    rng, bars = np.random.default_rng(seed), true.copy()
    in_pounds = (rng.random(DAYS) < 0.05).cumsum() % 2 == seed % 2
    bars.loc[in_pounds, PRICES] /= 100
    bars["volume"] *= rng.choice([1, 4], DAYS, p=[0.8, 0.2])
    serve(yahoo, bars, currency="GBp", quote=true.close.iloc[-1])
    market = pf.download("X", refresh=True)
    assert_allclose(market.relatives, moves(true))
    assert_allclose(market.traded[0]["X"], true.close / 100)


def test_a_real_fall_of_99_percent_in_dollars_stays(yahoo):
    bars, _ = sound()
    bars.loc[30:, PRICES] /= 100
    bars.loc[30, "volume"] *= 50
    serve(yahoo, bars, quote=bars.close.iloc[-1])
    assert_allclose(pf.download("X").relatives, moves(bars))


def test_the_switch_holds_for_assets_benchmarks_and_snapshots(yahoo, cli, backtest):
    growth = serve_in_two_units(yahoo)
    yahoo.add("FLAT", [5] * DAYS, currency="GBP")
    for switch, expected in ([], growth), (["--no-repair"], 100 * growth):
        run = "-s", "bah", *switch
        result = backtest("FLAT", "--benchmark", "X", *run).json
        assert result["benchmark"]["wealth"] == pytest.approx(expected)
        assert ("X was repaired" in str(result["warnings"])) == (not switch)
        assert backtest("X", *run).wealth["bah"] == pytest.approx(expected)
        assert cli("fetch", "X", *switch, "-o", "x.csv").status == 0
        assert pf.load("x.csv").relatives.prod() == pytest.approx(expected)
    assert sorted(yahoo.asked) == ["FLAT", "X"]


def test_an_unrepaired_entry_never_stands_in_for_a_repaired_one(yahoo):
    growth = serve_in_two_units(yahoo)
    assert pf.download("X", no_repair=True).relatives.prod() == pytest.approx(100 * growth)
    yahoo.tunnel_status, yahoo.failures["X"] = 503, [503] * 50
    with pytest.raises(pf.InputError, match="cache has X unrepaired"):
        pf.download("X")
    yahoo.tunnel_status, yahoo.failures["X"] = 200, []
    assert pf.download("X").relatives.prod() == pytest.approx(growth)


def test_a_recent_shift_of_level_is_repaired_once_hourly_prices_arrive(yahoo):
    true, _ = sound()
    days = pd.bdate_range(end=pd.Timestamp.now().date(), periods=DAYS + 9)[:DAYS]
    serve(yahoo, true, days=days)
    hourly, bars = yahoo.charts["X"], true.copy()
    bars.loc[:39, PRICES] *= 15
    bars.loc[:39, "volume"] //= 15
    serve(yahoo, bars, days=days)
    yahoo.hourly["X"] = 503
    with pytest.raises(pf.InputError, match="needed only for the repair"):
        pf.download("X")
    yahoo.hourly["X"] = hourly
    assert_allclose(pf.download("X").relatives, moves(true))
    yahoo.hourly["X"] = 404
    assert_allclose(pf.download("X", refresh=True).relatives, moves(bars))


def test_a_repair_that_cannot_run_says_so(yahoo, monkeypatch):
    def fail(*_):
        raise failure

    monkeypatch.setattr(Scraper, "repaired", fail)
    failure = ImportError
    with pytest.raises(pf.InputError, match=r"pip install .yfinance\[repair\]"):
        pf.download("MSFT")
    failure = IndexError
    assert "MSFT is not repaired" in pf.download("MSFT").warnings[0]
