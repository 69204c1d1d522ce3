"""Inverse volatility, and portfolios on the efficient frontier of a rolling window."""

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.engine.day import Day
from portfolio.parameters import parameter
from portfolio.solvers.allocation import mean_variance
from portfolio.solvers.newcomers import Change, carried, taken_in
from portfolio.solvers.vectors import total_of
from portfolio.strategies.classical.allocator import (
    ABOUT_WINDOW,
    Allocator,
    RiskRule,
    portfolio_among,
)
from portfolio.strategies.parts.forecasts import window_parameter
from portfolio.strategies.parts.moments import Moments, variances


class InverseVol(RiskRule, compiled=True):
    """Weigh each asset by the reciprocal of its recent volatility.

        b_i <- 1 / (standard deviation of the last `window` returns), normalised

    Among N assets, each gets 1/N until its own returns fill the window.

    >>> import portfolio as pf
    >>> result = pf.backtest(pf.dataset("sample"), "inverse-vol")
    >>> result.next_weights["inverse-vol"].nlargest(3).round(3).to_dict()
    {'JNJ': 0.088, 'PG': 0.079, 'KO': 0.071}

    Maillard, Roncalli and Teiletche, "The properties of equally weighted risk contribution
    portfolios", 2010, where it is the case of equal correlations.

    Checked against: NumPy's deviation of each window.
    """

    window: int = window_parameter(60, ABOUT_WINDOW)

    def start(self, n: int) -> None:
        self.moments = Moments(n, self.window, with_covariances=False)

    def update(self, day: Day) -> Floats:
        moments = self.moments
        moments.push(day.ratios, day.t)
        calm = day.universe / np.sqrt(variances(moments.sums, moments.products, self.window))
        if self.skips_cash:
            calm[-1] = 0.0
        return taken_in(calm, moments.seasoned())

    def change_universe(self, change: Change) -> None:
        self.moments.carry(change)


class MinVariance(Allocator, compiled=True):
    """The long-only portfolio whose recent returns varied least.

        b <- argmin b'Sb,
            where S is the sample covariance of the last `window` returns

    Among N assets, each gets 1/N until its own returns fill the window.

    >>> import portfolio as pf
    >>> result = pf.backtest(pf.dataset("sample"), "min-variance")
    >>> result.next_weights["min-variance"].nlargest(3).round(3).to_dict()
    {'JNJ': 0.37, 'MRK': 0.175, 'KO': 0.111}

    Markowitz, "Portfolio selection", 1952.

    Checked against: each step solved by cvxpy.
    """

    def start(self, n: int) -> None:
        super().start(n)
        self.appetite = 0.0

    def allocate(self, covariance: Floats, chosen: Ints, day: Day) -> Floats:
        reward = carried(self.moments.sums, chosen, 0.0) * (self.appetite / self.window)
        start = portfolio_among(self.b, chosen)
        return mean_variance(covariance, reward, np.zeros(len(chosen)), start)


class Kelly(MinVariance, compiled=True):
    """Fractional Kelly, long-only: the most growth to second order, with added caution.

        b <- argmax m . b - b'Sb / (2 fraction),
            from the last `window` returns' mean m and covariance S

    With cash, and where no limit binds, that holds `fraction` times the full Kelly bet. Each asset
    gets 1/N until its own returns fill the window. For the exact log-optimal portfolio, use ftl.

    >>> import portfolio as pf
    >>> result = pf.backtest(pf.dataset("sample"), {"tenth": "kelly:fraction=0.1"})
    >>> result.next_weights["tenth"].nlargest(2).round(3).to_dict()
    {'MRK': 0.626, 'XOM': 0.374}

    Thorp, "The Kelly criterion in blackjack, sports betting, and the stock market", 2006.

    Checked against: each step solved by cvxpy; the closed form beside cash.
    """

    learns_corners = weighs_cash = True
    fraction: float = parameter(0.5, "the share of the full bet", at_least=0, at_most=100)

    def start(self, n: int) -> None:
        super().start(n)
        self.appetite = self.fraction


class MeanVariance(Allocator, compiled=True):
    """Mean-variance with costs: trade toward the efficient portfolio only as far as pays.

        b <- argmax m . b - risk_aversion b'Sb - cost . |b - h| / holding,
            from the holdings h, and the last `window` returns' mean m and
            covariance S

    A trade is paid for once and earns for as long as it is held, so its cost is spread over
    `holding` periods. Without costs this is kelly with fraction 1 / (2 risk_aversion). Each asset
    gets 1/N until its own returns fill the window.

    >>> import portfolio as pf
    >>> rules = ["mean-variance", "mean-variance:assumed_bps=0"]
    >>> result = pf.backtest(pf.dataset("sample"), rules, cost_bps=20)
    >>> result.summary().loc[rules, "turnover"].round().tolist()
    [12.0, 34.0]

    It is the utility that skfolio's MeanRisk maximises, with `transaction_costs` of cost / holding.

    Checked against: skfolio; each step solved by cvxpy.
    """

    learns_corners = weighs_cash = True
    risk_aversion: float = parameter(1.0, "the price of variance", at_least=1e-6, at_most=1e9)
    holding: float = parameter(21.0, "the periods that a trade has to repay its cost", at_least=1)
    assumed_bps: float | None = parameter(
        None, "the cost; by default the run's", at_least=0, at_most=1e4
    )

    def start(self, n: int) -> None:
        super().start(n)
        self.assumed = -1.0 if self.assumed_bps is None else self.assumed_bps / 1e4
        self.set_rates(self.cost_rates)

    def set_rates(self, rates: Floats) -> None:
        rates = rates if self.assumed < 0 else np.full(len(rates), self.assumed)
        self.rates = rates * (0.5 / self.risk_aversion / self.holding)

    def change_universe(self, change: Change) -> None:
        self.carry(change)
        self.set_rates(change.cost_rates)

    def allocate(self, covariance: Floats, chosen: Ints, day: Day) -> Floats:
        reward = carried(self.moments.sums, chosen, 0.0) * (0.5 / self.risk_aversion / self.window)
        held, invested = portfolio_among(day.held, chosen), total_of(carried(day.held, chosen, 0.0))
        # From nothing, every portfolio has to be bought.
        rates = carried(self.rates, chosen, 0.0) * (1.0 if invested > 0.0 else 0.0)
        best = mean_variance(covariance, reward, rates, held)
        is_whole = len(chosen) == len(day.held) and invested > 1.0 - 1e-12
        return day.held if best is held and is_whole else best
