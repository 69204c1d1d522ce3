"""Follow the regularised leader, and exponentiated gradient, which is one case of it."""

import math
from typing import Literal

from portfolio.arrays import Floats
from portfolio.engine.strategy import RunFacts
from portfolio.parameters import parameter
from portfolio.solvers.leaders import LEADERS
from portfolio.solvers.newcomers import Change
from portfolio.strategies.parts.gradient import GradientLearner


class EG(GradientLearner, compiled=True):
    """Exponentiated gradient: grow each weight by how well its asset has just done.

        x_i <- x_i exp(-eta g_i), normalised

    Regret is at most log(n) / eta + eta M^2 T / 2, where M is the largest gradient entry met.

    >>> pf.backtest(round_trip, EG()).wealth.iloc[-1].round(4).item()
    1.1188

    Helmbold, Schapire, Singer and Warmuth, "On-line portfolio selection using multiplicative
    updates", 1998.

    Checked against: the OLPS toolbox; its bound.
    """

    eta: float = parameter(0.05, "the learning rate", above=0)

    def prepare(self, n: int) -> None:
        self.leader = LEADERS["entropic", True](n, self.eta)

    def learn(self, gradient: Floats, t: int) -> Floats:
        return self.leader.follow(gradient)

    def carry(self, change: Change) -> None:
        self.leader.carry(change.origins)

    def regret_bound(self, run: RunFacts) -> float:
        largest = run.largest_entry
        return math.log(run.n) / self.eta + self.eta * largest * largest * run.periods / 2


class FTRL(EG, compiled=True):
    """Follow the regularised leader: play what would have done best so far, less a penalty.

        x <- argmin (l_1(x) + ... + l_t(x) + R(x) / eta)

    R is x . x / 2 (euclidean) or the sum of x log x (entropic). Each loss l is g . x, or with
    linearized=false the log loss itself; that form rereads the past, so its time grows as T^2.
    Regret is at most 1 / (2 eta) + eta L^2 T / 2, where L is the longest gradient met; the
    entropic bound is that of eg.

    >>> pf.backtest(round_trip, FTRL(eta=0.75)).wealth.iloc[-1].round(4).item()
    0.9375

    Hazan, "Introduction to online convex optimization", chapter 5.

    Checked against: each step solved by cvxpy, in all four forms; its bound.
    """

    regularizer: Literal["euclidean", "entropic"] = parameter("euclidean", "the penalty R")
    linearized: bool = parameter(True, "replace each loss by its gradient")

    def prepare(self, n: int) -> None:
        self.leader = LEADERS[self.regularizer, self.linearized](n, self.eta)

    def regret_bound(self, run: RunFacts) -> float:
        if self.regularizer == "entropic":
            return super().regret_bound(run)
        longest = run.longest_gradient
        return 1 / (2 * self.eta) + self.eta * longest * longest * run.periods / 2

    def superlinear_seconds(self, periods: int, n: int) -> float:
        per_row = n if self.regularizer == "euclidean" else n * (3 + n / 10)
        return 0.0 if self.linearized else 1e-9 * periods**2 * per_row

    def state_size(self, periods: int, n: int) -> float:
        return 0 if self.linearized else 3 * n * (periods + n * (self.regularizer == "entropic"))
