import math

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal

import portfolio as pf
from portfolio.market import synthetic
from tests.depth import examples
from tests.support import seeds

RANDOM = synthetic.iid, synthetic.regimes, synthetic.mean_reverting, synthetic.horse_race


@pytest.mark.parametrize("make", RANDOM)
@given(seed=seeds)
@examples(5)
def test_a_seed_fixes_the_market_and_a_longer_one_only_adds_to_it(make, seed):
    market = make(60, seed=seed)
    assert (market.relatives.shape, market.is_always_whole) == ((60, 3), True)
    assert_array_equal(make(600, seed=seed).relatives[:60], market.relatives)
    assert make(60, seed=seed + 1).digest() != market.digest()


def test_iid_has_its_drift_and_volatility():
    logs = np.log(pf.synthetic.iid(40_000, 2, drift=[0.01, -0.02], volatility=[0.1, 0.2]).relatives)
    assert_allclose(logs.mean(axis=0), [0.01, -0.02], atol=0.004)  # Four standard errors.
    assert_allclose(logs.std(axis=0), [0.1, 0.2], rtol=0.015)


def test_a_regime_has_one_leader_and_lasts_its_length():
    logs = np.log(synthetic.regimes(40_000, 4, length=10, edge=0.1, volatility=0).relatives)
    assert_allclose(np.sort(logs), np.tile([0, 0, 0, 0.1], (40_000, 1)), atol=1e-15)
    leaders = logs.argmax(axis=1)
    assert (np.diff(leaders) != 0).mean() == pytest.approx(0.1, abs=0.006)
    assert_allclose(np.bincount(leaders) / 40_000, 0.25, atol=0.04)


def test_mean_reversion_is_an_autoregression_on_the_shocks_of_iid():
    prices = np.log(synthetic.mean_reverting(50, reversion=0.3).relatives).cumsum(axis=0)
    shocks = prices - 0.7 * np.r_[np.zeros((1, 3)), prices[:-1]]
    assert_allclose(shocks, np.log(synthetic.iid(50).relatives), atol=1e-14)


def test_covers_market():
    market = synthetic.cover(20)
    assert_array_equal(market.relatives[:3], [[1, 2], [1, 0.5], [1, 2]])
    assert pf.best_crp(market).wealth == pytest.approx((9 / 8) ** 10)


def test_kelly_bets_the_frequencies_whatever_the_odds():
    market = synthetic.horse_race(4000, [0.7, 0.2, 0.1], odds=[2, 3, 9])
    shares = (market.relatives > 0).mean(axis=0)
    assert_allclose(shares, [0.7, 0.2, 0.1], atol=0.03)
    best = pf.best_crp(market)
    assert_allclose(best.weights, shares)
    assert best.log_wealth == pytest.approx(4000 * shares @ np.log(shares * [2, 3, 9]))


def test_a_horse_that_never_wins_stays_in_the_race():
    result = pf.backtest(synthetic.horse_race(20, [1, 0]), "ucrp")
    assert result.final_wealth["ucrp"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: synthetic.iid(0), "periods must be a whole number at least 1"),
        (lambda: synthetic.iid(10**7, 10**4), "The limits are"),
        (lambda: synthetic.iid(9, seed=-1), "seed must be"),
        (lambda: synthetic.iid(9, volatility=math.nan), "volatility must be"),
        (lambda: synthetic.iid(9, drift=[0, 0]), "drift needs one number, or 3"),
        (lambda: synthetic.mean_reverting(9, reversion=2), "at most 1"),
        (lambda: synthetic.horse_race(9, [0.5, 0.4]), "sum to 1"),
    ],
)
def test_mistakes_are_named(make, cause):
    with pytest.raises(pf.InputError, match=cause):
        make()
