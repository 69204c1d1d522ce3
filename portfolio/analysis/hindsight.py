"""The best constant portfolios, chosen with knowledge of the whole history."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from portfolio import jit, progress
from portfolio.arrays import Floats, Ints
from portfolio.engine.backtest import Backtest, Replay, Track, log_wealth_of
from portfolio.engine.target import FIXED, OrderTerms
from portfolio.errors import SolverError
from portfolio.market.listing import OUTSIDE, universe_mean
from portfolio.market.market import Market
from portfolio.market.names import unused_name
from portfolio.market.states import CLOSED
from portfolio.settings.trading import Trading
from portfolio.solvers import limited_optimal, log_optimal
from portfolio.solvers.polytope import Polytope
from portfolio.solvers.regions import Limited

LARGEST_GAP = 1e-8
CURVE_DATES = 250
_TIE = 1e-10


@dataclass(frozen=True, eq=False)
class Hindsight:
    """A portfolio that is rebalanced every period at no cost."""

    weights: pd.Series
    """Each asset's; and then, if it holds any, that of equal weights over the universe."""
    growth: Floats
    gap: float
    """No portfolio of its kind has a log-wealth higher than this one's by more than `gap`."""
    waiting: float = 0.0
    """The share that waits, on average, for assets outside the universe."""

    @property
    def log_wealth(self) -> float:
        return float(log_wealth_of(self.growth)[-1])

    @property
    def wealth(self) -> float:
        return float(wealth_of(self.log_wealth))

    def traded(self, market: Market, trading: Trading) -> Track:
        """Under these costs and this schedule. It obeys any limits already, and needs no lag."""
        own, equal = np.split(self.weights.to_numpy(), [len(market.assets)])
        decisions = np.tile(own, (market.periods + 1, 1))
        if len(equal):
            sizes = np.maximum(market.universe.sum(axis=1, keepdims=True), 1)
            decisions += equal * market.universe / sizes
        rules = replace(trading, lag=0, trade_from=None, max_weight=None, groups=None)
        return Backtest(Replay(decisions, OrderTerms(FIXED)), market, rules).run()

    def __repr__(self) -> str:
        held = self.weights[self.weights > 0].round(4).to_dict()
        return f"Hindsight(wealth={self.wealth:.6g}, weights={held}, gap={self.gap:.1g})"


def wealth_of(log_wealth: Floats | float) -> Floats:
    """Infinite past 1e308, where only the logarithm is kept."""
    with np.errstate(over="ignore"):
        return np.exp(log_wealth)


class _Candidates:
    """What the best CRP may hold: each asset that is ever in the universe, whose weight waits
    while it is not; and, if the universe changes and there are no limits, equal weights over it.
    """

    def __init__(self, market: Market, limits: Polytope | None) -> None:
        self.columns, self.inside = _ever_inside(market), market.universe[:-1]
        self.relatives, self.room = _earnable(market), 1.0
        if not market.is_always_whole:
            self.inside, own = self.inside[:, self.columns], self.relatives[:, self.columns]
            self.relatives = np.where(self.inside, own, market.interest[:, None])
            if limits is None and not self.inside.all():
                self.relatives = np.column_stack([self.relatives, universe_mean(own, self.inside)])
        self.region = None if limits is None else Limited(limits, self.columns)
        if self.region and (room := self.region.room) < 1:
            self.room = room
            self.relatives = room * self.relatives + (1 - room) * market.interest[:, None]


def _earnable(market: Market) -> Floats:
    """The relatives, less the move with which an asset opens if it was closed when it entered."""
    status = market.listing.status
    if not status.any():
        return market.relatives
    enters_closed = status == CLOSED
    enters_closed[1:] &= status[:-1] == OUTSIDE
    relatives = market.relatives.copy() if enters_closed.any() else market.relatives
    for close, i in np.argwhere(enters_closed) if enters_closed.any() else ():
        relatives[close : close + (status[close:, i] != CLOSED).argmax(), i] = 1.0
    return relatives


def _ever_inside(market: Market) -> Ints:
    ever = np.flatnonzero(market.universe[:-1].any(axis=0))
    return ever if len(ever) else np.arange(len(market.assets))


def best_crp(market: Market, limits: Polytope | None = None) -> Hindsight:
    candidates = _Candidates(market, limits)
    found, gap = solve(candidates.relatives, limits=candidates.region)
    if found[len(candidates.columns) :].any():  # Where the assets alone do as well, name only them.
        alone = np.r_[solve(candidates.relatives[:, :-1])[0], 0.0]
        best, without = (float(log_wealth_of(candidates.relatives @ b)[-1]) for b in (found, alone))
        if without > best - _TIE:
            found, gap = alone, gap + max(best - without, 0.0)
    own, equal = np.split(candidates.room * found, [len(candidates.columns)])
    weights = pd.Series(np.bincount(candidates.columns, own, len(market.assets)), market.assets)
    if equal.any():
        weights[unused_name("equal weights", market.assets)] = equal[0]
    waiting = 1 - candidates.room + float(own @ (1 - candidates.inside.mean(axis=0)))
    return Hindsight(weights, candidates.relatives @ found, gap, waiting)


def best_asset(market: Market) -> Hindsight:
    """By its own returns while it is in the universe."""
    inside, columns = market.universe[:-1], _ever_inside(market)
    own = _earnable(market) if market.is_always_whole else np.where(inside, _earnable(market), 1.0)
    with np.errstate(divide="ignore"):
        best = columns[np.log(own).sum(axis=0)[columns].argmax()]
    weights = pd.Series((np.arange(len(market.assets)) == best).astype(float), market.assets)
    return Hindsight(weights, own[:, best].copy(), 0.0, 1 - float(inside[:, best].mean()))


def best_so_far(market: Market, limits: Polytope | None) -> tuple[Ints, Floats]:
    """Evenly spread closes t, and the log-wealth of the best CRP of periods 1 to t."""
    closes = np.unique(np.linspace(0, market.periods, CURVE_DATES + 1).round().astype(np.int64))
    candidates, log_wealth, weights = _Candidates(market, limits), np.zeros(len(closes)), None
    # Until an asset joins, it is no candidate. Zeros keep it out, and need no copy for each t.
    joins = np.zeros(candidates.relatives.shape[1], np.int64)
    joins[: len(candidates.columns)] = candidates.inside.argmax(axis=0) * (limits is None)
    relatives = candidates.relatives * (joins == 0) if joins.any() else candidates.relatives
    with progress.task("Solving the regret curve", len(closes)) as report:
        for at, close in enumerate(closes[1:], start=1):
            for i in np.flatnonzero((max(closes[at - 1], 1) <= joins) & (joins < close)):
                relatives[:, i] = candidates.relatives[:, i]
            weights, _ = solve(past := relatives[:close], weights, candidates.region)
            log_wealth[at] = log_wealth_of(past @ weights)[-1]
            report(at + 1)
    return closes, log_wealth


def solve(
    relatives: Floats, start: Floats | None = None, limits: Limited | None = None
) -> tuple[Floats, float]:
    """The log-optimal weights for these periods, and their certified gap.

    `limits` keeps its own starting point from one call to the next.
    """
    rows = np.ascontiguousarray(relatives).view()
    n = rows.shape[1]
    weights = np.eye(1, n, int(rows.sum(axis=0).argmax()))[0] if start is None else start.copy()
    if not rows[:, weights.argmax()].all():
        # A period in which all is lost ruins every portfolio alike, so it cannot rank them.
        rows = rows[rows.any(axis=1)]
    if not len(rows):
        return (weights if limits is None else limits.point.copy()), 0.0
    rows.flags.writeable = False  # One array type means one compilation.
    with jit.announcing("the best-CRP solver"):
        if limits is None:
            bound = log_optimal.maximise(rows, weights, 0.0)
        else:
            bound, weights = limited_optimal.maximise(rows, limits), limits.point.copy()
    gap = len(rows) * math.log1p(max(bound, 0.0) / len(rows))
    if not gap < LARGEST_GAP:
        raise SolverError(
            f"The best CRP could not be certified: its gap is {gap:.2g}, not under {LARGEST_GAP}. "
            "Look for absurd prices with `portfolio inspect`."
        )
    return weights, gap
