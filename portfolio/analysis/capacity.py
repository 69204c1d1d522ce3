"""How much money a strategy can take, found by booking its decisions again at other sizes."""

import math
from collections.abc import Iterable
from functools import cache

import numpy as np

from portfolio.analysis.costs import where_lead_ends
from portfolio.analysis.experiment import Experiment
from portfolio.arrays import Floats
from portfolio.engine.backtest import Track
from portfolio.errors import listing
from portfolio.market.market import Market
from portfolio.market.panels import VALUE_TRADED
from portfolio.settings.money import MOST_MONEY

USUAL_IMPACT = 1.0
_FIRST_GUESS = 1e6


def without_volume(market: Market) -> list[str]:
    """A sentence on any securities that can be held but have no volume, and so no impact."""
    can_be_held = market.universe[:-1, : len(market.securities)].any(axis=0)
    silent = can_be_held & ~(market.bars(VALUE_TRADED, "--impact") > 0).any(axis=0)
    names = [market.securities[at] for at in np.flatnonzero(silent)]
    return [f"There is no volume for {listing(names)}, so no impact on it."] * bool(names)


class Capacity:
    """Results under market impact, at any capital.

    Flat fees, the least order and flows are left out, since they fade as an account grows.
    """

    def __init__(self, experiment: Experiment, uniform: Track) -> None:
        self.impact, self._uniform = experiment.trading.impact or USUAL_IMPACT, uniform
        self.notes = without_volume(experiment.whole)
        self._own = experiment.trading.capital
        self._years = experiment.market.periods / experiment.periods_per_year
        self.log_wealth = cache(self._log_wealth)

    def _log_wealth(self, track: Track, capital: float) -> float:
        rules = {"capital": capital or 1.0, "impact": self.impact if capital else 0.0}
        return float(track.rebook(**rules, fee=0, min_trade=0, contribute=0).log_wealth[-1])

    def capitals(self) -> Floats:
        """Powers of ten from ten thousand to ten billion, or as far as the run's own capital."""
        own = math.log10(self._own or _FIRST_GUESS)
        powers = np.arange(min(4, max(math.floor(own), 0)), max(10, math.ceil(own)) + 1)
        return np.asarray(10.0**powers)

    def cagr(self, track: Track, capitals: Iterable[float]) -> Floats:
        with np.errstate(over="ignore"):
            return np.expm1([self.log_wealth(track, size) / self._years for size in capitals])

    def limit(self, track: Track) -> float:
        """The capital at which its lead over equal weights of that same capital is gone.

        NaN if it has no lead even without impact, and infinite if no size takes it away.
        """

        def lead(root: float) -> float:
            size = min(root**2, MOST_MONEY)
            own = self.log_wealth(track, size)
            return own - self.log_wealth(self._uniform, size) if own > -math.inf else own

        if track is self._uniform:
            return math.nan
        # Impact is in proportion to the root of the capital, so the lead falls in line with that.
        first = math.sqrt(_FIRST_GUESS)
        return where_lead_ends(lead, lambda _: first, math.sqrt(MOST_MONEY), 1e-4) ** 2
