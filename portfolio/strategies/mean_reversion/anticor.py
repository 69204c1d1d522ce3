"""Anticor, and its mixtures over windows."""

import numpy as np

from portfolio.arrays import Floats
from portfolio.engine.day import Day
from portfolio.engine.strategy import Strategy
from portfolio.jit import Part
from portfolio.solvers.history import History
from portfolio.solvers.newcomers import Change, each_taken_in, taken_in
from portfolio.solvers.vectors import blend, drifted, growths, set_row
from portfolio.strategies.parts.claims import transfer, transfer_afresh
from portfolio.strategies.parts.forecasts import window_parameter
from portfolio.strategies.parts.lagged import Lagged, logs_of
from portfolio.strategies.parts.mixture import Mixture

_ABOUT_LONGEST = "the longest window; there is an expert for each from 2 up"


class Anticor(Strategy, compiled=True):
    """Move wealth from each recent winner to the laggards that have tended to follow it.

        C_ij = the correlation of asset i's log relatives in one window
            with j's in the next
        claim_ij = C_ij + max(0, -C_ii) + max(0, -C_jj),
            if C_ij > 0 and i has just done as well

    Each asset hands on all its weight, in proportion to the claims on it, its own included. It
    waits for two windows.

    >>> import portfolio as pf
    >>> market = pf.dataset("sample").between("2020", "2021")
    >>> result = pf.backtest(market, ["ucrp", "anticor"])
    >>> result.wealth.iloc[-1].round(2).to_dict()
    {'ucrp': 1.68, 'anticor': 1.8}

    Borodin, El-Yaniv and Gogan, "Can we learn to beat the best stock", 2004.

    Checked against: the OLPS toolbox, at ten windows.
    """

    window: int = window_parameter(30, "the length of each of the two windows")

    def start(self, n: int) -> None:
        self.lagged = Lagged(n, self.window)
        self.b = np.full(n, 1 / n)

    def update(self, day: Day) -> Floats:
        lagged = self.lagged
        if lagged.push(day.ratios):
            self.b = transfer(self.b, lagged.products, lagged.squares, lagged.means[1])
        return self.b

    def change_universe(self, change: Change) -> None:
        self.lagged.carry(change)
        self.b = taken_in(self.b, change.origins)

    def state_size(self, periods: int, n: int) -> float:
        return n * (n + 6 * self.window)

    def periods_to_learn(self) -> int:
        return 2 * self.window


class AnticorMix(Strategy, compiled=True):
    """Buy and hold anticor at every window from 2 to `window`.

        b <- the experts' portfolios, weighted by their wealth

    >>> import portfolio as pf
    >>> market = pf.dataset("sample").between("2020", "2021")
    >>> result = pf.backtest(market, ["ucrp", "anticor-mix"])
    >>> result.wealth.iloc[-1].round(2).to_dict()
    {'ucrp': 1.68, 'anticor-mix': 2.35}

    Borodin, El-Yaniv and Gogan, "Can we learn to beat the best stock", 2004.

    Checked against: the OLPS toolbox.
    """

    window: int = window_parameter(30, _ABOUT_LONGEST)

    def start(self, n: int) -> None:
        self.experts = _Windows(n, self.window, from_drifted=False)
        self.mixture = Mixture(np.ones(self.window - 1))

    def update(self, day: Day) -> Floats:
        return blend(self.mixture.learn(self.experts.learn(day.ratios)), self.experts.portfolios)

    def change_universe(self, change: Change) -> None:
        self.experts.carry(change)

    def state_size(self, periods: int, n: int) -> float:
        return n * (n + 7 * self.window)


class Anticor2(Strategy, compiled=True):
    """Anticor twice: run anticor-mix on a market whose assets are the anticor experts.

        b <- the first experts' portfolios, weighted as the mixture of
            the second ones holds them

    As in the OLPS toolbox, experts here move from their drifted weights.

    >>> import portfolio as pf
    >>> market = pf.dataset("sample").between("2020", "2021")
    >>> result = pf.backtest(market, ["ucrp", "anticor2"])
    >>> result.wealth.iloc[-1].round(2).to_dict()
    {'ucrp': 1.68, 'anticor2': 2.23}

    Borodin, El-Yaniv and Gogan, "Can we learn to beat the best stock", 2004.

    Checked against: the OLPS toolbox, to 0.1%, which rounding decides.
    """

    window: int = window_parameter(30, _ABOUT_LONGEST)

    def start(self, n: int) -> None:
        self.first = _Windows(n, self.window, from_drifted=True)
        self.second = _Windows(self.window - 1, self.window, from_drifted=True)
        self.mixture = Mixture(np.ones(self.window - 1))

    def update(self, day: Day) -> Floats:
        shares = self.mixture.learn(self.second.learn(self.first.learn(day.ratios)))
        return blend(blend(shares, self.second.portfolios), self.first.portfolios)

    def change_universe(self, change: Change) -> None:
        self.first.carry(change)

    def state_size(self, periods: int, n: int) -> float:
        return (n + self.window) * (n + 7 * self.window)


class _Windows(Part, compiled=True):
    """An anticor expert for each window from 2 to `longest`."""

    def __init__(self, n: int, longest: int, from_drifted: bool) -> None:
        self.logs = History(n, 2 * longest)
        self.portfolios = np.full((longest - 1, n), 1 / n)
        self.from_drifted = from_drifted

    def learn(self, ratios: Floats) -> Floats:
        """Move every expert on, and return how each grew."""
        growth, logs = growths(self.portfolios, ratios), self.logs.push(logs_of(ratios))
        for k in range(len(growth)):
            held = drifted(self.portfolios[k], ratios) if self.from_drifted else self.portfolios[k]
            set_row(self.portfolios, k, transfer_afresh(held, logs, k + 2))
        return growth

    def carry(self, change: Change) -> None:
        self.logs.carry(change.origins, 0.0)
        self.portfolios = each_taken_in(self.portfolios, change.origins)
