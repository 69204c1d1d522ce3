"""Learners that cost O(n) a period, and whose regret needs no floor under the relatives."""

import math

from portfolio.arrays import Floats
from portfolio.engine.strategy import RunFacts
from portfolio.parameters import parameter
from portfolio.solvers.newcomers import Change
from portfolio.solvers.simplex import reciprocals
from portfolio.strategies.parts.gradient import GradientLearner, horizon_parameter


class SoftBayes(GradientLearner, compiled=True):
    """Soft-Bayes: move a fraction of the way to where prices have carried the weights.

        x_i <- x_i (1 - eta - eta g_i)

    With k = eta / (1 - eta), regret is at most log(n) / k + k n T + log n on any market. The
    default k = sqrt(log(n) / (n horizon)) makes that 2 sqrt(T n log n) + log n at the horizon.

    >>> pf.backtest(round_trip, SoftBayes(eta=0.5)).wealth.iloc[-1].round(4).item()
    1.0625

    Orseau, Lattimore and Legg, "Soft-Bayes: Prod for mixtures of experts with log-loss", 2017.

    Checked against: its formula; its bound.
    """

    eta: float | None = parameter(None, "by default from the horizon", above=0, at_most=0.999)
    horizon: int = horizon_parameter()

    def prepare(self, n: int) -> None:
        self.given = self.eta or 0.0
        self.odds = _odds(self.given, self.horizon, n)

    def carry(self, change: Change) -> None:
        self.odds = _odds(self.given, self.horizon, len(self.x))

    def learn(self, gradient: Floats, t: int) -> Floats:
        rate = self.odds / (1 + self.odds)
        moved: Floats = self.x * (1 - rate - rate * gradient)
        return moved

    def regret_bound(self, run: RunFacts) -> float:
        odds = _odds(self.eta, self.horizon, run.n)
        return math.log(run.n) / odds + odds * run.n * run.periods + math.log(run.n)


def _odds(eta: float | None, horizon: int, n: int) -> float:
    return eta / (1 - eta) if eta else math.sqrt(math.log(max(n, 2)) / (n * horizon))


class LBOMD(GradientLearner, compiled=True, name="lb-omd"):
    """Mirror descent with the log barrier, under which small weights move in proportion.

        x_i <- 1 / (1 / x_i + eta g_i + c),  with c such that the weights sum to 1

    Regret is at most (n - 1) log(T + 1) / eta + eta T / (2 - 2 eta) + 1 on any market. By default
    eta = s / (s + sqrt(horizon)), where s = sqrt(n log(horizon)), which gives O(sqrt(n T log T)).

    >>> pf.backtest(round_trip, LBOMD(eta=0.75)).wealth.iloc[-1].round(4).item()
    1.0788

    Tsai, Cheng and Li, "Online self-concordant and relatively smooth minimization, with
    applications to online portfolio selection and learning quantum states", 2023.

    Checked against: each step solved by cvxpy; its bound.
    """

    eta: float | None = parameter(None, "by default from the horizon", above=0, at_most=0.999)
    horizon: int = horizon_parameter()

    def prepare(self, n: int) -> None:
        self.given = self.eta or 0.0
        self.rate = _step_size(self.given, self.horizon, n)

    def carry(self, change: Change) -> None:
        self.rate = _step_size(self.given, self.horizon, len(self.x))

    def learn(self, gradient: Floats, t: int) -> Floats:
        return reciprocals(1 / self.x + self.rate * gradient)

    def regret_bound(self, run: RunFacts) -> float:
        # Compare with the best CRP mixed with 1 / (T + 1) of equal weights, which costs under 1.
        # Every gradient has local norm at most 1, which gives the second term.
        eta, periods = _step_size(self.eta, self.horizon, run.n), run.periods
        return (run.n - 1) * math.log(periods + 1) / eta + eta * periods / (2 - 2 * eta) + 1


def _step_size(eta: float | None, horizon: int, n: int) -> float:
    scale = math.sqrt(n * math.log(horizon))
    return eta or scale / (scale + math.sqrt(horizon))
