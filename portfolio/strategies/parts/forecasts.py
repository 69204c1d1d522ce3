"""Forecasts of the next relatives, from recent closes."""

from typing import Any

import numpy as np

from portfolio.arrays import Floats
from portfolio.jit import Part, in_place, inner, kernel
from portfolio.parameters import parameter
from portfolio.solvers.newcomers import Change, carried, carried_rows

LONGEST_WINDOW = 10_000
# No price is taken to be more than this many times another, so that squares cannot overflow.
_FURTHEST = 1e60


def window_parameter(
    default: int, about: str = "how many closes the forecast reads", least: int = 2
) -> Any:
    return parameter(default, about, at_least=least, at_most=LONGEST_WINDOW)


class Closes(Part, compiled=True):
    """`levels` holds the last `window` closes over the latest one, newest first.

    Through period `window`, `peak` gives the last relatives, as the papers' code does.
    """

    def __init__(self, n: int, window: int) -> None:
        self.levels = np.ones((window, n))
        self.last = np.ones(n)
        self.waiting = window + 1

    def push(self, ratios: Floats) -> None:
        _rebase(self.levels, ratios)
        self.last = ratios
        self.waiting = max(self.waiting - 1, 0)

    def carry(self, change: Change) -> None:
        """A newcomer's first close stands for its earlier ones."""
        self.levels = carried_rows(self.levels, change.origins, 1.0)

    def peak(self) -> Floats:
        return self.last if self.waiting else _highest(self.levels)


class MovingMean(Part, compiled=True):
    """The mean of the last `window` closes over the latest one, at the same cost for any window.

    Nothing is subtracted, so a huge close leaves no rounding behind. The closes are cut into blocks
    of `window`, and the mean joins the start of the present block to the end of the one before.
    """

    def __init__(self, n: int, window: int) -> None:
        self.block = np.ones((window, n))
        self.recent, self.base = np.ones(n), np.ones(n)
        self.count = 0

    def push(self, ratios: Floats) -> Floats:
        """Through period `window` it gives the relatives themselves, as the papers' code does."""
        mean = _slide(self.block, self.recent, self.base, ratios, self.count % len(self.block))
        self.count += 1
        return mean if self.count > len(self.block) else ratios

    def carry(self, change: Change) -> None:
        """A newcomer's first close stands for its earlier ones."""
        self.block = carried_rows(self.block, change.origins, 1.0)
        self.recent = carried(self.recent, change.origins, 1.0)
        self.base = carried(self.base, change.origins, 1.0)


@kernel
def _slide(block: Floats, recent: Floats, base: Floats, ratios: Floats, at: int) -> Floats:
    """`recent` is the mean of this block's closes, and `base` the close before them, both over the
    latest. Row `at` holds the mean of the older closes still in the window, over that base, and is
    then reused for the period's `1 / ratios`."""
    window, n = block.shape
    mean, newest, young = np.empty(n), 1 / (at + 1), (at + 1) / window
    for i in range(n):
        back = _capped(1.0 / ratios[i])
        recent[i] = _capped(newest + (1.0 - newest) * recent[i] * back)
        base[i] = _capped(base[i] * back if at else back)
        mean[i] = _capped(young * recent[i] + (1.0 - young) * base[i] * block[at, i])
        block[at, i] = back
    if at == window - 1:
        for age in range(window):
            row, oldest = window - 1 - age, 1 / (age + 1)
            for i in range(n):
                level = base[i] if age else 1.0
                base[i], block[row, i] = _capped(level * block[row, i]), recent[i]
                recent[i] = oldest * level + (1.0 - oldest) * recent[i]
    return mean


@inner
def _capped(level: float) -> float:
    return _FURTHEST if level > _FURTHEST else level


@inner
def _bounded(level: float) -> float:
    return 1 / _FURTHEST if level < 1 / _FURTHEST else _capped(level)


@kernel
def bounded(forecast: Floats) -> Floats:
    """Positive and finite, so that any step can take its logarithm or its square."""
    within = np.empty(len(forecast))
    for i in range(len(forecast)):
        within[i] = _bounded(forecast[i])
    return within


@kernel
def reverted(ratios: Floats) -> Floats:
    """The previous closes over the latest."""
    levels = np.empty(len(ratios))
    for i in range(len(ratios)):
        levels[i] = _bounded(1.0 / ratios[i])
    return levels


@in_place
def _rebase(levels: Floats, ratios: Floats) -> None:
    for age in range(len(levels) - 1, 0, -1):
        for i in range(len(ratios)):
            levels[age, i] = _bounded(levels[age - 1, i] / ratios[i])


@kernel
def _highest(levels: Floats) -> Floats:
    """Two rows at a time. One would compile to a masked store, which is slow on AMD processors."""
    peak = np.ones(levels.shape[1])
    for age in range(1, len(levels), 2):
        older = min(age + 1, len(levels) - 1)
        for i in range(len(peak)):
            peak[i] = max(max(peak[i], levels[age, i]), levels[older, i])
    return peak


@kernel
def smoothed(average: Floats, ratios: Floats, alpha: float) -> Floats:
    """The exponential moving average of closes over the latest one, a period later."""
    later = np.empty(len(ratios))
    for i in range(len(ratios)):
        later[i] = _bounded(alpha + (1.0 - alpha) * average[i] / ratios[i])
    return later


@kernel
def reweighted(average: Floats, ratios: Floats, theta: float) -> Floats:
    """`smoothed`, with each asset's own `alpha = theta r / (theta r + average)`."""
    later = np.empty(len(ratios))
    for i in range(len(ratios)):
        alpha = theta * ratios[i] / (theta * ratios[i] + average[i])
        later[i] = _bounded(alpha + (1.0 - alpha) * average[i] / ratios[i])
    return later


@in_place
def compound(prices: Floats, ratios: Floats) -> None:
    for i in range(len(prices)):
        prices[i] = _bounded(prices[i] * ratios[i])
