import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

import portfolio as pf
from tests.depth import examples
from tests.support import (
    final,
    frame,
    market_of,
    ragged_closes,
    random_members,
    random_relatives,
    real_closes,
    seeds,
)

ALL_IN = {"A": "crp:A=1", "B": "crp:B=1"}
# A leads by 4 at close 2. B gains 3 on it by close 4, and is ahead by close 6.
CLOSES = frame(A=[1, 2, 4, 4, 4, 4, 4, 4], B=[1, 1, 1, 3, 3, 6, 6, 12])
GRID = {"window": [2, 3, 6], "epsilon": [1.01, 10]}


def followed(found):
    return [
        (choice.close, found._results.label(choice.trial))
        for choice in found._results.headline.choices
    ]


def test_choices_and_the_cost_of_a_switch_by_hand():
    found = pf.sweep(CLOSES, ALL_IN, train=2, refit=2, cost_bps=100)
    assert followed(found) == [(2, "A"), (6, "B")]
    wealth = found.walk_forward.final_wealth
    assert wealth["walk-forward"] == pytest.approx(2 / 1.01 * 0.99 / 1.01)
    assert wealth["hindsight winner"] == pytest.approx(12 / 1.01)
    assert wealth["ucrp"] == pytest.approx(final(CLOSES[2:], cost_bps=100))


def test_a_rolling_window_forgets_and_a_lag_delays():
    assert followed(pf.sweep(CLOSES, ALL_IN, train=2, refit=2, rolling=True)) == [
        (2, "A"),
        (4, "B"),
    ]
    assert followed(pf.sweep(CLOSES, ALL_IN, train=2, refit=3, lag=1)) == [(3, "A"), (6, "B")]


def test_the_sharpe_score_prefers_the_steady_trial():
    closes = frame(A=[1, 3, 2, 6, 6], B=[1, 1.01, 1.03, 1.04, 1])
    assert followed(pf.sweep(closes, ALL_IN, train=3)) == [(3, "A")]
    assert followed(pf.sweep(closes, ALL_IN, train=3, score="sharpe")) == [(3, "B")]


def test_spans_follow_the_calendar():
    closes = pf.dataset("sample").between("2019", "2021")
    found = pf.sweep(closes, "olmar", GRID, train="6m", refit="1y")
    dates = [closes.when(close) for close in found._results.schedule.closes(closes)]
    assert dates == ["2019-07-02", "2020-07-02", "2021-07-02"]


@given(seeds)
@examples(15)
def test_later_prices_never_change_earlier_choices(seed):
    relatives = random_relatives(seed, periods=80)
    whole, part = (
        pf.sweep(market_of(rows), "olmar", GRID, train=10, refit=7, cost_bps=10).walk_forward
        for rows in (relatives, relatives[:50])
    )
    assert_allclose(whole.wealth["walk-forward"][:41], part.wealth["walk-forward"])


@given(seeds)
@examples(15)
def test_with_one_trial_it_is_that_trial_after_the_first_purchase(seed):
    closes, rules = ragged_closes(seed), {"cost_bps": 30, "rebalance": 3}
    closes.iloc[5] = closes.ffill().iloc[5]  # What is halted at the start could not be bought.
    single = pf.backtest(closes, "olmar", **rules)._comparison.tracks["olmar"]
    stitched = pf.sweep(closes, "olmar", train=5, **rules).walk_forward._comparison.tracks[
        "walk-forward"
    ]
    assert_allclose(stitched.growth[1:], single.growth[6:])


def test_cost_is_a_condition_and_not_a_choice():
    market = market_of(random_relatives(1, periods=90))
    both = pf.sweep(market, "olmar", GRID | {"cost_bps": [40, 0]}, train=20).to_dict()
    for cost, block in zip((0, 40), both["conditions"], strict=True):
        alone = pf.sweep(market, "olmar", GRID, train=20, cost_bps=cost).to_dict()
        assert block["walk_forward"]["wealth"] == alone["walk_forward"]["wealth"]
        assert block["pbo"] == alone["pbo"]
    assert both["walk_forward"] == both["conditions"][1]["walk_forward"]


def test_short_data_gives_trials_and_says_what_is_missing():
    found = pf.sweep(CLOSES, ALL_IN).to_dict()
    assert [trial["wealth"] for trial in found["trials"]] == pytest.approx([4, 12])
    assert found["walk_forward"] is None
    assert any("within train=" in warning for warning in found["warnings"])


def test_each_rerun_equals_a_backtest_on_its_data():
    closes = frame(**dict(zip("ABCD", random_relatives(2).cumprod(axis=0).T, strict=True)))
    rules = {"cost_bps": {"A": 50, "*": 5}, "cash": 0.01}
    options = {"leave_one_out": True, "subsets": 3, "starts": 2, **rules}
    reruns = pf.sweep(closes, "pamr", **options).robustness
    assert reruns["kind"].value_counts().tolist() == [4, 3, 2]
    for row in reruns.itertuples():
        if row.kind == "start":
            data = closes[row.label :]
        else:
            data = (
                closes[row.label.split(", ")]
                if row.kind == "subset"
                else closes.drop(columns=row.label)
            )
        costs = rules | ({} if "A" in data else {"cost_bps": 5})
        assert row.wealth == pytest.approx(final(data, "pamr", **costs))
        assert row.ucrp_wealth == pytest.approx(final(data, "ucrp", **costs))
    pd.testing.assert_frame_equal(reruns, pf.sweep(closes, "pamr", **options).robustness)
    assert not reruns.equals(pf.sweep(closes, "pamr", seed=1, **options).robustness)


@pytest.mark.usefixtures("classic_sets")
def test_pamr_on_nyse_o_rests_on_one_stock(cli):
    said = cli("sweep", "--dataset", "nyse-o", "-s", "pamr", "--robustness", "--no-report").out
    assert "Without kinar, pamr ends at 1.27e8 instead of 5.14e15" in " ".join(said.split())


def test_the_first_choice_waits_for_something_to_buy():
    closes = frame(A=[1, 2, 0, 0, 0, 0, 0], B=[1, 1, None, None, 1, 2, 4])
    found = pf.sweep(closes, ALL_IN, train=2, refit=2)
    assert followed(found) == [(4, "B")]
    assert found.walk_forward.final_wealth["walk-forward"] == pytest.approx(4)


def test_a_switch_on_a_holiday_is_made_up():
    closes = frame(A=[1, 2, 2, 2, 2, 2, 2, 2], B=[1, 1, 1, 5, None, 5, 10, 10])
    found = pf.sweep(closes, ALL_IN, train=2, refit=2, rebalance="never")
    assert followed(found) == [(2, "A"), (4, "B")]
    assert found.walk_forward.final_wealth["walk-forward"] == pytest.approx(2)


def test_a_switch_to_drifted_holdings_breaks_no_cap():
    closes = frame(A=[1, 3, 3, 6], B=[1, 1, 1, 1])
    found = pf.sweep(closes, "ucrp", train=2, rebalance="never", max_weight=0.6)
    assert_allclose(found.walk_forward.weights["walk-forward"], [[0.6, 0.25]])


def test_trials_and_reruns_keep_the_members_and_the_warm_up():
    closes = real_closes(3)
    rules = {"members": random_members(3, closes), "trade_from": closes.index[10], "cost_bps": 9}
    found = pf.sweep(closes, "olmar", {"window": [4]}, train=5, starts=1, **rules)
    assert found.trials["wealth"].item() == final(closes, "olmar:window=4", **rules)
    assert found.walk_forward.market.dates[0] == closes.index[15]
    (rerun,) = found.robustness.itertuples()
    assert rerun.wealth == final(closes, "olmar:window=4", **rules | {"trade_from": rerun.label})


def test_ruin_is_a_result(cli):
    closes = frame(A=np.r_[np.linspace(1, 9, 50), np.zeros(20)], B=np.ones(70))
    found = pf.sweep(closes, ALL_IN, train=10)
    assert found.to_dict()["walk_forward"]["wealth"] == 0
    assert "walk-forward" in found.report("ruin.html").read_text()
