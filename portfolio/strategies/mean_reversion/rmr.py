"""Robust median reversion."""

import math

import numpy as np

from portfolio.arrays import Floats
from portfolio.engine.day import Day
from portfolio.jit import allocating, kernel
from portfolio.solvers.history import History
from portfolio.solvers.newcomers import Change, carried
from portfolio.solvers.vectors import blend, copy_into, normalise, total_of
from portfolio.strategies.parts.forecasts import compound, window_parameter
from portfolio.strategies.parts.tracking import Tracker, epsilon_parameter

_MOST_STEPS, _TOLERANCE = 200, 1e-9
_TINY = 1e-300  # Uncompiled, a distance of zero would raise.


class RMR(Tracker, compiled=True):
    """Robust median reversion: the step of olmar, toward the spatial median of recent prices.

        f = argmin over m of the sum of |m - p| for the last `window`
            price vectors p, over the latest

    The median depends on each price's scale. As in the OLPS toolbox, all are 1 after the first
    period, and f is the last relative until the window has passed.

    >>> import portfolio as pf
    >>> market = pf.dataset("sample").between("2020", "2021")
    >>> result = pf.backtest(market, ["ucrp", "rmr"])
    >>> result.wealth.iloc[-1].round(2).to_dict()
    {'ucrp': 1.68, 'rmr': 1.42}

    Huang, Zhou, Li, Hoi and Zhou, "Robust median reversion strategy for online portfolio
    selection", 2016.

    Checked against: the OLPS toolbox.
    """

    window: int = window_parameter(5)
    epsilon: float = epsilon_parameter(5.0)

    def prepare(self, n: int) -> None:
        self.prices = np.ones(n)
        self.past = History(n, self.window)

    def carry(self, change: Change) -> None:
        self.prices = carried(self.prices, change.origins, 1.0)
        self.past.carry(change.origins, 1.0)

    def forecast(self, day: Day) -> Floats:
        if day.t > 1:
            compound(self.prices, day.ratios)
        recent = self.past.push(self.prices)
        return _spatial_median(recent) / self.prices if day.t > self.window else day.ratios


@kernel
def _spatial_median(points: Floats) -> Floats:
    """Vardi and Zhang's form of Weiszfeld's iteration, which can start from one of the points."""
    count, n = points.shape
    median, pulls = _column_medians(points), np.empty(count)
    steps, may_skip = 0, 2 * count <= n
    while steps < _MOST_STEPS:
        size = 0.0
        for i in range(n):
            size += median[i]
        total, on_a_point = 0.0, False
        for k in range(count):
            squared = 0.0
            for i in range(n):
                squared += (points[k, i] - median[i]) ** 2
            is_here = squared <= (1e-16 * size / n) ** 2
            pulls[k] = 0.0 if is_here else 1.0 / math.sqrt(squared)
            total += pulls[k]
            on_a_point |= is_here
        if total == 0.0:
            break
        force = blend(pulls, points)
        for i in range(n):
            force[i] -= total * median[i]
        squared, extent = 0.0, 0.0
        for i in range(n):
            squared += force[i] ** 2
            extent += abs(force[i])
        scale = (1.0 - 1.0 / math.sqrt(max(squared, 1.0)) if on_a_point else 1.0) / total
        for i in range(n):
            median[i] += scale * force[i]
        if scale * extent <= _TOLERANCE * size:
            break
        steps += 1
        if may_skip and not on_a_point:
            steps += _skip_ahead(points, pulls, _MOST_STEPS - steps)
            median, may_skip = blend(pulls, points), False
    return median


@allocating
def _skip_ahead(points: Floats, shares: Floats, most: int) -> int:
    """The same steps, on the median's `shares` of the points, which are fewer than the assets.

    Distances follow from those between the points. It stops before one would lose its digits, or
    a step might be the last, and returns how many it took.
    """
    count, n = points.shape
    gaps, size = np.zeros((count, count)), 0.0
    for k in range(count):
        size = max(size, total_of(points[k]))
        for j in range(k):
            squared = 0.0
            for i in range(n):
                squared += (points[k, i] - points[j, i]) ** 2
            gaps[k, j] = gaps[j, k] = squared
    normalise(shares)
    # `pulls` and `sums` are the next shares and their mean gaps, times `total`. To divide by that
    # first would keep each step waiting.
    pulls, before, sums, mean_gaps = (
        shares.copy(),
        np.empty(count),
        np.empty(count),
        np.zeros(count),
    )
    total = 1.0
    for steps in range(most + 1):
        spread = 0.0
        for k in range(count):
            summed = 0.0
            for j in range(count):
                summed += gaps[k, j] * pulls[j]
            spread += pulls[k] * summed
            sums[k] = summed
        copy_into(before, shares)
        scale, squared_step, next_total, is_sharp = 1.0 / total, 0.0, 0.0, True
        for k in range(count):
            share, mean_gap = pulls[k] * scale, sums[k] * scale
            squared_step += (share - shares[k]) * (mean_gaps[k] - mean_gap)
            shares[k], mean_gaps[k] = share, mean_gap
            squared = total * sums[k] - spread / 2
            is_sharp &= squared > 1e-7 * total * sums[k]
            pulls[k] = 1.0 / math.sqrt(max(squared, _TINY))
            next_total += pulls[k]
        total = next_total
        if steps and not squared_step > 2 * (1.01 * _TOLERANCE * size) ** 2:
            copy_into(shares, before)
            return steps - 1
        if not is_sharp:
            break
    return steps


@allocating
def _column_medians(points: Floats) -> Floats:
    """By insertion sort of the lower half, on all columns at once. Row 0 lies below them all."""
    count, n = points.shape
    ordered, medians = np.empty((count // 2 + 2, n)), np.empty(n)
    for k in range(len(ordered)):
        for i in range(n):
            ordered[k, i] = np.inf if k else -np.inf
    for newest in range(count):
        for k in range(min(newest + 1, len(ordered) - 1), 0, -1):
            for i in range(n):
                ordered[k, i] = max(ordered[k - 1, i], min(ordered[k, i], points[newest, i]))
    for i in range(n):
        medians[i] = (ordered[(count + 1) // 2, i] + ordered[count // 2 + 1, i]) / 2
    return medians
