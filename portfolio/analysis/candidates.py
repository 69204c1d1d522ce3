"""What a best CRP may hold, and the best of that over any stretch of periods."""

import math
from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from portfolio import jit
from portfolio.arrays import Floats, Ints
from portfolio.engine.backtest import log_wealth_of
from portfolio.engine.feed import financing_of
from portfolio.engine.limits import margin_of
from portfolio.engine.target import ROUNDING
from portfolio.errors import SolverError
from portfolio.market.listing import OUTSIDE, universe_mean
from portfolio.market.market import Market
from portfolio.market.states import CLOSED
from portfolio.settings.trading import Trading
from portfolio.solvers import limited_optimal, log_optimal
from portfolio.solvers.polytope import Polytope
from portfolio.solvers.regions import Limited, limited
from portfolio.solvers.signed_optimal import Periods, SignedOptimum
from portfolio.solvers.tangents import SignedTangent, Tangent, group_prices

LARGEST_GAP = 1e-8
TIE = 1e-10
"""Log-wealths that are nearer than this count as equal."""


class Optimum(NamedTuple):
    weights: Floats
    """One for each of the candidates' `columns`, and a last for uniform CRP if it is one."""
    growth: Floats
    gap: float
    waiting: float


class LongOnly:
    """The candidates of a best CRP that neither borrows nor sells short.

    They are the assets that are ever in the universe. An asset's weight waits while it is outside.
    If the universe changes and there are no limits, uniform CRP is one more candidate.
    """

    def __init__(self, market: Market, limits: Polytope | None) -> None:
        self.columns, self.inside = ever_inside(market), market.universe[:-1]
        self.relatives, self.room = earnable(market), 1.0
        if not market.is_always_whole:
            self.inside = self.inside.take(self.columns, axis=1)
            own = self.relatives.take(self.columns, axis=1)
            self.relatives = np.where(self.inside, own, market.interest[:, None])
            if limits is None and not self.inside.all():
                self.relatives = np.column_stack([self.relatives, universe_mean(own, self.inside)])
        self.region = None if limits is None else limited(limits, self.columns)
        if self.region and (room := self.region.room) < 1:
            self.room = room
            self.relatives = room * self.relatives + (1 - room) * market.interest[:, None]
        self.relatives = np.ascontiguousarray(self.relatives)
        self.is_capped, self.width = limits is not None, self.relatives.shape[1]
        self.must_join = self.relatives.shape[1] > len(self.columns)
        """Whether an asset is a candidate only for stretches in which it is ever inside."""

    def best(self, first: int, stop: int) -> Optimum:
        """The best CRP from one close to a later one."""
        rows, n = self._rows(first, stop), len(self.columns)
        found, gap = solve(rows, limits=self.region)
        if found[n:].any():  # Where the assets alone do as well, name only them.
            alone = np.r_[solve(rows[:, :-1])[0], 0.0]
            best, without = (float(log_wealth_of(rows @ b)[-1]) for b in (found, alone))
            if without > best - TIE:
                found, gap = alone, gap + max(best - without, 0.0)
        outside = 1 - self.inside[first:stop].mean(axis=0)
        waiting = 1 - self.room + self.room * float(found[:n] @ outside)
        return Optimum(self.room * found, rows @ found, gap, waiting)

    def tangent(self, first: int, stop: int, around: slice) -> tuple[Floats, float, Tangent]:
        """The best CRP's growth and gap, and its tangent over the wider periods `around`."""
        rows = self._rows(first, stop)
        found, gap = solve(rows, limits=self.region)
        caps, prices = np.ones(n := len(found)), np.zeros(n)
        if region := self.region:
            caps = region.limits.high[:n]
            prices = group_prices(region.limits, region.multipliers) / len(rows)
        held = np.flatnonzero(found)
        return (
            rows[:, held] @ found[held],
            gap,
            Tangent(self.relatives[around], found, caps, prices),
        )

    def seconds(self, periods: int) -> float:
        """Roughly how long one problem of this length takes."""
        n: int = self.width
        if self.region:
            return 5e-4 + 1e-9 * periods * n * (20 + n / 50) + 1e-10 * n**3
        return 1e-4 + 1e-9 * periods * (150 + 2 * n)

    def _rows(self, first: int, stop: int) -> Floats:
        rows = self.relatives[first:stop]
        if self.must_join and not (joins := self.inside[first:stop].any(axis=0)).all():
            return rows * np.r_[joins, True]  # type: ignore[no-any-return]
        return rows


class OnMargin:
    """The same candidates, for the best CRP that may borrow. Any cash is what they leave."""

    must_join = False

    def __init__(self, market: Market, limits: Polytope | None, trading: Trading) -> None:
        n, ever = len(market.securities), ever_inside(market)
        self.columns = lifted = ever[ever < n] if ever[0] < n else np.arange(n)
        own, inside = earnable(market)[:, self.columns], market.universe[:-1, self.columns]
        assets = len(market.assets)
        if limits is None and not inside.all():
            own, inside = np.c_[own, universe_mean(own, inside)], np.c_[inside, inside.any(axis=1)]
            lifted = np.arange(assets := own.shape[1])
            n = assets
        interest, on_margin, borrow = financing_of(trading, market.cash_rate, market.growth_at).T
        excess, self.inside = np.where(inside, own - interest[:, None], 0.0), inside
        tables = np.asfortranarray(excess), np.asfortranarray(inside, float)
        self.periods = Periods(*tables, interest.copy(), on_margin - interest, borrow - 1)
        vertices = margin_of(trading, assets, n, limits).lifted(lifted)  # type: ignore[union-attr]
        self.is_capped, self.width = limits is not None, vertices.members.shape[1]
        self._unsolved = SignedTangent(vertices, trading.leverage, trading.short)

    def solver(self) -> SignedTangent:
        return copy(self._unsolved)

    def solve(self, solver: SignedOptimum, first: int, stop: int) -> tuple[Floats, float]:
        """The growth of the best CRP between these closes, and its gap."""
        periods = self.periods.rows(slice(first, stop))
        with jit.announcing("the best-CRP solver"):
            gap = solver.maximise(periods)
        return solver.growth(periods), _certified(max(gap, 0.0))

    def best(self, first: int, stop: int) -> Optimum:
        growth, gap = self.solve(solver := self.solver(), first, stop)
        found = solver.weights
        found[np.abs(found) < ROUNDING] = 0.0
        waiting = float(np.abs(found) @ (1 - self.inside[first:stop].mean(axis=0)))
        return Optimum(found, growth, gap, waiting)

    def tangent(self, first: int, stop: int, around: slice) -> tuple[Floats, float, Tangent]:
        growth, gap = self.solve(solver := self.solver(), first, stop)
        return growth, gap, solver.tangent(self._by_row.rows(around), first - around.start)

    def seconds(self, periods: int) -> float:
        return 2e-3 + 1e-9 * periods * (1000 + 10 * len(self.columns))

    @cached_property
    def _by_row(self) -> Periods:
        return Periods(*map(np.ascontiguousarray, self.periods))


Candidates = LongOnly | OnMargin


def candidates_of(market: Market, limits: Polytope | None, trading: Trading | None) -> Candidates:
    """Of `trading`, only the leverage, shorts and their rates count."""
    if trading and trading.is_leveraged:
        return OnMargin(market, limits, trading)
    return LongOnly(market, limits)


def earnable(market: Market) -> Floats:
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


def ever_inside(market: Market) -> Ints:
    ever = np.flatnonzero(market.universe[:-1].any(axis=0))
    return ever if len(ever) else np.arange(len(market.assets))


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
    return weights, _certified(len(rows) * math.log1p(max(bound, 0.0) / len(rows)))


def _certified(gap: float) -> float:
    if not gap < LARGEST_GAP:
        raise SolverError(
            f"The best CRP could not be certified: its gap is {gap:.2g}, not under {LARGEST_GAP}. "
            "Look for absurd prices with `portfolio inspect`."
        )
    return gap
