"""Money, fills and leverage, held to the share-by-share ledger."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import portfolio as pf
from tests.depth import examples
from tests.engine.share_ledger import COSTS, Ledger
from tests.support import Scripted, random_bars, random_members, real_closes, seeds, with_bars

CAPITAL = 10_000
_WEEKS = pd.date_range("2023-12-01", "2024-04-01", freq="5D")
VARYING = pd.Series(np.random.default_rng(0).uniform(0, 0.9, len(_WEEKS)), _WEEKS)
OPTIONS = {
    "capital": {},
    "deposits": {"contribute": 2500},
    "withdrawals": {"contribute": -400},
    "fee": {"fee": 4},
    "min-trade": {"min_trade": 150},
    "impact": {"impact": 1.5},
    "next-open": {"fill": "next-open"},
    "max-turnover": {"max_turnover": 0.15},
    "leverage": {"leverage": 1.6, "margin_rate": 0.6},
    "short": {"short": True, "borrow_rate": 0.3},
    "varying rates": {"cash": VARYING / 2, "margin_rate": VARYING, "borrow_rate": VARYING / 3},
}
KINDS = st.sampled_from(["ucrp", "bah", "crp", "scripted"])
RULES = st.fixed_dictionaries(
    {
        "rebalance": st.sampled_from([1, 1, 3, "weekly", "never"]),
        "lag": st.sampled_from([0, 0, 2]),
        "delisting_return": st.sampled_from([0.0, -0.3]),
        "cash": st.sampled_from([None, None, 0.5]),
    }
)
MIXTURES = st.lists(st.sampled_from(list(OPTIONS)), min_size=2, max_size=7, unique=True)


def case(kind, seed, rules, names):
    """The closes and bars, each side's strategy, and the settings."""
    for name in names:
        rules = rules | OPTIONS[name]
    rng, closes = np.random.default_rng(seed), real_closes(seed)
    is_signed = "leverage" in rules or "short" in rules
    assets = [*closes, *["CASH"] * (rules["cash"] is not None and not is_signed)]
    script = rng.dirichlet(np.full(len(assets), 2.0), len(closes))
    if is_signed:
        script *= rules.get("leverage", 1) * rng.choice([1, 0.9], (len(closes), 1))
        script *= rng.choice([1, -1 if "short" in rules else 1], script.shape)
    fixed = script[0] * (1 if is_signed else rng.choice([1, 0.7]))
    padded = np.c_[script, np.zeros((len(script), int(is_signed and rules["cash"] is not None)))]
    ours, theirs = {
        "crp": (pf.strategies.CRP(weights=dict(zip(assets, fixed, strict=True))), fixed),
        "scripted": (Scripted(script=padded), script),
    }.get(kind, (kind, kind))
    if kind == "crp" and fixed.min() >= 0 and fixed.sum() <= 1 + 1e-9:
        rules = rules | {"leverage": 1, "short": False}
    costs = dict(zip(closes, rng.uniform(0, 100, 5), strict=True))
    rules = rules | {"capital": CAPITAL, "cost_bps": costs}
    return closes, *random_bars(seed, closes), ours, theirs, rules


def check_against_the_ledger(kind, seed, rules, names, has_members=False, opening=0):
    closes, opens, volumes, ours, theirs, rules = case(kind, seed, rules, names)
    members = random_members(seed, closes) if has_members else None
    market, first = with_bars(closes, opens, volumes), closes.index[opening]
    result = pf.backtest(market, {"run": ours}, trade_from=first, members=members, **rules)

    rates = np.array(list(rules.pop("cost_bps").values())) / 1e4
    bars = {"volumes": volumes, "opens": opens if rules.pop("fill", None) else None}
    books = Ledger(closes, theirs, rates, members=members, opening=opening, **bars, **rules)
    alive = int(np.argmin(np.r_[result.balance["run"] > CAPITAL / 5, False]))
    expected = books.run(alive)
    assert_allclose(result.wealth["run"][:alive], expected["wealth"], rtol=1e-9)
    assert_allclose(result.balance["run"][:alive], expected["balance"], rtol=1e-9)
    paid = pd.DataFrame(result._comparison.tracks["run"].paid)[: alive - 1]
    assert_allclose(paid, expected[list(COSTS)][:-1], atol=1e-9 * CAPITAL)


@pytest.mark.parametrize("name", OPTIONS)
@examples(20)
@given(KINDS, seeds, RULES)
def test_each_option_alone_equals_the_ledger(name, kind, seed, rules):
    check_against_the_ledger(kind, seed, rules, [name])


@examples(200)
@given(KINDS, seeds, RULES, MIXTURES, st.booleans(), st.sampled_from([0, 0, 9]))
def test_options_together_equal_the_ledger(kind, seed, rules, names, has_members, opening):
    check_against_the_ledger(kind, seed, rules, names, has_members, opening)


@given(KINDS, seeds, RULES, MIXTURES, st.sampled_from([0, 9]))
def test_a_stream_equals_the_backtest(kind, seed, rules, names, opening):
    closes, opens, volumes, strategy, _, rules = case(kind, seed, rules, names)
    closes.iloc[-1] = closes.ffill().iloc[-1]  # A stream cannot tell that an asset has left.
    opens, volumes = random_bars(seed, closes)
    rules["trade_from"] = closes.index[opening]
    result = pf.backtest(with_bars(closes, opens, volumes), {"run": strategy}, **rules)
    stream, seen = pf.Stream(strategy, closes.columns, **rules), []
    for date, row in closes.iterrows():
        weights = stream.push(row, opens=opens.loc[date], volumes=volumes.loc[date])
        seen.append((stream.wealth, stream.balance))
    whole = np.c_[result.wealth["run"], result.balance["run"]]
    assert_allclose(seen[opening:], whole, rtol=1e-10)
    assert_allclose(weights, result.next_weights["run"], atol=1e-10)
