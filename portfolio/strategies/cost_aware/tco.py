"""Transaction cost optimisation."""

from typing import Literal

import numpy as np

from portfolio.arrays import Floats
from portfolio.engine.day import Day
from portfolio.jit import kernel
from portfolio.parameters import parameter
from portfolio.solvers.newcomers import Change
from portfolio.solvers.simplex import project
from portfolio.solvers.vectors import dot
from portfolio.strategies.parts.forecasts import MovingMean, reverted, window_parameter
from portfolio.strategies.parts.tracking import Tracker, centred


class TCO(Tracker, compiled=True):
    """Transaction cost optimisation: step from the holdings, but skip moves too small to pay.

        v = eta (f - mean(f)) / (h . f),  where h is the holdings
        b <- P(h + sign(v) max(0, |v| - 10 eta cost))

    Variant 1 forecasts f = 1 / r, and variant 2 uses olmar's mean once its window has passed.
    The threshold and the window of 5 are from PortfolioOptimisers.jl, which reports that the
    authors' code has this threshold. The paper's text and universal-portfolios leave eta out of it.

    >>> import portfolio as pf
    >>> market = pf.dataset("sample").between("2020", "2021")
    >>> result = pf.backtest(market, ["ucrp", "tco"], cost_bps=10)
    >>> result.wealth.iloc[-1].round(2).to_dict()
    {'ucrp': 1.67, 'tco': 0.85}

    Li, Wang, Huang and Hoi, "Transaction cost optimization for online portfolio selection", 2018.

    Checked against: universal-portfolios, in both variants.
    """

    variant: Literal[1, 2] = parameter(1, "which forecast")
    eta: float = parameter(10.0, "the step size", above=0, at_most=1e9)
    window: int = window_parameter(5, "how many closes variant 2 reads")
    assumed_bps: float | None = parameter(None, "the cost; by default the run's", at_least=0)

    def prepare(self, n: int) -> None:
        self.mean = MovingMean(n, self.window)
        self.assumed = -1.0 if self.assumed_bps is None else self.assumed_bps / 1e4
        self.set_thresholds(self.cost_rates)

    def set_thresholds(self, rates: Floats) -> None:
        rates = rates if self.assumed < 0 else np.full(len(rates), self.assumed)
        self.thresholds = 10 * self.eta * rates

    def carry(self, change: Change) -> None:
        self.mean.carry(change)
        self.set_thresholds(change.cost_rates)

    def forecast(self, day: Day) -> Floats:
        if self.variant == 1:
            return reverted(day.ratios)
        mean = self.mean.push(day.ratios)
        return mean if day.t > self.window else np.ones(len(mean))

    def weights_toward(self, forecast: Floats, day: Day) -> Floats:
        return _step(day.held, forecast, self.eta, self.thresholds)

    def update(self, day: Day) -> Floats:
        """It steps from the holdings, and may answer with the day's own array, so it keeps none."""
        return self.weights_toward(self.forecast(day), day)


@kernel
def _step(held: Floats, forecast: Floats, eta: float, thresholds: Floats) -> Floats:
    """`held` itself, which means no trade, if no move passes its threshold."""
    target, scale = centred(forecast), eta / dot(held, forecast)
    moves = 0
    for i in range(len(held)):
        move, least = scale * target[i], thresholds[i]
        move = move - least if move > least else move + least if move < -least else 0.0
        moves += move != 0.0
        target[i] = held[i] + move
    return project(target) if moves else held
