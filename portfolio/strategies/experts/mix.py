"""A mixture of any strategies."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from portfolio.arrays import Floats
from portfolio.engine.day import Day
from portfolio.jit import Part
from portfolio.parameters import parameter
from portfolio.solvers.regions import Simplex
from portfolio.solvers.vectors import blend, log_loss_gradient, set_row
from portfolio.strategies.parts.mixture import Mixture
from portfolio.strategies.parts.nesting import Expert, Strategies, Wrapper, earnings, first_weights
from portfolio.strategies.universal.ons import ONS2006


class Mix(Wrapper, compiled=True):
    """Share wealth among any strategies, your own included, by how well each has done.

        b <- sum of share_k b_k,  where b_k is expert k's portfolio

    By wealth, each share is proportional to the expert's wealth before costs, so the mixture
    ends within log(number of experts) of the best in log-wealth. Hedge raises wealth to the power
    eta, and ons runs ons2006 with the experts as its assets. On the command line, write
    `mix:eg+olmar+my.py,weighting=hedge`, with brackets round an expert that has a comma or +.

    >>> pf.backtest(round_trip, Mix(experts=["bah", "ucrp"])).wealth.iloc[-1].round(4).item()
    1.0625

    Das and Banerjee, "Meta optimization and its application to portfolio selection", 2011.

    Checked against: the experts run alone, and weighted outside; its bound.
    """

    wraps = "experts"
    experts: Strategies = parameter("bah+ons2006+olmar", "the strategies to mix")
    weighting: Literal["wealth", "hedge", "ons"] = parameter("wealth", "how shares are set")
    eta: float = parameter(0.5, "Hedge's rate", above=0, at_most=1e9)

    def start(self, n: int) -> Floats:
        hired = [self.hire(strategy) for strategy in self.experts]
        self.panel = _panel(hired, 0)
        self.portfolios = np.array([expert.weights for expert in hired])
        eta = self.eta if self.weighting == "hedge" else 1.0
        by_newton = self.weighting == "ons"
        self.mixture = _Newton(len(hired)) if by_newton else Mixture(np.ones(len(hired)), eta)
        return first_weights(hired)

    def update(self, day: Day) -> Floats:
        shares = self.mixture.learn(earnings(self.portfolios, day.ratios))
        self.panel.consult(day, self.portfolios)
        return blend(shares, self.portfolios)


def _panel(experts: Sequence[Expert], first_row: int) -> Any:
    """A tree of the experts, since compiled code cannot loop over things of different types."""
    if len(experts) == 1:
        return _Seat(experts[0], first_row)
    half = len(experts) // 2
    return _Pair(_panel(experts[:half], first_row), _panel(experts[half:], first_row + half))


class _Seat(Part, compiled=True):
    def __init__(self, expert: Expert, row: int) -> None:
        self.expert, self.row = expert, row

    def consult(self, day: Day, portfolios: Floats) -> None:
        set_row(portfolios, self.row, self.expert.advise(day))


class _Pair(Part, compiled=True):
    def __init__(self, left: Any, right: Any) -> None:
        self.left, self.right = left, right

    def consult(self, day: Day, portfolios: Floats) -> None:
        self.left.consult(day, portfolios)
        self.right.consult(day, portfolios)


class _Newton(Part, compiled=True):
    def __init__(self, count: int) -> None:
        self.learner = ONS2006()
        vars(self.learner)["allowed"] = Simplex(count)
        self.shares, self.t = self.learner.start(count), 0

    def learn(self, growth: Floats) -> Floats:
        self.t += 1
        self.shares = self.learner.learn(log_loss_gradient(self.shares, growth), self.t)
        return self.shares
