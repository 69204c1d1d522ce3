"""The rule that reads volume, which the tests on closes alone leave out."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import portfolio as pf
from portfolio.strategies.catalogue import build
from portfolio.strategies.lineup import Lineup
from tests.depth import examples
from tests.strategies.restated import prices_of
from tests.strategies.test_universe import RULES, with_outsiders
from tests.support import (
    frame,
    random_bars,
    random_members,
    random_relatives,
    real_closes,
    seeds,
    with_bars,
)


def bars_of(relatives):
    closes = frame(**dict(zip("ABCD", prices_of(relatives).T, strict=False)))
    opens, volumes = random_bars(0, closes)
    return with_bars(closes, opens, volumes), volumes.to_numpy()


def test_mrvol():
    relatives = random_relatives(8, periods=40, n=4)
    market, volumes = bars_of(relatives)
    (track,) = pf.backtest(
        market, "mrvol:window=5,shortest=2,eta=0.1,lam=0.5"
    )._comparison.tracks.values()
    picks, shares, weights = [np.zeros(4)], np.full(4, 0.25), np.full(4, 0.25)
    for t, ratios in enumerate(relatives, start=1):
        if t > 1:
            surge = volumes[t] / volumes[t - 1] * (ratios < 1)
            picks.append(np.eye(4)[surge.argmax()] * surge.any())
        counts = [np.sum(picks[-window:], axis=0) for window in range(2, 6)]
        experts = np.array([row / row.sum() if row.any() else [0.25] * 4 for row in counts])
        held, growth = weights * ratios / (weights @ ratios), experts @ ratios
        gradient = 0.5 * shares - experts @ held - growth / (shares @ growth)
        shares *= np.exp(-0.1 * (gradient / np.ptp(relatives[max(t - 5, 0) : t]) + 1) / 2)
        shares /= shares.sum()
        assert_allclose(track.decisions[t], weights := shares @ experts, atol=1e-10)


@given(seeds, st.sampled_from(RULES))
@examples(20)
def test_a_column_outside_the_universe_changes_nothing(seed, rules):
    closes = real_closes(seed)
    members = random_members(seed, closes)
    wider, all_members = with_outsiders(closes, members, seed, 40)
    opens, volumes = random_bars(seed, wider)
    own = (table.loc[closes.index, closes.columns] for table in (opens, volumes))
    narrow = pf.backtest(with_bars(closes, *own), "mrvol", members=members, **rules)
    wide = pf.backtest(with_bars(wider, opens, volumes), "mrvol", members=all_members, **rules)
    assert_allclose(wide.wealth[:41], narrow.wealth[:41], rtol=1e-9)


@pytest.mark.parametrize("options", ["eta=1e9", "eta=0,lam=1", "window=1,shortest=1", "window=999"])
@pytest.mark.parametrize("spread", [0, 0.01, 5])
def test_its_weights_are_portfolios(options, spread):
    market, _ = bars_of(random_relatives(1, 30, 3, spread))
    (track,) = pf.backtest(market, f"mrvol:{options}", clip=np.inf)._comparison.tracks.values()
    assert (track.decisions >= 0).all()
    assert_allclose(track.decisions.sum(axis=1), 1)


def test_without_volume_it_is_refused_if_named_and_otherwise_left_out():
    sample = pf.dataset("sample")
    with pytest.raises(pf.InputError, match="no volume"):
        pf.backtest(sample, "mrvol")
    with pytest.raises(pf.InputError, match="at least shortest"):
        build("mrvol:window=3")
    kept, notes = Lineup.of("mean-reversion").fitted_to(sample)
    assert "mrvol" not in kept.named
    assert notes == ["Left out mrvol, for which the data has no volume."]
    assert "mrvol" in Lineup.of("all").fitted_to(bars_of(np.ones((3, 2)))[0])[0].named
    assert "mrvol" not in build("mix:mean-reversion").label
