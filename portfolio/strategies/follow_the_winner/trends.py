"""Rules that combine several views of the trend."""

import math

import numpy as np

from portfolio.arrays import Floats
from portfolio.engine.day import Day
from portfolio.errors import InputError
from portfolio.jit import kernel
from portfolio.parameters import parameter
from portfolio.solvers.history import History
from portfolio.solvers.newcomers import Change, carried, carried_rows, each_taken_in
from portfolio.solvers.simplex import project
from portfolio.solvers.vectors import blend, growths, normalise, set_row
from portfolio.strategies.parts.forecasts import Closes, MovingMean, smoothed, window_parameter
from portfolio.strategies.parts.tracking import Tracker, epsilon_parameter, stride

_ABOUT_ALPHA = "the latest close's weight in the exponential average"


class AICTR(Tracker, compiled=True):
    """Adaptive input and composite trend: blend three forecasts around the recently safest one.

        f_k = the exponential average, the mean and the peak of recent
            closes, over the latest
        f = the mean of the f_k, weighted by
            exp(-|P(f_k) - P(f_best)|^2 / (2 variance))
        b <- P(b + epsilon d / |d|),  where d = f - mean(f)

    The best forecast is the one whose portfolio P(f_k) had the highest worst day in the window.

    >>> import portfolio as pf
    >>> market = pf.dataset("sample").between("2020", "2021")
    >>> result = pf.backtest(market, ["ucrp", "aictr"])
    >>> result.wealth.iloc[-1].round(2).to_dict()
    {'ucrp': 1.68, 'aictr': 1.12}

    Lai, Dai, Ren and Huang, "Radial basis functions with adaptive input and composite trend
    representation for portfolio selection", 2018.

    Checked against: its formulas on prices, with projections by sorting; FinOL.
    """

    window: int = window_parameter(5)
    epsilon: float = epsilon_parameter(1000.0, "the length of the stride")
    alpha: float = parameter(0.5, _ABOUT_ALPHA, at_least=0, at_most=1)
    variance: float = parameter(0.0025, "the width of the radial basis functions", above=0)

    def prepare(self, n: int) -> None:
        self.closes, self.mean = Closes(n, self.window), MovingMean(n, self.window)
        self.views, self.portfolios = np.ones((3, n)), np.full((3, n), 1 / n)
        self.record = History(3, self.window)

    def carry(self, change: Change) -> None:
        self.closes.carry(change)
        self.mean.carry(change)
        self.views = carried_rows(self.views, change.origins, 1.0)
        self.portfolios = each_taken_in(self.portfolios, change.origins)

    def forecast(self, day: Day) -> Floats:
        record = self.record.push(growths(self.portfolios, day.ratios))
        self.closes.push(day.ratios)
        set_row(self.views, 0, smoothed(self.views[0], day.ratios, self.alpha))
        set_row(self.views, 1, self.mean.push(day.ratios))
        set_row(self.views, 2, self.closes.peak())
        for k in range(3):
            set_row(self.portfolios, k, project(self.views[k]))
        return blend(_nearness_to_safest(self.portfolios, record, self.variance), self.views)

    def move(self, forecast: Floats) -> Floats:
        return stride(forecast, self.epsilon)


@kernel
def _nearness_to_safest(portfolios: Floats, record: Floats, variance: float) -> Floats:
    count, n = portfolios.shape
    safest, highest = 0, -np.inf
    for k in range(count):
        worst = np.inf
        for t in range(len(record)):
            worst = min(worst, record[t, k])
        if worst > highest * (1.0 + 1e-14):
            safest, highest = k, worst
    nearness = np.empty(count)
    for k in range(count):
        distance = 0.0
        for i in range(n):
            distance += (portfolios[k, i] - portfolios[safest, i]) ** 2
        nearness[k] = math.exp(-distance / (2.0 * variance))
    normalise(nearness)
    return nearness


class GWR(Tracker, compiled=True):
    """Gaussian weighting reversion: expect prices to return to a bell-weighted average.

        m = the mean of recent closes, the k-th latest weighted by
            exp(-k^2 / (2 tau^2))
        m' = the same, with the previous m in place of the latest close
        f = (m + m') / 2, over the latest close
        b <- the nearest portfolio with b . f >= epsilon, as in olmar

    Closes whose weight is under `cutoff` are left out. It waits until it has all the others.

    >>> import portfolio as pf
    >>> market = pf.dataset("sample").between("2020", "2021")
    >>> result = pf.backtest(market, ["ucrp", "gwr"])
    >>> result.wealth.iloc[-1].round(2).to_dict()
    {'ucrp': 1.68, 'gwr': 1.41}

    Cai and Ye, "Gaussian weighting reversion strategy for accurate online portfolio selection",
    2019.

    Checked against: its formulas on prices, with projections by sorting.
    """

    tau: float = parameter(2.8, "the width of the bell, in periods", above=0, at_most=250)
    cutoff: float = parameter(0.005, "the least weight that counts", above=0, at_most=1)
    epsilon: float = epsilon_parameter(50.0)

    def __init__(self, /, **values: object) -> None:
        super().__init__(**values)
        self.span = int(self.tau * math.sqrt(-2 * math.log(self.cutoff)))
        if not self.span:
            raise InputError("gwr: no close has a weight above cutoff. Raise tau, or lower cutoff.")

    def prepare(self, n: int) -> None:
        bell = np.exp(-0.5 * (np.arange(1, self.span + 1) / self.tau) ** 2)
        bell /= bell.sum()
        now, before = np.r_[bell, 0], np.r_[0, bell]
        self.by_age = (now + np.r_[0, now[1:]] + bell[0] * before) / 2
        self.closes = Closes(n, self.span + 1)

    def carry(self, change: Change) -> None:
        self.closes.carry(change)

    def forecast(self, day: Day) -> Floats:
        self.closes.push(day.ratios)
        if day.t < self.span:
            return np.ones(len(self.b))
        return blend(self.by_age, self.closes.levels)

    def periods_to_learn(self) -> int:
        return self.span


class LOAD(Tracker, compiled=True):
    """Local adaptive learning: follow the assets in a steep rise, and fade the rest.

        f = the recent peak where the price's slope is over `threshold`, and
            elsewhere the exponential average, over the latest close
        b <- the nearest portfolio with b . f >= epsilon, as in olmar

    The slope is a ridge regression on the last `window` closes. The paper gives prices no unit;
    as in PortfolioOptimisers.jl, they are over the latest close. Few assets rise by 10% a day
    for a week, so at its defaults it stays close to olmar2.

    >>> import portfolio as pf
    >>> market = pf.dataset("sample").between("2020", "2021")
    >>> result = pf.backtest(market, ["olmar2", "load:threshold=0.01"])
    >>> result.wealth.iloc[-1].round(2).to_dict()
    {'olmar2': 0.96, 'load:threshold=0.01': 0.56}

    Guan and An, "A local adaptive learning system for online portfolio selection", 2019.

    Checked against: its formulas on prices, with slopes from NumPy's polyfit.
    """

    window: int = window_parameter(5)
    epsilon: float = epsilon_parameter(10.0)
    alpha: float = parameter(0.5, _ABOUT_ALPHA, at_least=0, at_most=1)
    threshold: float = parameter(0.1, "the rise a period, over the latest close, that is a trend")
    ridge: float = parameter(0.0, "the penalty on the slope", at_least=0)

    def prepare(self, n: int) -> None:
        self.closes = Closes(n, self.window)
        self.average = np.ones(n)
        times = (self.window - 1) / 2 - np.arange(self.window)
        self.slope_by_age = times / (times @ times + self.ridge)

    def carry(self, change: Change) -> None:
        self.closes.carry(change)
        self.average = carried(self.average, change.origins, 1.0)

    def forecast(self, day: Day) -> Floats:
        self.closes.push(day.ratios)
        self.average = smoothed(self.average, day.ratios, self.alpha)
        forecast = self.average.copy()
        if not self.closes.waiting:
            slopes, peak = blend(self.slope_by_age, self.closes.levels), self.closes.peak()
            for i in range(len(forecast)):
                if slopes[i] > self.threshold:
                    forecast[i] = peak[i]
        return forecast
