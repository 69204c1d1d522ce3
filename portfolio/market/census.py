"""A universe that changes, in a sentence or two."""

import numpy as np

from portfolio.arrays import Flags
from portfolio.errors import counted, listing
from portfolio.market.market import Market
from portfolio.market.states import OPEN, runs

_STRAY_SHARE = 0.1


def summary(market: Market) -> list[str]:
    inside = market.universe[:, : len(market.securities)]
    sizes = inside.sum(axis=1)
    joined, left = int((inside[1:] > inside[:-1]).sum()), int((inside[1:] < inside[:-1]).sum())
    never = int((~inside.any(axis=0)).sum())
    sentence = f"The universe has {counted(sizes[0], 'asset')} throughout."
    if joined or left:
        sentence = (
            f"The universe has {counted(sizes[0], 'asset')} at the start, {sizes[-1]:,} at the end "
            f"and {np.median(sizes):,.0f} in the median: {joined:,} joined and {left:,} left."
        )
    if never:
        sentence += f" The data has {never:,} more, never in it."
    return [sentence, *_stray_sentence(market)]


def stray_rows(market: Market) -> Flags:
    """The closes at which very few of the usual number of assets have a price."""
    counts = (market.listing.status[:, : len(market.securities)] == OPEN).sum(axis=1)
    return np.asarray(counts < _STRAY_SHARE * np.median(counts))


def _stray_sentence(market: Market) -> list[str]:
    if not (is_stray := stray_rows(market)).any():
        return []
    spans = [
        " to ".join(dict.fromkeys(map(market.when, (first, first + length - 1))))
        for _, first, length in runs(is_stray[:, None])
    ]
    first = market.when(int(is_stray.argmin())).removeprefix("close ")
    advice = f" Add --start {first} to begin with the rest." if is_stray[0] else ""
    return [
        f"{counted(int(is_stray.sum()), 'stray row')}, where under a tenth of the usual number of "
        f"assets have a close: {listing(spans, 3)}.{advice}"
    ]


def common_start(market: Market) -> list[str]:
    """From when every asset that ever lists has done so."""
    inside = market.universe[:, market.universe.any(axis=0)]
    if not inside[latest := int(inside.argmax(axis=0).max())].all():
        return []
    return [f"All have closes from {market.when(latest)}."]
