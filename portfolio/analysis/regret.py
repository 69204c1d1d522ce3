"""The best CRP of periods 1 to t, at many closes t."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from portfolio import progress
from portfolio.analysis.candidates import LARGEST_GAP, LongOnly, OnMargin, solve
from portfolio.arrays import Floats, Ints
from portfolio.market.market import Market
from portfolio.settings.trading import Trading
from portfolio.solvers.polytope import Polytope
from portfolio.solvers.regions import Limited

CURVE_DATES = 250
_CLOSES_AT_ONCE, _SHORTLIST, _NEWCOMERS = 16, 16, 4


def best_so_far(market: Market, limits: Polytope | None, trading: Trading) -> tuple[Ints, Floats]:
    """Evenly spread closes t, and the log-wealth of the best CRP of periods 1 to t."""
    closes = np.unique(np.linspace(0, market.periods, CURVE_DATES + 1).round().astype(np.int64))
    log_wealth, paths = np.zeros(len(closes)), _growths(market, limits, trading, closes[1:])
    with progress.task("Solving the regret curve", len(closes)) as report:
        for at, growth in enumerate(paths, start=1):
            with np.errstate(divide="ignore"):
                log_wealth[at] = np.log(growth).sum()
            report(at + 1)
    return closes, log_wealth


def _growths(
    market: Market, limits: Polytope | None, trading: Trading, closes: Ints
) -> Iterator[Floats]:
    """For each close, how its best CRP grew in each period until then."""
    if trading.is_leveraged:
        on_margin = OnMargin(market, limits, trading)
        solver = on_margin.solver()
        return (on_margin.solve(solver, 0, close)[0] for close in closes.tolist())
    candidates = LongOnly(market, limits)
    joins = np.zeros(candidates.width, np.int64)
    joins[: len(candidates.columns)] = candidates.inside.argmax(axis=0) * (limits is None)
    if limits is None and candidates.width > 2 * _SHORTLIST:
        return _from_shortlists(candidates.relatives, joins, closes)
    return _in_turn(candidates.relatives, joins, closes, candidates.region)


def _in_turn(
    relatives: Floats, joins: Ints, closes: Ints, region: Limited | None = None
) -> Iterator[Floats]:
    # Until an asset joins, it is no candidate. Zeros keep it out, and need no copy for each t.
    joined, weights = relatives * (joins == 0) if joins.any() else relatives, None
    for before, close in pairwise([1, *closes.tolist()]):
        for i in np.flatnonzero((before <= joins) & (joins < close)):
            joined[:, i] = relatives[:, i]
        weights, _ = solve(past := joined[:close], weights, region)
        yield past @ weights


def _from_shortlists(relatives: Floats, joins: Ints, closes: Ints) -> Iterator[Floats]:
    """Solve among a few assets, and add any other whose gradient spoils the certificate.

    One matrix product gives the gradients at many closes, where each would take several passes.
    """
    listed = np.flatnonzero(joins == 0)[:_SHORTLIST]
    for some in np.split(closes, range(_CLOSES_AT_ONCE, len(closes), _CLOSES_AT_ONCE)):
        past, found, unsettled = relatives[: some[-1]], {}, some
        while len(unsettled):
            inverses = np.zeros((len(unsettled), len(past)))
            growths = _in_turn(past.take(listed, axis=1), joins[listed], unsettled)
            for row, close, growth in zip(inverses, unsettled, growths, strict=True):
                found[close], row[:close] = growth, 1 / np.maximum(growth, 1e-100)
            excess = inverses @ past - unsettled[:, None]
            excess[joins >= unsettled[:, None]] = -np.inf
            if unsettled[-1] == some[-1]:
                latest = excess[-1].copy()
            excess[:, listed] = -np.inf
            fails = excess.max(axis=1) > LARGEST_GAP / 10
            listed = np.union1d(listed, _largest(excess[fails], _NEWCOMERS))
            unsettled = unsettled[fails]
        yield from found.values()
        held = int(np.count_nonzero(latest > -LARGEST_GAP))
        listed = _largest(latest, min(held + _SHORTLIST, len(latest)))


def _largest(values: Floats, count: int) -> Ints:
    """The positions of so many, in each row."""
    return np.argpartition(values, -count)[..., -count:]
