"""Rules that expect prices to regain their recent peak."""

import numpy as np

from portfolio.arrays import Floats
from portfolio.engine.day import Day
from portfolio.engine.strategy import Strategy
from portfolio.jit import kernel
from portfolio.parameters import parameter
from portfolio.solvers.newcomers import Change, taken_in
from portfolio.solvers.simplex import project
from portfolio.strategies.parts.forecasts import Closes, window_of
from portfolio.strategies.parts.tracking import Tracker, goal_of, stride

_MOST_STEPS, _BUDGET_TOLERANCE = 10_000, 1e-4


class PPT(Tracker, compiled=True):
    """Peak price tracking: stride toward the assets that are furthest below their recent peak.

        f = the highest of the last `window` closes, over the latest
        b <- P(b + epsilon d / |d|),  where d = f - mean(f)

    >>> pf.backtest(round_trip, PPT()).wealth.iloc[-1].round(4).item()
    0.75

    Lai, Dai, Ren and Huang, "A peak price tracking-based learning system for portfolio
    selection", 2018.

    Checked against: each step solved by cvxpy.
    """

    window: int = window_of(5)
    epsilon: float = goal_of(100.0, "the length of the stride")

    def prepare(self, n: int) -> None:
        self.closes = Closes(n, self.window)

    def carry(self, change: Change) -> None:
        self.closes.carry(change)

    def forecast(self, day: Day) -> Floats:
        self.closes.push(day.ratios)
        return self.closes.peak()

    def move(self, forecast: Floats) -> Floats:
        return stride(forecast, self.epsilon)


class SSPO(Strategy, compiled=True):
    """Short-term sparse portfolio optimisation: put nearly all on the best peak forecast.

        f = 1.1 log(the highest of the last `window` closes, over the latest) + 1
        b <- P(zeta c),  where c seeks min -f . c + lam |c|_1 with sum(c) = 1

    c comes from ADMM started at b, and stopped as the authors stop it: once the sum is within
    1e-4 of 1, or after 10,000 steps.

    >>> pf.backtest(round_trip, SSPO()).wealth.iloc[-1].round(4).item()
    0.75

    Lai, Yang, Fang and Wu, "Short-term sparse portfolio optimization based on alternating
    direction method of multipliers", 2018.

    Checked against: the iteration restated with a matrix solve.
    """

    window: int = window_of(5)
    lam: float = parameter(0.5, "the weight of sparsity", at_least=1e-9, at_most=1e9)
    gamma: float = parameter(0.01, "the soft threshold", at_least=1e-9, at_most=1e9)
    eta: float = parameter(0.005, "the step of the budget's multiplier", above=0, at_most=1e9)
    zeta: float = parameter(500.0, "the scale before projection", above=0, at_most=1e9)

    def start(self, n: int) -> None:
        self.closes = Closes(n, self.window)
        self.b = np.full(n, 1 / n)

    def update(self, day: Day) -> Floats:
        self.closes.push(day.ratios)
        sparse = _admm(self.b, self.closes.peak(), self.lam, self.gamma, self.eta)
        self.b = project(self.zeta * sparse)
        return self.b

    def change_universe(self, change: Change) -> None:
        self.closes.carry(change)
        self.b = taken_in(self.b, change.origins)


@kernel
def _admm(start: Floats, peak: Floats, lam: float, gamma: float, eta: float) -> Floats:
    """Each step solves `(lam / gamma I + eta 11') c = rhs`, which needs only the sum of rhs."""
    n, inverse = len(start), gamma / lam
    potential, pushed, point = np.empty(n), np.empty(n), np.empty(n)
    for i in range(n):
        potential[i] = 1.1 * np.log(peak[i]) + 1.0
        pushed[i] = start[i] + inverse * potential[i]
    multiplier = 0.0
    for _ in range(_MOST_STEPS):
        total = 0.0
        for i in range(n):
            total += pushed[i]
        excess = (total - n * inverse * multiplier - 1.0) / (1.0 + n * inverse * eta)
        multiplier += eta * excess
        for i in range(n):
            entry = point[i] = pushed[i] - inverse * multiplier
            clipped = gamma if entry > gamma else -gamma if entry < -gamma else entry
            pushed[i] = entry - clipped + inverse * potential[i]
        if abs(excess) < _BUDGET_TOLERANCE:
            break
    return point
