"""Mangled input gives a result or one clear message, and never another exception."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import portfolio as pf
from portfolio.market.holdings import read_holdings
from portfolio.strategies.catalogue import build
from tests.depth import examples
from tests.market.test_holdings import EXPORTS
from tests.support import LAYOUTS, ON_CLOSES, ROOT, market_of, random_relatives

JUNK = [b"", b",", b";", b"\t", b"\n", b"\r", b'"', b" ", b"-", b".", b"/", b"%", b"\0", b"\xff"]
JUNK += [b"nan", b"inf", b"1e999", b"0", b"-1", b"Date", b"AAA", b"CASH", b"2024-01-02", b"9" * 30]
VALUES = ["0", "1", "2", "-1", "0.5", "1e-300", "1e300", "1e9", "nan", "none", "", "x", "(", "eg+"]
MARKET = market_of(random_relatives(0, periods=12, n=3))


@st.composite
def mangled(draw, files):
    pieces = re.split(rb"([,;\n])", draw(st.sampled_from(files)).read_bytes())
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, 30) | st.integers(0, len(pieces)))
        pieces[at : at + draw(st.sampled_from([0, 1, 1, 2, 9, 9999]))] = [
            draw(st.sampled_from(JUNK))
        ]
    return b"".join(pieces)


@given(mangled([*sorted(LAYOUTS.glob("*.csv")), *sorted(LAYOUTS.glob("*/AAA.csv"))]))
@examples(300)
def test_price_files(content):
    Path("prices.csv").write_bytes(content)
    with suppress(pf.InputError):
        market = pf.load("prices.csv")
        assert np.isfinite(market.relatives).all()
        assert market.relatives.min() >= 0
        assert market.dates is None or market.dates.is_monotonic_increasing


@pytest.fixture(scope="module")
def result():
    return pf.backtest(pf.load(ROOT / "data/prices.csv"), "ucrp", cost_bps=10)


@given(content=mangled([ROOT / "data/holdings.csv"]))
@examples(200)
def test_holdings(content, result):
    Path("holdings.csv").write_bytes(content)
    with suppress(pf.InputError):
        orders = result.orders("holdings.csv")
        assert np.isfinite(orders.table.to_numpy(float)).all()
        assert orders.cash >= 0


@given(st.sampled_from([*EXPORTS.values()]), st.data())
@examples(300)
def test_position_exports(text, data):
    (path := Path("positions.csv")).write_text(text, "utf-8")
    path.write_bytes(data.draw(mangled([path])))
    with suppress(pf.InputError):
        assert all(name and isinstance(n, float) for name, n in read_holdings(path).items())


@given(content=mangled([ROOT / "data/sectors.csv"]))
@examples(100)
def test_groups(content, result):
    Path("groups.csv").write_bytes(content)
    with suppress(pf.InputError):
        assert pf.backtest(result.market, "ucrp", groups="groups.csv").final_wealth["ucrp"] > 0


@given(
    st.lists(st.sampled_from([*":=,+() ", "mix", "eg", "eta", "crp", ".py", "1", "\0"]), max_size=9)
)
@examples(500)
def test_strategy_text(pieces):
    with suppress(pf.PortfolioError):
        label = build("".join(pieces)).label
        assert build(label).label == label


@pytest.mark.parametrize("name", [name for name in ON_CLOSES if name != "crp"])
def test_a_parameter_that_is_accepted_works(name):
    for key in ON_CLOSES[name].parameters:
        for value in VALUES:
            try:
                strategy = build(f"{name}:{key}={value}")
            except pf.InputError:
                continue
            if strategy.state_size(12, 3) < 1e7:
                assert pf.backtest(MARKET, strategy).wealth.iloc[-1].item() > 0, (key, value)
