"""What must hold on any market: with gaps, zeros, copies, few periods, and absurd moves."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import portfolio as pf
from tests.depth import examples
from tests.support import ON_CLOSES, seeds

# Short windows, so that every rule is at work within a few periods.
STRATEGIES = [
    f"{name}:window=3" if "window" in cls.parameters else name for name, cls in ON_CLOSES.items()
]
STRATEGIES += ["ftl", "pamr:variant=2", "cwmr:variant=stdev", "tco:variant=2,window=2", "gwr:tau=1"]
STRATEGIES += ["ons:gamma=1,epsilon=1", "ada-barrons:eta=1", "bisons:bias=5", "vb-ftrl:lam=1"]


@st.composite
def markets(draw):
    """Relatives, a row a period. The first asset never leaves, so that every row is a period."""
    random = np.random.default_rng(draw(seeds))
    periods, n = draw(st.integers(2, 24)), draw(st.sampled_from([1, 2, 3, 7, 30]))
    reach = draw(st.sampled_from([0.01, 1, 9]))
    powers = random.uniform(-reach, reach, (periods, n))
    relatives = 10 ** np.where(
        random.random(powers.shape) < draw(st.sampled_from([0.1, 1])), powers, 0
    )
    for column in relatives.T[1:]:
        at = random.integers(periods)
        match random.integers(7):
            case 0:
                column[:] = relatives[:, 0]
            case 1:
                column[at], column[at + 1 :] = 0, np.nan
            case 2:
                column[:at] = np.nan
            case 3:
                column[at + 1 :] = np.nan
            case 4:
                column[:-1][random.random(periods - 1) < 0.3] = np.nan
    # The loader takes a column that stays far above 1 for prices, and refuses it.
    assume(not any(np.nanmin(c) > 2 for c in relatives.T if np.isfinite(c).sum() >= 5))
    return pf.load(pd.DataFrame(relatives), kind="relatives")


clips = st.sampled_from([10, math.inf])


@pytest.mark.parametrize("strategy", STRATEGIES)
@given(market=markets(), clip=clips)
@examples(30)
def test_weights_are_portfolios_and_the_past_never_changes(strategy, market, clip):
    (track,) = pf.backtest(market, strategy, clip=clip, cost_bps=10)._comparison.tracks.values()
    assert (track.weights >= 0).all()
    assert track.weights.sum(axis=1) + track.waiting == pytest.approx(1)
    assert (track.weights[market.listing.status[:-1] == 2] == 0).all()
    assert not np.isnan(track.log_wealth).any()

    # Only closes that exist are changed, since the data's end tells a gap from a delisting.
    cut = market.periods // 2
    moves = market.moves.copy()
    moves[cut + 1 :] *= np.random.default_rng(0).uniform(0.1, 10, moves[cut + 1 :].shape)
    shocked = market.with_values(moves=moves)
    (other,) = pf.backtest(shocked, strategy, clip=clip, cost_bps=10)._comparison.tracks.values()
    assert (other.weights[: cut + 1] == track.weights[: cut + 1]).all()


@given(markets(), seeds)
@examples(200)
def test_the_certificate_holds_and_no_crp_beats_the_best(market, seed):
    best, inside = pf.backtest(market, "ucrp").bcrp, market.universe[:-1]
    own = np.where(inside, market.relatives, 1.0) * inside.any(axis=0)
    equal = (own * inside).sum(axis=1) / inside.sum(axis=1)
    relatives, weights = np.c_[own, equal], np.r_[best.weights, 0.0][: own.shape[1] + 1]
    gradient = (relatives / (relatives @ weights)[:, None]).sum(axis=0)
    assert market.periods * math.log(gradient.max() / market.periods) < 1e-8
    rivals = np.random.default_rng(seed).dirichlet(np.full(relatives.shape[1], 0.3), 50)
    nearby = 0.999 * weights + 0.001 * rivals
    with np.errstate(divide="ignore"):
        assert (
            np.log(relatives @ np.vstack([rivals, nearby]).T).sum(axis=0).max()
            <= best.log_wealth + 1e-8
        )


@given(markets(), seeds, st.sampled_from(["daily", 3]))
def test_costs_never_add_wealth_to_fixed_weights(market, seed, rebalance):
    shares = np.random.default_rng(seed).random(len(market.assets))
    fixed = pf.strategies.CRP(weights=dict(zip(market.assets, shares, strict=True)))
    finals = [
        pf.backtest(market, fixed, cost_bps=cost, rebalance=rebalance).log_wealth.iloc[-1].item()
        for cost in (0, 1, 100, 9000)
    ]
    assert (np.diff(finals) <= 1e-9).all()


@given(markets(), clips)
@examples(40)
def test_every_figure_can_be_computed(market, clip):
    result = pf.backtest(market, clip=clip, cost_bps=5)
    assert [row["name"] for row in result.to_dict()["strategies"]] == list(
        result._comparison.tracks
    )
    last = result.regret_curve.iloc[-1]
    assert last.to_dict() == pytest.approx(
        {k: result._comparison.figures[k]["regret"] for k in result._comparison.tracks}, abs=1e-7
    )
