import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numpy.testing import assert_array_equal

import portfolio as pf
from tests.depth import examples
from tests.support import random_relatives, real_closes, seeds


def assert_same_panels(saved, live):
    assert (saved.assets, saved.panels.keys()) == (live.assets, live.panels.keys())
    assert_array_equal(saved.dates, live.dates)
    for name, panel in live.panels.items():
        rows = slice(int(panel.is_move), None)  # No period leads up to the first close.
        assert_array_equal(saved.panels[name].values[rows], panel.values[rows], name)


def test_the_layout_and_its_closes_alone(yahoo, cli):
    assert "3 closes of 2 tickers" in cli("fetch", "MSFT", "AAPL", "-o", "all.csv").out
    bars = [f"{t} {field}" for t in ("MSFT", "AAPL") for field in ("Open", "High", "Low", "Volume")]
    assert pd.read_csv("all.csv").columns.tolist() == ["Date", "MSFT", "AAPL", *bars]
    assert cli("fetch", "MSFT", "AAPL", "--closes-only", "-o", "closes.csv").status == 0
    assert Path("closes.csv").read_text().split() == [  # As the first release wrote it.
        "Date,MSFT,AAPL",
        "2024-01-15,50.0,100.0",
        "2024-01-16,50.0,200.0",
        "2024-01-17,50.0,100.0",
    ]
    assert pf.load("closes.csv").relatives.tolist() == [[1, 2], [1, 0.5]]


def test_a_snapshot_reproduces_the_run_exactly(yahoo, cli, backtest):
    for seed, (symbol, start) in enumerate([("A", "2020-01-01"), ("B", "2020-02-03")]):
        closes = (50 * random_relatives(seed, 90, 1).cumprod()).tolist()
        yahoo.add(symbol, [*closes[:9], None, *closes[9:]], start, currency="GBp")
    assert cli("fetch", "B", "A", "--start", "2020-01-06", "-o", "prices.csv").status == 0
    live = backtest("B", "A", "--start", "2020-01-06").json
    saved = backtest("--prices", "prices.csv").json
    for key in ("assets", "strategies", "bcrp", "findings"):
        assert live[key] == saved[key]


@pytest.mark.parametrize("symbols", ["^GSPC", "LOW OPEN", "T ^GSPC BRK-B 7203.T EURUSD=X", "PRICE"])
def test_awkward_tickers_come_back(yahoo, cli, symbols):
    for seed, symbol in enumerate(symbols.split()):
        closes = 50 * random_relatives(seed, 30, 1, 0.003).cumprod()
        yahoo.add(symbol, closes.tolist(), instrument="INDEX" if "^" in symbol else "EQUITY")
    assert cli("fetch", *symbols.split(), "-o", "prices.csv").status == 0
    assert_same_panels(pf.load("prices.csv"), pf.download(symbols))


@examples(15)
@given(seeds)
def test_any_span_of_ragged_bars_comes_back_as_its_notes_say(yahoo, cli, seed):
    rng, table = np.random.default_rng(seed), real_closes(seed, days=60, n=3).replace(0, np.nan)
    start, end = (str(day.date()) for day in table.index[[rng.integers(25), rng.integers(35, 60)]])
    symbols = table[start:end].dropna(how="all", axis=1).columns.tolist()
    for symbol in symbols:
        closes = table[symbol].dropna()
        traded = closes.to_numpy() * 1.3
        spreads = {"open": rng.uniform(0.99, 1.01, len(traded)), "high": 1.02, "low": 0.98}
        bars = {name: (traded * spread).tolist() for name, spread in spreads.items()}
        yahoo.add(symbol, closes.tolist(), days=closes.index, traded=traded.tolist(), bars=bars)
    span = "--start", start, "--end", end
    told = cli("fetch", *symbols, *span, "--no-repair", "--refresh", "-o", "prices.csv").err
    advised = dict(re.findall(r"--(start|end)\s+([\d-]+)", told))
    live = pf.download(symbols, start, end, no_repair=True)
    assert_same_panels(pf.load("prices.csv", **advised), live)
