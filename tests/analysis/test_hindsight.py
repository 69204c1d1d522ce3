import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize

import portfolio as pf
from portfolio.analysis import candidates, hindsight
from tests.depth import examples
from tests.support import final, frame, market_of, random_members, random_relatives, seeds


def cvxpy_log_wealth(relatives):
    b = cp.Variable(relatives.shape[1], nonneg=True)
    return cp.Problem(cp.Maximize(cp.log(relatives @ b).sum()), [b.sum() == 1]).solve("CLARABEL")


def scipy_log_wealth(relatives):
    """For long markets: with a cone for each of thousands of periods, Clarabel stalls at 1e-5."""
    n = relatives.shape[1]
    weights = minimize(
        lambda b: -np.log(relatives @ b).sum(),
        np.full(n, 1 / n),
        method="SLSQP",
        jac=lambda b: -(1 / (relatives @ b)) @ relatives,
        bounds=[(0, 1)] * n,
        constraints={"type": "eq", "fun": lambda b: b.sum() - 1},
        tol=1e-12,
    ).x
    return np.log(relatives @ weights / weights.sum()).sum()


@examples(25)
@given(seeds, st.integers(1, 60), st.integers(1, 12), st.sampled_from([0.01, 0.3, 1.0]))
def test_bcrp_agrees_with_cvxpy(seed, periods, n, spread):
    relatives = random_relatives(seed, periods, n, spread)
    best = hindsight.best_crp(market_of(relatives))
    assert best.log_wealth == pytest.approx(cvxpy_log_wealth(relatives), abs=1e-6)


@examples(400)
@given(seeds, st.integers(1, 80), st.integers(1, 40), st.sampled_from([1e-6, 0.01, 1, 9]))
def test_certificate_holds_with_zeros_copies_and_wild_moves(seed, periods, n, decades):
    rng = np.random.default_rng(seed)
    relatives = 10 ** rng.uniform(-decades, decades, (periods, n))
    relatives[:, 1:][rng.random((periods, n - 1)) < rng.choice([0, 0.1])] = 0
    relatives = np.c_[relatives, relatives[:, : rng.integers(3)]]
    weights, gap = candidates.solve(relatives)
    gradient = (relatives / (relatives @ weights)[:, None]).sum(axis=0)
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1, abs=1e-14)
    assert periods * np.log(gradient.max() / periods) == pytest.approx(gap, abs=1e-11)
    assert gap < 1e-8


def test_an_uncertified_optimum_is_an_error(monkeypatch):
    monkeypatch.setattr(candidates.log_optimal, "maximise", lambda *_: 1e-6)
    with pytest.raises(pf.SolverError, match="could not be certified"):
        candidates.solve(random_relatives(0))


def test_the_regret_curve_uses_the_best_crp_of_each_prefix():
    result = pf.backtest(frame(A=[1, 2, 1], B=[1, 1, 1]), "ucrp")
    assert_allclose(result.regret_curve["ucrp"], [0, np.log(2 / 1.5), 0], atol=1e-12)


def test_the_regret_curve_has_a_bounded_number_of_exact_points():
    relatives = random_relatives(1, periods=3000)
    curve = pf.backtest(market_of(relatives), "ucrp").regret_curve["ucrp"]
    assert len(curve) == 251
    for close in curve.index[[1, 40, -1]]:
        past = relatives[:close]
        expected = scipy_log_wealth(past) - np.log(past.mean(axis=1)).sum()
        assert curve[close] == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("seed", range(3))
def test_the_regret_curve_of_many_assets_that_list_and_fail_is_exact(seed):
    closes = pd.DataFrame(random_relatives(seed, 41, 60, 0.2).cumprod(0)).add_prefix("S")
    closes.iloc[3:, :16] = 0.0  # All of the first shortlist.
    closes.iloc[:20, 45:] = np.nan
    result = pf.backtest(pf.load(closes, kind="prices"), "ucrp")
    best = (result.regret_curve + result.log_wealth)["ucrp"]
    for close in range(1, 41, 3):
        own = (closes.shift(-1) / closes)[:close].dropna(axis=1, how="all")
        rows = own.fillna(1).assign(equal=own.mean(axis=1)).to_numpy()
        assert best[close] == pytest.approx(scipy_log_wealth(rows), abs=1e-7)


def test_the_best_asset_is_the_one_that_grew_most():
    best = pf.backtest(frame(A=[1, 9, 2], B=[1, 1, 3]), "ucrp").best_asset
    assert (best.weights.idxmax(), best.wealth) == ("B", pytest.approx(3))


def test_the_bcrp_avoids_an_asset_that_led_and_then_failed():
    closes = frame(A=[1, 8, 0, 0], B=[1, 1, 1, 1])
    result = pf.backtest(closes, "ucrp")
    assert result.bcrp.weights["A"] == pytest.approx(3 / 7)  # maximises (1 + 7a)(1 - a)
    assert result.regret_curve["ucrp"].iloc[-1] == pytest.approx(np.log(16 / 7 / final(closes)))


def test_weight_on_a_late_asset_waits_and_the_output_says_so():
    closes = frame(A=[1, 0.5, 0.25, 0.25, 0.25], B=[None, None, 1, 2, 4])
    result = pf.backtest(closes, "ucrp", cash=0.0)
    assert (result.bcrp.wealth, result.bcrp.waiting) == pytest.approx((4, 0.5))
    assert result._comparison.bcrp_traded.log_wealth[-1] == pytest.approx(np.log(4))
    assert "On average 50.0% of it waits" in result.report("page.html").read_text()


def test_the_regret_curve_knows_of_no_asset_before_it_joins():
    closes = frame(A=[1, 0.5, 0.25, 0.25], B=[None, None, 1, 2])
    curve = pf.backtest(closes, "ucrp").regret_curve["ucrp"]
    assert_allclose(curve, [0, 0, 0, np.log(2 / 0.375)], atol=1e-12)


@examples(25)
@given(seeds, st.sampled_from([None, 0.25, 0.4]))
def test_the_bcrp_of_a_changing_universe_agrees_with_cvxpy(seed, cap):
    closes = frame(
        **dict(zip("ABCDE", random_relatives(seed, 30, 5, 0.2).cumprod(0).T, strict=True))
    )
    members = random_members(seed, closes).assign(D=False, E=seed % 2 == 0)
    result, inside = pf.backtest(closes, "ucrp", members=members, max_weight=cap), members[:-1]
    own = (closes.shift(-1) / closes)[:-1].where(inside).dropna(axis=1, how="all")
    rows = own.fillna(1) if cap else own.fillna(1).assign(equal=own.mean(axis=1))
    b, room = cp.Variable(rows.shape[1], nonneg=True), min(1, (cap or 1) * rows.shape[1])
    growth = cp.log(rows.to_numpy() @ b + 1 - room).sum()
    best = cp.Problem(cp.Maximize(growth), [b.sum() == room, b <= (cap or 1)]).solve("CLARABEL")
    assert result.bcrp.log_wealth == pytest.approx(best, abs=1e-6)
    assert result._comparison.bcrp_traded.log_wealth[-1] == pytest.approx(best, abs=1e-6)
    assert result.regret_curve["ucrp"].iloc[-1] == pytest.approx(
        result._comparison.figures["ucrp"]["regret"], abs=1e-8
    )
