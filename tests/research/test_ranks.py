"""Ranks and their tests, against hand arithmetic."""

import itertools
import math
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from portfolio.research.ranks import Ranks
from tests.depth import examples
from tests.support import seeds


def ranks_of(**scores):
    return Ranks(pd.DataFrame(scores).T)


def test_by_hand():
    ranks = ranks_of(c=[0, 0, 0, 0, 0, 1.5], a=[3, 4, 5, 6, 7, 9], b=[1, 1, 1, 1, 1, 1])
    assert ranks.mean_ranks.to_dict() == pytest.approx({"a": 1, "b": 13 / 6, "c": 17 / 6})
    # Rank sums of 6, 13 and 17. With two degrees of freedom, p is exp(-x / 2).
    chi = 12 / (6 * 3 * 4) * (36 + 169 + 289) - 3 * 6 * 4
    assert ranks.friedman == pytest.approx((chi, math.exp(-chi / 2)))
    # The 5% point of the range of three normals is 3.3145.
    assert ranks.critical_difference == pytest.approx(3.3145 * math.sqrt(12 / 72), rel=1e-4)
    assert ranks.cliques == [(0, 1), (1, 2)]
    first = ranks.pairs.iloc[0]
    assert (first.better, first.worse, first.wins, first.losses) == ("a", "b", 6, 0)
    assert (first.wilcoxon_p, first.holm_p) == pytest.approx((2 / 64, 3 * 2 / 64))
    assert (ranks.pairs["nemenyi_p"] < 0.05).tolist() == [False, True, False]


def test_two_strategies_have_a_normal_test_and_no_friedman():
    ranks = ranks_of(a=[1, 2, 3, 4], b=[0, 0, 0, 0])
    assert math.isnan(ranks.friedman[1])
    assert ranks.critical_difference == pytest.approx(NormalDist().inv_cdf(0.975) / 2)
    assert ranks.pairs["nemenyi_p"].item() == pytest.approx(2 * NormalDist().cdf(-2))


def test_ties_share_ranks_and_a_failure_or_ruin_is_last():
    ranks = ranks_of(a=[1, np.nan], b=[1, -np.inf], c=[0, -5])
    assert ranks.ranks.to_numpy().tolist() == [[1.5, 2.5], [1.5, 2.5], [3, 1]]
    same = ranks_of(a=[1, 2], b=[1, 2], c=[1, 2])
    assert math.isnan(same.friedman[0])
    assert same.pairs["holm_p"].tolist() == [1, 1, 1]


@given(seeds, st.sampled_from([0, 9]))
def test_wilcoxons_p_counts_the_signs_that_are_as_lopsided(seed, decimals):
    one, other = np.random.default_rng(seed).normal(0, 2, (2, 7)).round(decimals)
    places = pd.Series(np.abs(one - other)).replace(0, np.nan).rank().fillna(0).to_numpy()
    seen = abs(places @ np.sign(one - other))
    sums = np.abs(np.array(list(itertools.product((-1, 1), repeat=7))) @ places)
    found = ranks_of(a=one, b=other).pairs["wilcoxon_p"].item()
    assert found == pytest.approx(np.mean(sums >= seen))


@examples(15)
@given(seeds)
def test_bars_join_just_the_pairs_that_do_not_differ(seed):
    random = np.random.default_rng(seed)
    ranks = Ranks(pd.DataFrame(random.normal(size=(5, 9)) + np.arange(5)[:, None]))
    pairs = itertools.combinations(range(5), 2)
    joined = [any(a <= one and other <= b for a, b in ranks.cliques) for one, other in pairs]
    assert joined == (ranks.pairs["nemenyi_p"] > 0.05).tolist()
    assert ranks.mean_ranks.sum() == pytest.approx(15)
