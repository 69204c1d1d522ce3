"""Inverse volatility, minimum variance and fractional Kelly."""

import numpy as np

from portfolio.arrays import Floats
from portfolio.engine.day import Day
from portfolio.engine.strategy import Strategy
from portfolio.parameters import parameter
from portfolio.solvers.newcomers import Change, carried, taken_in
from portfolio.strategies.parts.forecasts import window_of
from portfolio.strategies.parts.moments import Moments, efficient, variances

_ABOUT_WINDOW = "how many returns the estimates use"


class InverseVol(Strategy, compiled=True):
    """Weigh each asset by the reciprocal of its recent volatility.

        b_i <- 1 / (standard deviation of the last `window` returns), normalised

    Among N assets, each gets 1/N until its own returns fill the window. One that never moves, such
    as cash, takes all.

    >>> pf.backtest(round_trip, InverseVol()).wealth.iloc[-1].round(4).item()
    1.125

    Maillard, Roncalli and Teiletche, "The properties of equally weighted risk contribution
    portfolios", 2010, where it is the case of equal correlations.

    Checked against: NumPy's deviation of each window.
    """

    window: int = window_of(60, _ABOUT_WINDOW)

    def start(self, n: int) -> None:
        self.moments = Moments(n, self.window, with_covariances=False)

    def update(self, day: Day) -> Floats:
        moments = self.moments
        moments.push(day.ratios, day.t)
        calm = day.universe / np.sqrt(variances(moments.sums, moments.products, self.window))
        return taken_in(calm, moments.seasoned())

    def change_universe(self, change: Change) -> None:
        self.moments.carry(change)


class MinVariance(Strategy, compiled=True):
    """The long-only portfolio whose recent returns varied least.

        b <- argmin b'Sb,
            where S is the sample covariance of the last `window` returns

    Among N assets, each gets 1/N until its own returns fill the window. One that never moves, such
    as cash, takes all.

    >>> pf.backtest(round_trip, MinVariance()).wealth.iloc[-1].round(4).item()
    1.125

    Markowitz, "Portfolio selection", 1952.

    Checked against: each step solved by cvxpy.
    """

    window: int = window_of(252, _ABOUT_WINDOW)

    def start(self, n: int) -> None:
        self.moments = Moments(n, self.window, with_covariances=True)
        self.b, self.appetite = np.zeros(n), 0.0

    def update(self, day: Day) -> Floats:
        moments = self.moments
        moments.push(day.ratios, day.t)
        sums, products, seasoned = moments.sums, moments.products, moments.seasoned()
        self.b = efficient(self.b, sums, products, self.window, self.appetite, seasoned)
        return taken_in(self.b, seasoned)

    def change_universe(self, change: Change) -> None:
        self.moments.carry(change)
        self.b = carried(self.b, change.origins, 0.0)

    def state_size(self, periods: int, n: int) -> float:
        return n * (3 * n + 2 * self.window)


class Kelly(MinVariance, compiled=True):
    """Fractional Kelly, long-only: the most growth to second order, with added caution.

        b <- argmax m . b - b'Sb / (2 fraction),
            from the last `window` returns' mean m and covariance S

    With cash, and where no limit binds, that holds `fraction` times the full Kelly bet. Each asset
    gets 1/N until its own returns fill the window. For the exact log-optimal portfolio, use ftl.

    >>> pf.backtest(round_trip, Kelly()).wealth.iloc[-1].round(4).item()
    1.125

    Thorp, "The Kelly criterion in blackjack, sports betting, and the stock market", 2006.

    Checked against: each step solved by cvxpy; the closed form beside cash.
    """

    fraction: float = parameter(0.5, "the share of the full bet", at_least=0, at_most=100)

    def start(self, n: int) -> None:
        super().start(n)
        self.appetite = self.fraction
