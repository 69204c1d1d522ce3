"""Streams of relatives, copies of streams, and the Gymnasium environment."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from numpy.testing import assert_allclose

import portfolio as pf
from tests.depth import examples
from tests.support import (
    ROOT,
    Scripted,
    frame,
    market_of,
    random_bars,
    random_relatives,
    real_closes,
    run_python,
    seeds,
    with_bars,
)

MONEY = {"capital": 1e5, "contribute": 900, "fee": 1, "impact": 1, "fill": "next-open"}


@given(seeds)
def test_a_stream_of_relatives_equals_the_backtest_even_through_total_losses(seed):
    relatives = random_relatives(seed, 20, 3)
    relatives[np.random.default_rng(seed).integers(19), 1] = 0
    result = pf.backtest(market_of(relatives), "ogd", cost_bps=10)
    stream = pf.Stream("ogd", "012", cost_bps=10)
    for row in relatives:
        stream.push(relatives=row)
    assert stream.wealth == pytest.approx(result.final_wealth["ogd"], rel=1e-12)
    assert_allclose(stream.holdings, result.next_weights["ogd"], atol=1e-12)


def test_relatives_cannot_overflow_and_a_bad_one_changes_nothing():
    stream = pf.Stream("bah", ["A"])
    for wrong in {"relatives": [-1]}, {}, {"closes": [1], "relatives": [1]}:
        with pytest.raises(pf.InputError):
            stream.push(**wrong)
    stream.push([5])
    for _ in range(4):
        stream.push(relatives=[1e100])
    assert stream.log_wealth == pytest.approx(400 * np.log(10))
    with pytest.raises(pf.InputError, match="go on with relatives"):
        stream.push([5])


def test_holdings_drift_and_the_strategy_can_be_read():
    stream = pf.Stream("ucrp", ["A", "B"], rebalance="never")
    assert not stream.holdings.any()
    stream.push(relatives={"A": 3, "B": 1}, date="2024-01-02")
    assert stream.holdings.to_dict() == {"A": 0.75, "B": 0.25}
    assert stream.strategy.target.tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("strategy", "rules"),
    [
        ("ons2006", {"cost_bps": 10, "lag": 2, "rebalance": 3}),
        ("ogd", {"max_weight": 0.5, "cash": 0.1}),
        ("flh:ogd", {}),
        ("up:samples=50", {}),
        (ROOT / "strategies/momentum.py", MONEY),
        ("ogd", {"leverage": 2, "short": True, "margin_rate": 0.3}),
    ],
)
@examples(4)
@given(seeds)
def test_a_copy_or_a_pickle_goes_on_as_the_stream_would_and_apart_from_it(strategy, rules, seed):
    closes = real_closes(seed, 40)
    opens, volumes = random_bars(seed, closes)

    def fed(stream, dates):
        return [
            stream.push(closes.loc[d], opens=opens.loc[d], volumes=volumes.loc[d]) for d in dates
        ]

    stream, untouched = (pf.Stream(strategy, closes.columns, **rules) for _ in range(2))
    cut = seed % 30
    expected = fed(untouched, closes.index)[cut:]
    fed(stream, closes.index[:cut])
    copies = copy.copy(stream), copy.deepcopy(stream), pickle.loads(pickle.dumps(stream))
    for one in *copies, stream:
        assert_allclose(fed(one, closes.index[cut:]), expected, atol=1e-12)
        assert (one.wealth, one.balance) == pytest.approx((untouched.wealth, untouched.balance))


def test_a_pickle_opens_in_another_process_with_the_users_file():
    Path("m.py").write_text((ROOT / "strategies/momentum.py").read_text())
    stream = pf.Stream("m.py", ["A", "B"])
    stream.push(relatives=[2, 1])
    Path("saved").write_bytes(pickle.dumps(stream))
    Path("m.py").unlink()
    script = (
        "import pickle; s = pickle.load(open('saved', 'rb')); print(s.push(relatives=[1, 1]).A)"
    )
    done = run_python("-c", script)
    assert float(done.stdout or pytest.fail(done.stderr)) == pytest.approx(2**0.9 / (2**0.9 + 1))


@pytest.mark.parametrize("rules", [{}, {"leverage": 2, "short": True}, MONEY | {"length": 20}])
def test_the_environment_passes_gymnasiums_checker(rules):
    closes = real_closes(1)
    market = with_bars(closes, *random_bars(1, closes))
    environment = pf.Environment(market, ["volume"], window=3, **rules)
    check_env(environment, skip_render_check=True)
    assert environment.reset()[0]["volume"].shape == (3, 5)


@pytest.mark.parametrize("rules", [{"cost_bps": 20, "rebalance": 2, "lag": 1, "cash": 0.1}, MONEY])
@examples(15)
@given(seeds)
def test_its_rewards_are_the_backtests_log_growth(rules, seed):
    closes = real_closes(seed)
    market = with_bars(closes, *random_bars(seed, closes))
    script = np.random.default_rng(seed).dirichlet(np.ones(5 + ("cash" in rules)), len(closes))
    environment = pf.Environment(market, window=2, **rules)
    environment.reset()
    steps = [environment.step(weights / 2) for weights in script[:-1]]
    result = pf.backtest(market, {"s": Scripted(script=script)}, **rules)
    assert_allclose(np.cumsum([step[1] for step in steps]), result.log_wealth["s"][1:], atol=1e-12)
    assert [step[3] for step in steps] == [False] * 48 + [True]
    assert_allclose(steps[5][0]["ratios"], result.market.ratios()[4:6], rtol=1e-6)


def test_ruin_ends_an_episode_and_a_bad_action_is_refused():
    environment = pf.Environment(frame(A=[1, 0, 0], B=[1, 1, 1]))
    environment.reset()
    with pytest.raises(pf.InputError, match="finite number for each of 2"):
        environment.step([np.nan, 1])
    assert environment.step([1, 0])[1:4] == (-30, True, False)
    with pytest.raises(Exception, match="Call reset"):
        environment.step([0, 1])


def test_the_example_agent_learns_to_buy_the_losers():
    done = run_python(ROOT / "examples/train_agent.py")
    assert "a tilt of -" in done.stdout, done.stderr
