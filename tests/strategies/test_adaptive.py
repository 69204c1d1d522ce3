"""Weightings, learners for changing markets, and rates that need no horizon."""

import itertools
import math

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import portfolio as pf
from portfolio.strategies.catalogue import build
from tests.analysis.test_guarantees import HOSTILE
from tests.strategies.restated import argmin, by_sorting, decisions
from tests.strategies.test_universe import assert_unchanged_by_outsiders, changing, restated
from tests.support import final, market_of, random_relatives

RELATIVES = random_relatives(3, periods=40, n=3, spread=0.3)
ASSETS = "crp:0=1+crp:1=1+crp:2=1"
PAIR = "crp:0=1+crp:1=1+crp:0=0.5"
SCHEDULED = [
    f"{name}schedule={schedule}"
    for name in ("eg:", "ftrl:", "soft-bayes:")
    for schedule in ("anytime", "self-confident")
]


def unit(values):
    return values / values.sum()


def adahedge(growth):
    d, losses, gap = growth.shape[1], np.zeros(growth.shape[1]), 0.0
    for loss in -np.log(growth):
        eta = math.log(d) / gap if gap else math.inf
        yield (p := unit(np.exp(eta * (losses.min() - losses)) if gap else np.ones(d)))
        gap += p @ loss + (math.log(p @ np.exp(-eta * loss)) / eta if gap else -loss.min())
        losses += loss


def ml_prod(growth):
    d = growth.shape[1]
    w, eta, squares = np.full(d, 1 / d), np.full(d, 0.5), np.zeros(d)
    for row in growth:
        yield (p := unit(eta * w))
        lead = row / (p @ row) - 1
        squares += lead**2
        new = np.minimum(0.5, np.sqrt(math.log(d) / (1 + squares)))
        w, eta = (w * (1 + eta * lead)) ** (new / eta), new


def exponentiated(growth):
    p = unit(np.ones(growth.shape[1]))
    for row in growth:
        yield p
        p = unit(p * np.exp(0.5 * row / (p @ row)))


@pytest.mark.parametrize(
    ("text", "shares"),
    [
        (f"adahedge:{ASSETS}", adahedge),
        (f"mix:{ASSETS},weighting=adahedge", adahedge),
        (f"mix:{ASSETS},weighting=ml-prod", ml_prod),
        (f"mix:{ASSETS},weighting=eg", exponentiated),
    ],
)
def test_weightings_over_single_assets(text, shares):
    relatives = RELATIVES**3
    assert_allclose(decisions(text, relatives)[:-1], list(shares(relatives)), atol=1e-10)


def test_adahedge_over_learners_that_start_level():
    portfolios = np.array([decisions(e, RELATIVES)[1:-1] for e in ("bah", "ons2006", "olmar")])
    shares = list(adahedge(np.vecdot(portfolios, RELATIVES[1:]).T))
    expected = np.einsum("tk,ktn->tn", shares, portfolios)
    assert_allclose(decisions("adahedge", RELATIVES)[1:-1], expected, atol=1e-10)


@pytest.mark.parametrize("text", [f"fixed-share:{ASSETS}", f"mix:{ASSETS},weighting=fixed-share"])
def test_fixed_share_is_the_sum_over_every_sequence_of_experts(text):
    total = 0.0
    for path in itertools.product(range(3), repeat=6):
        switches = np.count_nonzero(np.diff(path))
        total += 0.1**switches * 0.8 ** (5 - switches) / 3 * RELATIVES[range(6), path].prod()
    assert final(market_of(RELATIVES[:6]), f"{text},alpha=0.2") == pytest.approx(total)


def test_fixed_share_is_within_its_bound_of_a_sequence():
    relatives = np.repeat(0.5 + np.eye(3) / 2, 100, axis=0)  # The best sequence ends at 1.
    bound = math.log(3) + 2 * math.log(2 / 0.01) - 297 * math.log(0.99)
    assert -math.log(final(market_of(relatives), f"fixed-share:{ASSETS}")) <= bound


def descents(rates, shares, eta, own_gradients):
    experts = np.full((len(rates), 3), 1 / 3)
    for r in RELATIVES:
        yield (x := shares @ experts)
        shares = unit(shares * np.exp(eta * experts @ r / (x @ r)))
        points = experts if own_gradients else [x] * len(rates)
        steps = zip(experts, rates, points, strict=True)
        experts = np.array([by_sorting(e + rate * r / (at @ r)) for e, rate, at in steps])


def test_ader_follows_its_formulas():
    """With T = 100, G = 3 and D = sqrt(2), its theorem takes 4 experts."""
    k, diameter = np.arange(1, 5), math.sqrt(2)
    rates = 2.0 ** (k - 1) * diameter / 3 * math.sqrt(7 / 200)
    expected = descents(rates, 1.25 / (k * (k + 1)), math.sqrt(2 / 900) / diameter, False)
    asked = decisions("ader:horizon=100,lipschitz=3", RELATIVES)
    assert_allclose(asked[:-1], list(expected), atol=1e-10)


def test_sword_follows_its_formulas():
    """With T = 100, G = 2 and L = 4, its grid has 4 experts."""
    rates = 2.0 ** np.arange(4) * math.sqrt(math.sqrt(2) / (16 * 4 * 2 * 100))
    expected = descents(rates, np.full(4, 0.25), math.sqrt((2 + math.log(4)) / 800), True)
    asked = decisions("sword:horizon=100,lipschitz=2", RELATIVES)
    assert_allclose(asked[:-1], list(expected), atol=1e-10)


@pytest.mark.parametrize("name", ["ader", "sword"])
def test_regret_against_the_best_switching(name):
    """A comparator that travels P adds D P / eta to the regret of descent at the rate eta."""
    relatives = np.repeat(0.9 + np.eye(3) / 10, 300, axis=0)
    result = pf.backtest(market_of(relatives), f"{name}:horizon=900", switches=2)
    (state,) = (track.final_state for track in result._comparison.tracks.values())
    rates, eta, travel = state.rates, state.mixture.eta, 2 * math.sqrt(2)
    square = (2 / 3) * (0.1 / 0.9) ** 2
    own = (1 + math.sqrt(2) * travel) / rates + rates * square * 900 / 2
    bound = (own - np.log(state.mixture.prior) / eta + eta * 900 / 81 / 8).min()
    figures = result.summary().iloc[0]
    assert figures["switching_regret"] <= bound < figures["switching_regret"] - figures["regret"]


def test_saol_is_its_copies_run_alone():
    inner = "ftrl:schedule=self-confident"
    copies = {first: decisions(inner, RELATIVES[first - 1 :]) for first in range(1, 41)}
    asked, weights = decisions("saol", RELATIVES), {}
    for t, r in enumerate(RELATIVES, start=1):
        alive = [(t - t % length, length) for length in (1, 2, 4, 8, 16, 32) if length <= t]
        rates = np.array([min(0.5, length**-0.5) for _, length in alive])
        now = np.array([weights.get(key, rate) for key, rate in zip(alive, rates, strict=True)])
        portfolios = np.array([copies[first][t - first] for first, _ in alive])
        assert_allclose(asked[t - 1], x := unit(now) @ portfolios, atol=1e-10)
        leads = np.clip((portfolios @ r / (x @ r) - 1) / 0.25, -1, 1)
        weights = dict(zip(alive, now * (1 + rates * leads), strict=True))


@pytest.mark.parametrize("edge", [0.001, 0.03])
def test_saol_finds_each_new_leader_at_any_scale_of_returns(edge):
    leads = np.repeat(np.eye(3), 200, axis=0)
    on_leader = (decisions("saol", 1 + edge * leads)[:-1] * leads).sum(axis=1)
    assert (on_leader.reshape(3, 200).mean(axis=1) > 0.5).all()


def test_flh_copies_ons2006_by_default():
    assert build("flh:ons2006").label == "flh"


def squares(g, order):
    if order == 2:
        return ((g - g.mean(axis=1, keepdims=True)) ** 2).sum()
    return (np.ptp(g, axis=1) ** 2).sum() / 4


def entropic(g, total):
    eta = math.sqrt(math.log(3) / total)
    return argmin(lambda x: eta * g.sum(0) @ x - cp.entr(x).sum(), 3)


def barrier(x, g):
    shifts = (x * x * g).sum(1, keepdims=True) / (x * x).sum(1, keepdims=True)
    eta = math.sqrt(3 / (13 + ((x * (g - shifts)) ** 2).sum()))
    return argmin(lambda y: eta * g.sum(0) @ y - cp.log(y).sum(), 3)


def exact(_, g):
    weight = math.sqrt(2 * squares(g, 2))
    return argmin(lambda x: weight * cp.sum_squares(x) / 2 - cp.log(-g @ x).sum(), 3)


LEADERS = {
    "eg:schedule=anytime": lambda _, g: entropic(g, 4 * (len(g) + 1)),
    "eg:schedule=self-confident": lambda _, g: entropic(g, squares(g, math.inf)),
    "ftrl:schedule=anytime": lambda _, g: by_sorting(-g.sum(0) / math.sqrt(24 * (len(g) + 1))),
    "ftrl:schedule=self-confident": lambda _, g: by_sorting(
        -g.sum(0) / math.sqrt(2 * squares(g, 2))
    ),
    "ftrl:schedule=self-confident,linearized=false": exact,
    "lb-ftrl": barrier,
}


@pytest.mark.parametrize("name", LEADERS)
def test_each_leader_solves_its_problem(name):
    played = decisions(name, RELATIVES[:12])
    gradients = -RELATIVES[:12] / np.vecdot(played[:-1], RELATIVES[:12])[:, None]
    for t in range(1, 13):
        assert_allclose(played[t], LEADERS[name](played[:t], gradients[:t]), atol=1e-5)


@pytest.mark.parametrize("schedule", ["anytime", "self-confident"])
def test_soft_bayes_with_its_online_correction(schedule):
    def rate(t, excess):
        if schedule == "anytime":
            return math.sqrt(math.log(3) / (6 * t))
        return min(1, math.sqrt(2 * math.log(3) / excess)) if excess else 1

    asked, x, excess = decisions(f"soft-bayes:schedule={schedule}", RELATIVES), np.ones(3) / 3, 0
    for t, r in enumerate(RELATIVES, start=1):
        eta, excess = rate(t, excess), excess + r.max() / (x @ r) - 1
        kept = min(rate(t + 1, excess) / eta, math.sqrt(t / (t + 1)))
        x = x * (1 - eta + eta * r / (x @ r)) * kept + (1 - kept) / 3
        assert_allclose(asked[t], x, atol=1e-12)


@pytest.mark.parametrize("relatives", HOSTILE.values(), ids=HOSTILE)
def test_guarantees_hold_on_hostile_markets(relatives):
    learners = ["ader", "sword", "ader:lipschitz=3", "sword:lipschitz=3", "saol:loss_range=9"]
    learners += [f"fixed-share:{PAIR}", f"adahedge:{PAIR}", "lb-ftrl", *SCHEDULED[:-1]]
    learners += [f"mix:{PAIR},weighting={name}" for name in ("eg", "ml-prod")]
    guarantees = pf.backtest(market_of(relatives), learners).guarantees
    assert [guarantee.held for guarantee in guarantees.values()] == [True] * len(learners)


@pytest.mark.parametrize("relatives", HOSTILE.values(), ids=HOSTILE)
def test_some_need_no_floor(relatives):
    learners = ["lb-ftrl", "soft-bayes:schedule=anytime"]
    guarantees = pf.backtest(market_of(relatives**9), learners, clip=math.inf).guarantees
    assert [guarantee.held for guarantee in guarantees.values()] == [True, True]


def test_bounds_on_a_flat_market_by_hand():
    learners = ["lb-ftrl", "eg:schedule=anytime", "saol", f"fixed-share:{PAIR}"]
    found = pf.backtest(market_of(np.ones((100, 2))), learners).guarantees
    expected = [(math.log(101) + 2) * math.sqrt(18) + 1, 20 * math.sqrt(math.log(2))]
    expected += [2.5 * (math.log(200) + 1), math.log(3) - 99 * math.log(0.99)]
    assert [guarantee.bound for guarantee in found.values()] == pytest.approx(expected)


@pytest.mark.parametrize("name", [*SCHEDULED, "ader:weighting=ml-prod"])
def test_a_column_outside_the_universe_changes_nothing(name):
    for seed in range(3):
        assert_unchanged_by_outsiders(name, seed, {})


def test_a_falling_rate_goes_on_in_a_new_universe():
    def learn(x, r, t, _):
        eta = math.sqrt(math.log(len(x)) / (t + 1)) / 2
        return unit(x ** math.sqrt(t / (t + 1)) * np.exp(eta * r / (x @ r)))

    relatives, members, weights = changing("eg:schedule=anytime")
    assert_allclose(weights, restated(relatives, members, learn), atol=1e-10)


@pytest.mark.parametrize(
    "relatives",
    [np.ones((9, 3)), RELATIVES[:, :1], np.tile([[1e-9, 1, 1], [1e9, 1e-9, 1]], (20, 1))],
    ids=["flat", "one asset", "crashes"],
)
def test_weights_stay_valid(relatives):
    for name in [*SCHEDULED, "ader", "sword", "ader:weighting=ml-prod", "saol", "lb-ftrl"]:
        asked = decisions(name, relatives)
        assert asked.min() >= 0, name
        assert_allclose(asked.sum(axis=1), 1, err_msg=name)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("eg:schedule=anytime,eta=1", "give it or eta"),
        ("soft-bayes:schedule=anytime,horizon=9", "give it or horizon"),
        ("mix:alpha=0.1", "Add weighting=fixed-share"),
        ("ader:alpha=0.1", "Add weighting=fixed-share"),
    ],
)
def test_parameters_that_would_be_ignored_are_refused(text, advice):
    with pytest.raises(pf.InputError, match=advice):
        build(text)
