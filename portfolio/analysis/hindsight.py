"""The best constant portfolios, chosen with knowledge of the whole history."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from portfolio.analysis.candidates import (
    TIE,
    Candidates,
    OnMargin,
    candidates_of,
    earnable,
    ever_inside,
)
from portfolio.arrays import Floats
from portfolio.engine.backtest import Backtest, Replay, Track, log_wealth_of
from portfolio.engine.target import FIXED, ROUNDING, OrderTerms
from portfolio.market.market import Market
from portfolio.market.names import unused_name
from portfolio.settings.trading import Trading
from portfolio.solvers.polytope import Polytope


@dataclass(frozen=True, eq=False, kw_only=True)
class Comparator:
    """Weights that were chosen with hindsight, and are rebalanced every period at no cost."""

    growth: Floats
    gap: float
    """Nothing of its kind has a log-wealth higher than this one's by more than `gap`."""
    waiting: float = 0.0
    """The share that waits, on average, for assets outside the universe."""

    @property
    def log_wealth(self) -> float:
        return float(log_wealth_of(self.growth)[-1])

    @property
    def wealth(self) -> float:
        return float(wealth_of(self.log_wealth))

    def by_close(self) -> Floats:
        """Its weights, a row a close."""
        raise NotImplementedError

    def traded(self, market: Market, trading: Trading) -> Track:
        """Under these costs and this schedule. It obeys any limits already, and needs no lag."""
        weights = self.by_close()
        decisions, equal = np.split(weights, [len(market.assets)], axis=1)
        if equal.size:
            sizes = np.maximum(market.universe.sum(axis=1, keepdims=True), 1)
            decisions = decisions + equal * market.universe / sizes
        rules = replace(trading, lag=0, trade_from=None, max_weight=None, groups=None)
        is_unleveraged = decisions.min() >= 0 and weights.sum(axis=1).max() <= 1 + ROUNDING
        terms = OrderTerms(FIXED, is_unleveraged=is_unleveraged)
        return Backtest(Replay(decisions, terms), market, rules).run()


@dataclass(frozen=True, eq=False, kw_only=True)
class Hindsight(Comparator):
    """One portfolio, throughout."""

    weights: pd.Series
    """Each asset's; and then, if it holds any, that of equal weights over the universe."""

    def by_close(self) -> Floats:
        return np.tile(self.weights.to_numpy(), (len(self.growth) + 1, 1))

    def __repr__(self) -> str:
        held = self.weights[self.weights != 0].round(4).to_dict()
        return f"Hindsight(wealth={self.wealth:.6g}, weights={held}, gap={self.gap:.1g})"


def wealth_of(log_wealth: Floats | float) -> Floats:
    """Infinite past 1e308, where only the logarithm is kept."""
    with np.errstate(over="ignore"):
        return np.exp(log_wealth)


def best_crp(
    market: Market, limits: Polytope | None = None, trading: Trading | None = None
) -> Hindsight:
    """Of `trading`, only the leverage, shorts and their rates count."""
    return best_between(market, candidates_of(market, limits, trading), 0, market.periods)


def best_between(market: Market, candidates: Candidates, first: int, stop: int) -> Hindsight:
    """The best CRP from one close to a later one."""
    found, growth, gap, waiting = candidates.best(first, stop)
    own, equal = np.split(found, [len(candidates.columns)])
    weights = pd.Series(np.bincount(candidates.columns, own, len(market.assets)), market.assets)
    if equal.any():
        weights[unused_name("equal weights", market.assets)] = equal[0]
    has_cash = isinstance(candidates, OnMargin) and market.cash_rate is not None
    if has_cash and abs(cash := 1 - found.sum()) > TIE:
        weights[market.assets[-1]] = cash
    return Hindsight(weights=weights, growth=growth, gap=gap, waiting=waiting)


def best_asset(market: Market) -> Hindsight:
    """The asset that grew most, counting only its returns while it is in the universe."""
    inside, columns = market.universe[:-1], ever_inside(market)
    own = earnable(market) if market.is_always_whole else np.where(inside, earnable(market), 1.0)
    with np.errstate(divide="ignore"):
        best = columns[np.log(own).sum(axis=0)[columns].argmax()]
    weights = pd.Series((np.arange(len(market.assets)) == best).astype(float), market.assets)
    waiting = 1 - float(inside[:, best].mean())
    return Hindsight(weights=weights, growth=own[:, best].copy(), gap=0.0, waiting=waiting)
