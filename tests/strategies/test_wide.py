"""Strategies on markets wide enough to reach their quick paths."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.strategies.restated import decisions, prices_of, toward
from tests.strategies.test_allocators import held_at, missed, moments, related
from tests.support import final, market_of, random_relatives


@pytest.mark.parametrize("n", [7, 113, 170])
def test_anticor_hands_on_weight_by_the_claims(n):
    relatives, window = random_relatives(n, 30, n), 4
    relatives[:, 3], relatives[:, 5] = relatives[:, 0], 1.0
    relatives[12:22, 6:] = 1.0
    logs, asked = np.log(relatives), decisions(f"anticor:window={window}", relatives)
    for t in range(2 * window, len(asked)):
        earlier, later = logs[t - 2 * window : t - window], logs[t - window : t]
        with np.errstate(invalid="ignore"):
            correlation = np.nan_to_num(np.corrcoef(earlier.T, later.T)[:n, n:])
        reversal, means = np.maximum(-correlation.diagonal(), 0), later.mean(axis=0)
        has_claim = (correlation > 0) & (means[:, None] >= means)
        claims = (correlation + reversal[:, None] + reversal) * has_claim
        claims += np.diag(~claims.any(axis=1))
        assert_allclose(asked[t], asked[t - 1] / claims.sum(axis=1) @ claims, atol=1e-14)


@pytest.mark.parametrize("n", [7, 113, 170])
def test_the_mixture_holds_anticor_at_each_window(n):
    relatives = random_relatives(n, 40, n)
    if n < 100:  # Thin trading and cash leave correlations that are zero but for rounding.
        relatives = np.random.default_rng(n).choice([1, 1, 1, 1.25, 0.8], (40, n))
        relatives[:, 3] = 1.0001
    alone = [final(market_of(relatives), f"anticor:window={window}") for window in range(2, 10)]
    found = final(market_of(relatives), "anticor-mix:window=9")
    assert found == pytest.approx(np.mean(alone), rel=1e-12)


def weiszfeld(points):
    """Until a step is a billionth of the median, as in the OLPS toolbox."""
    median = np.median(points, axis=0)
    for _ in range(200):
        before = median
        median = np.average(points, 0, 1 / np.linalg.norm(points - median, axis=1))
        if abs(median - before).sum() <= 1e-9 * before.sum():
            break
    return median


@pytest.mark.parametrize(("n", "window"), [(12, 3), (12, 5), (40, 5), (40, 20)])
def test_rmr_stops_where_the_plain_iteration_does(n, window):
    relatives = random_relatives(n + window, 60, n) ** np.geomspace(1, 0.02, n)
    prices, asked = prices_of(relatives), decisions(f"rmr:window={window},epsilon=1", relatives)
    prices = prices / prices[1]
    for t in range(window + 1, len(asked)):
        forecast = weiszfeld(prices[t + 1 - window : t + 1]) / prices[t]
        assert_allclose(asked[t], toward(asked[t - 1], forecast, 1), atol=1e-10)


@pytest.mark.parametrize("market", [0, 0.03])
@pytest.mark.parametrize("n", [37, 130])
def test_risk_contributions_are_equal(n, market):
    """Where the assets move together, conjugate gradients are enough."""
    relatives = random_relatives(n, 100, n, 0.02) * random_relatives(0, 100, 1, market)
    asked, spread = decisions("risk-parity:window=90", relatives)[90:], moments(relatives, 90)[1]
    shares = asked * np.einsum("tij,tj->ti", spread, asked)
    assert_allclose(shares / shares.mean(axis=1, keepdims=True), 1, atol=1e-8)


@pytest.mark.parametrize("window", [30, 200])
@pytest.mark.parametrize("bps", [0, 1])
def test_many_assets_enter_and_leave_the_optimum(window, bps):
    relatives = related(window, window + 20, 70)
    options = f"window={window},risk_aversion=1000,holding=1,assumed_bps={bps}"
    asked, (mean, spread) = (
        decisions(f"mean-variance:{options}", relatives),
        moments(relatives, window),
    )
    held = held_at(asked, relatives)[window - 1 :]
    assert missed(asked[window:], 2000 * spread, mean, bps / 1e4, held).max() < 1e-9
