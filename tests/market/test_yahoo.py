import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import portfolio as pf
from portfolio.market.yahoo import history
from tests.support import ROOT, random_relatives, run_python


def age(symbol, days):
    replace(history.cached(symbol), fetched=time.time() - days * 86400, expires=0).save()


def test_two_real_processes_at_once_get_adjusted_closes_in_the_order_asked(yahoo):
    yahoo.add("BRK-B", [9, 9, 9])
    yahoo.add("^GSPC", [9, 9, 9])
    Path("more.txt").write_text("\ufeff# an index\n^gspc, aapl\n", "utf-8")
    command = "-m portfolio backtest msft,aapl BRK-B @more.txt --start 2015 --end 2024-01-17 --json"
    with ThreadPoolExecutor() as pool:
        for done in pool.map(lambda _: run_python(*command.split(), "-s", "ucrp"), range(2)):
            result = json.loads(done.stdout or pytest.fail(done.stderr))
            assert result["assets"] == ["MSFT", "AAPL", "BRK-B", "^GSPC"]
            assert result["strategies"][0]["wealth"] == pytest.approx(1.25 * 0.875)
    assert len(list(Path("reports").iterdir())) == 2


def test_ticker_files(yahoo):
    Path("index.csv").write_text('Name,Symbol\n"Apple, Inc.",AAPL\nMicrosoft,MSFT\n')
    assert pf.download("@index.csv").assets == ("AAPL", "MSFT")
    with pytest.raises(pf.InputError, match="no prices for JPM, JNJ, KO, PG, XOM, WMT"):
        pf.download([f"@{ROOT}/data/tickers.txt"])


def test_downloads_run_in_parallel(yahoo):
    yahoo.together = threading.Barrier(2)
    assert pf.download("AAPL MSFT").periods == 2
    assert not yahoo.together.broken


def test_each_exchange_keeps_its_own_dates(yahoo):
    yahoo.add("NZ", [1, 2, 3], zone="Pacific/Auckland", opens="10:00:00")
    assert pf.download(["NZ", "MSFT"]).span() == "2024-01-15 to 2024-01-17"


def test_the_bar_of_an_open_session_is_left_out(yahoo):
    ends = pd.Timestamp.now("UTC") + pd.Timedelta(minutes=5)
    days = pd.date_range(end=ends.date(), periods=3)
    settings = {"days": days, "zone": "UTC", "opens": "00:00:00"}
    yahoo.add("LIVE", [10, 11, 12], session_ends=ends.timestamp(), **settings)
    assert pf.download("LIVE").dates[-1] == days[1]


def test_each_failure_has_its_own_message(yahoo, backtest, monkeypatch):
    assert "Unknown ticker: Yahoo has no prices for NOPE, NADA" in backtest("AAPL,NOPE,NADA").error
    assert "AAPL has no prices in the range" in backtest("AAPL", "--end", "2020").error
    for status, words in [(429, "limiting the rate"), (503, "outage (HTTP 503"), (401, "refused")]:
        yahoo.failures["MSFT"] = [status] * 50
        assert words in backtest("MSFT").error
    yahoo.server_close()
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:9")
    offline = run_python("-m", "portfolio", "backtest", "MSFT")
    assert offline.returncode == 2
    assert all(words in offline.stderr for words in ("no network", "--dataset sample", "--prices"))


@pytest.mark.parametrize("symbol", ["../x", "A?b=c", "A/B", "US0378331005", "prices.csv"])
def test_what_is_no_ticker_never_reaches_a_url(yahoo, symbol):
    with pytest.raises(pf.InputError, match=r"not a ticker|ISIN|prices"):
        pf.download([symbol])
    assert yahoo.asked == []


@pytest.mark.parametrize("status", [429, 502])
def test_passing_trouble_is_waited_out(yahoo, backtest, status):
    yahoo.add(symbol := f"NEW{status}", [4, 5, 6])
    yahoo.failures[symbol] = [status] * 4
    outcome = backtest(symbol)
    assert outcome.wealth["bah"] == pytest.approx(1.5)
    assert outcome.err.count("trying again") == 2


def test_the_cache_serves_reruns_and_outages_and_says_its_age(yahoo, backtest):
    first = backtest("AAPL", "MSFT").wealth
    yahoo.asked.clear()
    again = backtest("AAPL", "MSFT")
    assert (again.wealth, yahoo.asked) == (first, [])
    assert "from the cache, 0 minutes old" in again.err
    age("AAPL", days=3)
    yahoo.failures["AAPL"] = [500] * 99
    stale = backtest("AAPL", "MSFT")
    assert stale.wealth == first
    assert "AAPL is from the cache, 3 days old" in stale.json["warnings"][0]
    assert "outage" in backtest("AAPL", "--refresh").error


@pytest.mark.parametrize("renewal", ["expiry", "refresh", "damage"])
def test_renewal_replaces_the_whole_history(yahoo, renewal):
    pf.download("MSFT")
    yahoo.add("MSFT", [49, 49, 49, 49])  # A dividend has restated every close.
    if renewal == "expiry":
        age("MSFT", days=1)
    elif renewal == "damage":
        (entry,) = Path("cache/yahoo").iterdir()
        entry.write_bytes(entry.read_bytes().replace(b"\x49\x40", b"\x59\x40", 1))
    assert_allclose(pf.download("MSFT", refresh=renewal == "refresh").relatives, [[1]] * 3)


def test_a_snapshot_reproduces_the_run_exactly(yahoo, cli, backtest):
    for seed, (symbol, start) in enumerate([("A", "2020-01-01"), ("B", "2020-02-03")]):
        closes = (50 * random_relatives(seed, 90, 1).cumprod()).tolist()
        yahoo.add(symbol, [*closes[:9], None, *closes[9:]], start, currency="GBp")
    assert cli("fetch", "B", "A", "--start", "2020-01-06", "-o", "prices.csv").status == 0
    live, saved = (
        backtest("B", "A", "--start", "2020-01-06").json,
        backtest("--prices", "prices.csv").json,
    )
    for key in ("assets", "strategies", "bcrp", "findings"):
        assert live[key] == saved[key]


def test_currencies_are_converted_at_the_latest_known_rate(yahoo):
    london = {"zone": "Europe/London", "opens": "00:00:00"}
    yahoo.add("VOD.L", [200, 200, 200], currency="GBp")
    yahoo.add("7203.T", [1000, 1000, 1000], currency="JPY", zone="Asia/Tokyo")
    yahoo.add("GBPUSD=X", [1.0, None, 1.5], **london)
    yahoo.add("JPY=X", [100, 200, 200], currency="JPY", **london)
    assert_allclose(pf.download("MSFT VOD.L 7203.T").relatives, [[1, 1, 0.5], [1, 1.5, 1]])
    assert_allclose(pf.download("VOD.L MSFT").relatives, [[1, 1], [1, 1 / 1.5]])
    in_yen = pf.download("VOD.L", currency="jpy")
    assert_allclose(in_yen.traded[0]["VOD.L"], [200, 400, 600])
    with pytest.raises(pf.InputError, match="no exchange rate for XYZ"):
        pf.download("MSFT", currency="XYZ")


def test_closes_before_any_rate_or_without_adjustment_are_reported(yahoo):
    yahoo.add("SAP.DE", [10, 10, 10], currency="EUR", adjusted=False)
    yahoo.add("EURUSD=X", [1.0, 1.1], start="2024-01-16")
    market = pf.download("MSFT SAP.DE")
    assert "SAP.DE: 1 close left out" in market.warnings[0]
    assert "no adjusted close for SAP.DE" in market.warnings[1]
    assert_allclose(market.relatives[:, 1], [1, 1.1])
