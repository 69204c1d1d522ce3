"""Which assets a run held most of."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.engine.backtest import Track
from portfolio.engine.pending import TRADED
from portfolio.market.market import Market
from portfolio.market.panels import reduce_spans


class Year(NamedTuple):
    label: str
    assets: Ints
    weights: Floats
    """The mean of each over the periods that end in that year."""


def largest_first(sizes: Floats) -> Ints:
    """The positions of those that are not zero, whatever their sign."""
    return np.argsort(-np.abs(sizes), kind="stable")[: np.count_nonzero(sizes)]


def means(weights: Floats, starts: Ints) -> Floats:
    """A row for each stretch of periods, from one of `starts` to the next or to the end."""
    lengths = np.diff(starts, append=len(weights))
    return np.asarray(reduce_spans(np.add, weights, starts) / lengths[:, None])


def by_year(weights: Floats, market: Market, periods_per_year: float) -> list[Year]:
    """Each year's holdings, the largest first. Undated years are named by their first closes."""
    if market.dates is None:
        starts = np.arange(0, len(weights), max(round(periods_per_year), 1))
        labels = [f"from {number}" for number in market.index[starts]]
    else:
        years, starts = np.unique(
            market.dates.to_numpy()[1:].astype("datetime64[Y]"), return_index=True
        )
        labels = list(map(str, years))
    return [
        Year(label, order := largest_first(row), row[order])
        for label, row in zip(labels, means(weights, starts), strict=True)
    ]


def is_trade_due(track: Track) -> bool:
    """Whether the next weights take a trade. If not, they are the holdings as they drifted."""
    return bool(track.outcomes[-1] == TRADED)
