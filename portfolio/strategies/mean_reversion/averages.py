"""Rules that expect prices to return to a moving average."""

import math

import numpy as np

from portfolio.arrays import Floats
from portfolio.engine.day import Day
from portfolio.engine.strategy import Strategy
from portfolio.parameters import parameter
from portfolio.solvers.newcomers import Change, carried, each_taken_in
from portfolio.solvers.vectors import blend, growths, set_row
from portfolio.strategies.parts.forecasts import MovingMean, reweighted, smoothed, window_parameter
from portfolio.strategies.parts.mixture import Mixture
from portfolio.strategies.parts.tracking import Tracker, epsilon_parameter, passive_aggressive


class OLMAR(Tracker, compiled=True):
    """Online moving average reversion: expect each price to return to its recent mean.

        f = the mean of the last `window` closes, over the latest
        b <- P(b + d max(0, epsilon - b . f) / |d|^2),  where d = f - mean(f)

    As in the OLPS toolbox, it waits a period, and then f is the last relative until the window
    has passed. Other start-up rules move its wealth on nyse-o by as much as 15%.

    >>> import portfolio as pf
    >>> market = pf.dataset("sample").between("2020", "2021")
    >>> result = pf.backtest(market, ["ucrp", "olmar"])
    >>> result.wealth.iloc[-1].round(2).to_dict()
    {'ucrp': 1.68, 'olmar': 1.36}

    Li and Hoi, "On-line portfolio selection with moving average reversion", 2012.

    Checked against: the OLPS toolbox.
    """

    window: int = window_parameter(5)
    epsilon: float = epsilon_parameter(10.0)

    def prepare(self, n: int) -> None:
        self.mean = MovingMean(n, self.window)

    def carry(self, change: Change) -> None:
        self.mean.carry(change)

    def forecast(self, day: Day) -> Floats:
        mean = self.mean.push(day.ratios)
        return mean if day.t > 1 else np.ones(len(mean))


class OLMARMix(Strategy, compiled=True, name="olmar-mix"):
    """Buy and hold olmar at every window from 3 to `window`.

        b <- the experts' portfolios, weighted by their wealth

    Its paper calls it BAH(OLMAR). It ends with the mean of the experts' wealths.

    >>> import portfolio as pf
    >>> market = pf.dataset("sample").between("2020", "2021")
    >>> result = pf.backtest(market, ["ucrp", "olmar-mix"])
    >>> result.wealth.iloc[-1].round(2).to_dict()
    {'ucrp': 1.68, 'olmar-mix': 1.52}

    Li, Hoi, Sahoo and Liu, "Moving average reversion strategy for on-line portfolio selection",
    2015.

    Checked against: olmar run alone at each window, and weighted outside.
    """

    window: int = parameter(30, "the longest window", at_least=3, at_most=250)
    epsilon: float = epsilon_parameter(10.0)

    def start(self, n: int) -> None:
        self.experts = [OLMAR(window=w, epsilon=self.epsilon) for w in range(3, self.window + 1)]
        self.portfolios = np.array([expert.start(n) for expert in self.experts])
        self.mixture = Mixture(np.ones(len(self.experts)))

    def update(self, day: Day) -> Floats:
        shares = self.mixture.learn(growths(self.portfolios, day.ratios))
        for k in range(len(shares)):
            set_row(self.portfolios, k, self.experts[k].update(day))
        return blend(shares, self.portfolios)

    def change_universe(self, change: Change) -> None:
        self.portfolios = each_taken_in(self.portfolios, change.origins)
        for expert in self.experts:
            expert.change_universe(change)

    def state_size(self, periods: int, n: int) -> float:
        return n * self.window * (self.window + 7) / 2


class OLMAR2(Tracker, compiled=True):
    """The step of olmar, toward an exponential moving average.

        f <- alpha + (1 - alpha) f / r,  starting from 1

    >>> import portfolio as pf
    >>> market = pf.dataset("sample").between("2020", "2021")
    >>> result = pf.backtest(market, ["ucrp", "olmar2"])
    >>> result.wealth.iloc[-1].round(2).to_dict()
    {'ucrp': 1.68, 'olmar2': 0.96}

    Li, Hoi, Sahoo and Liu, "Moving average reversion strategy for on-line portfolio selection",
    2015.

    Checked against: the OLPS toolbox.
    """

    alpha: float = parameter(0.5, "the latest close's weight", at_least=0, at_most=1)
    epsilon: float = epsilon_parameter(10.0)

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

    >>> import portfolio as pf
    >>> market = pf.dataset("sample").between("2020", "2021")
    >>> result = pf.backtest(market, ["ucrp", "rprt"])
    >>> result.wealth.iloc[-1].round(2).to_dict()
    {'ucrp': 1.68, 'rprt': 1.52}

    Lai, Yang, Fang and Wu, "Reweighted price relative tracking system for automatic portfolio
    optimization", 2020.

    Checked against: universal-portfolios' step, from the authors' starting values; FinOL.
    """

    window: int = window_parameter(5)
    epsilon: float = epsilon_parameter(50.0)
    theta: float = parameter(0.8, "how much the latest close counts", at_least=0, at_most=1e9)

    def prepare(self, n: int) -> None:
        self.mean = MovingMean(n, self.window)
        self.average, self.scales = np.ones(n), np.ones(n)

    def carry(self, change: Change) -> None:
        self.mean.carry(change)
        self.average = carried(self.average, change.origins, 1.0)

    def forecast(self, day: Day) -> Floats:
        self.scales = self.mean.push(day.ratios)
        self.average = reweighted(self.average, day.ratios, self.theta)
        return self.average

    def move(self, forecast: Floats) -> Floats:
        step = passive_aggressive(self.b, forecast, self.epsilon, math.inf, 0.0)
        return step * self.scales
