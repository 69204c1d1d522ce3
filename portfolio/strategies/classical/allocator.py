"""What the rules that allocate from a rolling covariance share."""

from typing import ClassVar, Self

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.engine.day import Day
from portfolio.engine.pending import NONE
from portfolio.engine.setup import Setup
from portfolio.engine.strategy import Strategy
from portfolio.jit import kernel
from portfolio.solvers.newcomers import NEWCOMER, Change, carried, taken_in
from portfolio.solvers.vectors import largest, normalise
from portfolio.strategies.parts.forecasts import window_parameter
from portfolio.strategies.parts.moments import Moments, covariances

ABOUT_WINDOW = "how many returns the estimates use"


class RiskRule(Strategy):
    """A rule that weighs risk.

    Unless it also forecasts returns, it would hide in cash, or in a long and a short that cancel.
    So it holds securities alone, and those long. The run's cash is the last asset.
    """

    learns_corners = False
    weighs_cash: ClassVar[bool] = False
    skips_cash = False

    def fresh(self, setup: Setup, columns: Ints | None = None) -> Self:
        copy = super().fresh(setup, columns)
        copy.skips_cash = setup.cash != NONE and not self.weighs_cash
        return copy


class Allocator(RiskRule):
    """Refits at every close, among the assets whose own returns fill the window."""

    window: int = window_parameter(252, ABOUT_WINDOW)

    def start(self, n: int) -> None:
        self.moments = Moments(n, self.window, with_covariances=True)
        self.b = np.zeros(n)

    def allocate(self, covariance: Floats, chosen: Ints, day: Day) -> Floats:
        """Weights for the `chosen` assets, on any scale, or `day.held`. `self.b` has the last."""
        raise NotImplementedError

    def update(self, day: Day) -> Floats:
        moments = self.moments
        moments.push(day.ratios, day.t)
        seasoned = moments.seasoned()
        chosen = _known(seasoned[: len(seasoned) - self.skips_cash])
        if len(chosen):
            covariance = covariances(moments.sums, moments.products, self.window, chosen)
            weights = self.allocate(covariance, chosen, day)
            if weights is day.held:
                return day.held
            self.b = _placed(weights, chosen, len(seasoned))
        return taken_in(self.b, seasoned)

    def change_universe(self, change: Change) -> None:
        self.carry(change)

    def carry(self, change: Change) -> None:
        self.moments.carry(change)
        self.b = carried(self.b, change.origins, 0.0)

    def state_size(self, periods: int, n: int) -> float:
        return n * (4 * n + 2 * self.window)


@kernel
def portfolio_among(weights: Floats, chosen: Ints) -> Floats:
    """The proportions of the `chosen` weights. If they have none, a corner: optima are sparse."""
    point = carried(weights, chosen, 0.0)
    point[0] += largest(point) == 0.0
    normalise(point)
    return point


@kernel
def _known(seasoned: Ints) -> Ints:
    chosen, size = np.empty(len(seasoned), np.int64), 0
    for position in seasoned:
        chosen[size] = position
        size += position != NEWCOMER
    return chosen[:size]


@kernel
def _placed(weights: Floats, chosen: Ints, n: int) -> Floats:
    placed = np.zeros(n)
    for k in range(len(chosen)):
        placed[chosen[k]] = weights[k]
    normalise(placed)
    return placed
