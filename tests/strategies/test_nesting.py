"""mix, flh and band, around built-in strategies and users' own."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

import portfolio as pf
from portfolio.strategies import FLH, Band, Mix
from portfolio.strategies.catalogue import build
from tests.strategies.restated import decisions
from tests.support import ROOT, final, frame, market_of, ragged_closes, random_relatives, seeds

RELATIVES = random_relatives(1, periods=45, n=3, spread=0.2)
EXPERTS = ["bah", "ons2006", "olmar"]


class Dated(pf.Strategy):
    """Uses all that only a plain class can, and spoils what it is given."""

    def update(self, day):
        day.ratios[:] = 0
        best = day.window(3).prod(axis=0).argmax()
        return {self.assets[best]: 1} if day.date is None or day.date.day % 2 else day.held


class Aliased(pf.Strategy, compiled=True):
    def start(self, n):
        self.total = self.same = np.ones(n)
        self.pair = (np.zeros(n), 2.0)

    def update(self, day):
        self.total += day.ratios
        self.pair[0][day.t % len(self.total)] += self.pair[1]
        weights = self.same + self.pair[0]
        return weights / weights.sum()


def alone(experts, relatives):
    portfolios = np.array([decisions(expert, relatives) for expert in experts])
    return portfolios, np.vecdot(portfolios[:, :-1], relatives).T


@given(seeds)
def test_a_wealth_weighted_mix_ends_at_its_experts_mean(seed):
    market = market_of(random_relatives(seed))
    assert final(market, "mix") == pytest.approx(np.mean([final(market, e) for e in EXPERTS]))


def test_an_expert_far_behind_is_not_lost():
    relatives = np.repeat([[1, 0.1], [0.1, 1]], [400, 900], axis=0)
    result = pf.backtest(market_of(relatives), "mix:crp:0=1+crp:1=1")
    assert result.log_wealth.iloc[-1].item() == pytest.approx(400 * math.log(0.1) - math.log(2))


@pytest.mark.parametrize("weighting", ["hedge", "ons"])
def test_other_weightings(weighting):
    portfolios, growth = alone(EXPERTS, RELATIVES)
    shares = np.vstack([np.ones(3), growth.cumprod(axis=0) ** 4])
    shares = (
        shares / shares.sum(axis=1, keepdims=True)
        if weighting == "hedge"
        else decisions("ons2006", growth)
    )
    asked = decisions(f"mix:weighting={weighting},eta=4", RELATIVES)
    assert_allclose(asked, np.einsum("tk,ktn->tn", shares, portfolios), atol=1e-10)


def test_a_plain_class_mixes_with_compiled_ones():
    closes = frame(**dict(zip("ABC", RELATIVES.cumprod(axis=0).T, strict=True)))
    expected = (final(closes, Dated) + final(closes, "eg")) / 2
    assert final(closes, Mix(experts=[Dated, "eg"])) == pytest.approx(expected)
    assert final(closes, Band(strategy=Mix(experts=[Dated, "eg"]), width=0)) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("inner", ["ons", Dated, Aliased], ids=str)
def test_flh_is_its_copies_run_alone(inner):
    asked, periods = decisions(FLH(strategy=inner), RELATIVES), len(RELATIVES)
    copies = {first: decisions(inner, RELATIVES[first - 1 :]) for first in range(1, periods + 1)}
    shares = {1: 1.0}
    for t in range(1, periods):
        earned = {i: p * copies[i][t - i] @ RELATIVES[t - 1] for i, p in shares.items()}
        shares = {i: t / (t + 1) * p / sum(earned.values()) for i, p in earned.items()}
        shares[t + 1] = 1 / (t + 1)
        shares = {i: p for i, p in shares.items() if t + 1 <= i + 4 * math.gcd(i, 1024) + 1}
        shares = {i: p / sum(shares.values()) for i, p in shares.items()}
        expected = sum(p * copies[i][t + 1 - i] for i, p in shares.items())
        assert_allclose(asked[t], expected, atol=1e-10)


def test_flh_follows_a_change_of_regime():
    market = market_of(np.repeat([[1, 0.5], [0.5, 1]], 1000, axis=0))
    regret = pf.backtest(
        market, {"ons": "ons:gamma=1,epsilon=1", "flh": "flh:(ons:gamma=1,epsilon=1)"}
    ).summary()["regret"]
    assert regret["flh"] < min(regret["ons"], 0) - 100


def test_the_band_by_hand():
    """A drifts to 5/9 and then to 2/3, which is 1/6 from the target."""
    closes = frame(A=[100, 125, 200, 100], B=[1, 1, 1, 1])
    (weights,) = pf.backtest(closes, "band:ucrp,width=0.1").weights.values()
    assert weights["A"].tolist() == pytest.approx([1 / 2, 5 / 9, 1 / 2])


def test_the_band_measures_against_the_target_after_limits():
    closes = frame(A=[100, 101, 102, 103], B=[1, 1, 1, 1], C=[1, 1, 1, 1])
    (track,) = pf.backtest(
        closes, "band:(crp:A=8,B=1,C=1)", max_weight=0.5
    )._comparison.tracks.values()
    assert track.turnover.tolist() == pytest.approx([1, 0, 0])


@pytest.mark.parametrize(("rules", "close"), [({"lag": 3}, 8), ({"rebalance": 7}, 7)])
def test_the_band_allows_for_an_order_on_its_way(rules, close):
    closes = frame(
        A=[100] * 5 + [200, 201, 202, 203, 204, 205, 206, 207, 208, 209, 210], B=[1] * 16
    )
    assert np.flatnonzero(
        pf.backtest(closes, "band", **rules)._comparison.tracks["band"].turnover
    ).tolist() == [0, close]


def test_a_band_or_fractions_inside_a_mixture_act_as_they_do_alone():
    closes, experts = pd.DataFrame(RELATIVES.cumprod(axis=0)), ["band:eg,width=0.1", "crp:0=0.6"]
    for cash in (None, 0.5):
        alone = [final(closes, expert, cash=cash) for expert in experts]
        assert final(closes, Mix(experts=experts), cash=cash) == pytest.approx(np.mean(alone))


def test_the_band_ignores_weight_on_what_is_not_listed():
    closes = frame(A=[100, 101, 102, 103], B=[1, 1, 1, 1], C=[np.nan, np.nan, np.nan, 1])
    assert not pf.backtest(closes, "band")._comparison.tracks["band"].turnover[1:].any()


@given(seeds)
def test_a_band_of_no_width_changes_nothing(seed):
    closes = ragged_closes(seed)
    assert final(closes, "band:width=0", cost_bps=9) == pytest.approx(final(closes, cost_bps=9))


def test_from_the_command_line(backtest):
    file = ROOT / "strategies/momentum.py"
    inside = ["eg:eta=1e+0", f"{file}:decay=0.5", "olmar:window=3,epsilon=5"]
    options = [word for one in inside for word in ("-s", one)]
    options += ["-s", f"mix:{inside[0]}+{inside[1]}+({inside[2]})"]
    *parts, whole = backtest("--prices", ROOT / "data/prices.csv", *options).wealth.values()
    assert whole == pytest.approx(np.mean(parts))


@pytest.mark.parametrize(
    "text",
    [
        "mix:experts=eg+(olmar:window=3,epsilon=5),weighting=ons",
        "flh:strategy=(mix:experts=bah+eg)",
    ],
)
def test_a_label_builds_the_same_strategy(text):
    assert build(text).label == text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("mix:eg+nope", "no strategy 'nope'"),
        ("mix:(eg+ons", "brackets"),
        ("mix:experts=", "must be strategies joined by +"),
        ("band:eg+ons", "must be one strategy"),
        ("mix:eg,ons", "experts is given twice"),
        ("band:olmar:window=3,epsilon=2", "band has no parameter 'epsilon'"),
        ("mix:ucrp+bad.py", "Run each alone"),
        ("all:eta=2", "many strategies"),
    ],
)
def test_mistakes_are_named(text, cause, backtest):
    Path("bad.py").write_text(
        "import portfolio as pf\n"
        "class Bad(pf.Strategy):\n"
        "    def update(self, day): return [1.1, -0.1, 0]\n"
    )
    assert cause in backtest("--prices", ROOT / "data/prices.csv", "-s", text).error


class Halfway(pf.Strategy):
    def start(self, n):
        self.one, self.other = self.hire(pf.strategies.OGD), self.hire(pf.strategies.BAH())

    def update(self, day):
        return (self.one.advise(day) + self.other.advise(day)) / 2


class CompiledHalfway(Halfway, compiled=True):
    pass


@pytest.mark.parametrize("cls", [Halfway, CompiledHalfway])
def test_a_users_class_can_hire_any_strategy(cls):
    market = pf.dataset("sample").between(2022)
    weights = pf.backtest(market, {"ours": cls, "ogd": "ogd", "bah": "bah"}).weights
    assert_allclose(weights["ours"], (weights["ogd"] + weights["bah"]) / 2, atol=1e-12)


def test_starting_one_by_hand_is_told_how_to_hire_it():
    class ByHand(pf.Strategy):
        def start(self, n):
            pf.strategies.OGD().start(n)

    with pytest.raises(pf.StrategyError, match=r"self\.hire"):
        pf.backtest(pf.dataset("sample").between(2022), ByHand)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("band:crp:A=60,B=40", "band:(crp:A=60,B=40)"),
        ("mix:eg+olmar:window=3,epsilon=5", "mix:eg+(olmar:window=3,epsilon=5)"),
    ],
)
def test_an_inner_parameter_outside_brackets_gets_the_text_that_works(typed, meant):
    with pytest.raises(pf.InputError) as refusal:
        build(typed)
    assert str(refusal.value).endswith(f"'{meant}'")
    assert build(meant).label.endswith(meant.partition(":")[2])


def test_a_misspelled_parameter_of_the_wrapper_is_not_taken_for_an_inner_one():
    with pytest.raises(pf.InputError, match="Did you mean 'width'"):
        build("band:olmar:window=3,widht=0.1")


def nested(depth):
    return "ucrp" if depth == 0 else f"mix:({nested(depth - 1)})+bah"


def test_deep_nesting_is_described_at_once_and_deeper_is_refused():
    deep = build(nested(32))
    assert (deep.label.count("mix"), repr(deep).count("Mix")) == (32, 32)
    with pytest.raises(pf.InputError, match="at most 32 brackets deep"):
        build(nested(33))


def test_copies_that_flh_starts_in_a_stream_know_each_later_date():
    seen = []

    class Dated(pf.Strategy):
        def update(self, day):
            seen.append((day.close, f"{day.date:%d}"))
            return day.held

    stream = pf.Stream(pf.strategies.FLH(strategy=Dated()), ["A", "B"])
    for day in ("15", "16", "17", "18", "19"):
        stream.push([100, 50], date=f"2024-01-{day}")
    assert set(seen) == {(1, "16"), (2, "17"), (3, "18"), (4, "19")}
