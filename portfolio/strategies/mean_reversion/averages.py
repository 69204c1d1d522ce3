"""Rules that expect prices to return to a moving average."""

import math

import numpy as np

from portfolio.arrays import Floats
from portfolio.engine.day import Day
from portfolio.parameters import parameter
from portfolio.solvers.newcomers import Change, carried
from portfolio.strategies.parts.forecasts import Closes, reweighted, smoothed, window_of
from portfolio.strategies.parts.tracking import Tracker, goal_of, passive_aggressive


class OLMAR(Tracker, compiled=True):
    """Online moving average reversion: expect each price to return to its recent mean.

        f = the mean of the last `window` closes, over the latest
        b <- P(b + d max(0, epsilon - b . f) / |d|^2),  where d = f - mean(f)

    As in the OLPS toolbox, it waits a period, and then f is the last relative until the window
    has passed. Other start-up rules move its wealth on nyse-o by as much as 15%.

    >>> pf.backtest(round_trip, OLMAR()).wealth.iloc[-1].round(4).item()
    1.125

    Li and Hoi, "On-line portfolio selection with moving average reversion", 2012.

    Checked against: the OLPS toolbox.
    """

    window: int = window_of(5)
    epsilon: float = goal_of(10.0)

    def prepare(self, n: int) -> None:
        self.closes = Closes(n, self.window)

    def carry(self, change: Change) -> None:
        self.closes.carry(change)

    def forecast(self, day: Day) -> Floats:
        self.closes.push(day.ratios)
        return self.closes.mean() if day.t > 1 else self.closes.levels[0]


class OLMAR2(Tracker, compiled=True):
    """The step of olmar, toward an exponential moving average.

        f <- alpha + (1 - alpha) f / r,  starting from 1

    >>> pf.backtest(round_trip, OLMAR2()).wealth.iloc[-1].round(4).item()
    1.5

    Li, Hoi, Sahoo and Liu, "Moving average reversion strategy for on-line portfolio selection",
    2015.

    Checked against: the OLPS toolbox.
    """

    alpha: float = parameter(0.5, "the latest close's weight", at_least=0, at_most=1)
    epsilon: float = goal_of(10.0)

    def prepare(self, n: int) -> None:
        self.average = np.ones(n)

    def carry(self, change: Change) -> None:
        self.average = carried(self.average, change.origins, 1.0)

    def forecast(self, day: Day) -> Floats:
        self.average = smoothed(self.average, day.ratios, self.alpha)
        return self.average


class RPRT(Tracker, compiled=True):
    """Reweighted price relative tracking: olmar2 with a smoothing weight for each asset.

        a = theta r / (theta r + f),  f <- a + (1 - a) f / r,  starting from f = 1
        b <- P(b + m d max(0, epsilon - b . f) / |d|^2),  where d = f - mean(f)

    m is olmar's forecast, which scales each asset's move.

    >>> pf.backtest(round_trip, RPRT()).wealth.iloc[-1].round(4).item()
    1.5

    Lai, Yang, Fang and Wu, "Reweighted price relative tracking system for automatic portfolio
    optimization", 2020.

    Checked against: universal-portfolios' step, from the authors' starting values.
    """

    window: int = window_of(5)
    epsilon: float = goal_of(50.0)
    theta: float = parameter(0.8, "how much the latest close counts", at_least=0, at_most=1e9)

    def prepare(self, n: int) -> None:
        self.closes = Closes(n, self.window)
        self.average = np.ones(n)

    def carry(self, change: Change) -> None:
        self.closes.carry(change)
        self.average = carried(self.average, change.origins, 1.0)

    def forecast(self, day: Day) -> Floats:
        self.closes.push(day.ratios)
        self.average = reweighted(self.average, day.ratios, self.theta)
        return self.average

    def move(self, forecast: Floats) -> Floats:
        step = passive_aggressive(self.b, forecast, self.epsilon, math.inf, 0.0)
        return step * self.closes.mean()
