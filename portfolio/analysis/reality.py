"""Whether a result would survive real trading, and whether it is more than luck."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from portfolio.analysis.capacity import Capacity
from portfolio.analysis.costs import Costs, for_each
from portfolio.analysis.experiment import Experiment
from portfolio.arrays import Floats
from portfolio.engine.backtest import Backtest, Track
from portfolio.engine.costs import cost_rates
from portfolio.market.panels import OPEN_PRICES, VALUE_TRADED
from portfolio.settings.money import NEXT_OPEN
from portfolio.settings.trading import HIGHEST_COST_BPS
from portfolio.strategies import UCRP

CONFIDENCE = 0.95
LEAST_PERIODS = 60
_RESAMPLES = 2000


class Lead(NamedTuple):
    """Extra log growth a year, with a block-bootstrap interval."""

    mean: float
    low: float
    high: float


def lead_interval(differences: Floats, periods_per_year: float) -> Lead | None:
    """None if the differences in log growth are too few, infinite or all zero.

    Circular blocks of about T^(1/3) periods keep the dependence between nearby ones.
    """
    periods = len(differences)
    if periods < LEAST_PERIODS or not 1e-12 < np.abs(differences).max() < math.inf:
        return None
    length = round(periods ** (1 / 3))
    running = np.cumsum(np.r_[0.0, differences, differences[: length - 1]])
    blocks = (running[length:] - running[:-length]) / length
    random, count = np.random.default_rng(0), periods // length
    means = [
        blocks[random.integers(periods, size=(100, count))].mean(axis=1)
        for _ in range(_RESAMPLES // 100)
    ]
    low, high = np.quantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return Lead(*(periods_per_year * float(rate) for rate in (differences.mean(), low, high)))


@dataclass(frozen=True, eq=False)
class RealityCheck:
    experiment: Experiment
    tracks: dict[str, Track]
    costs: Costs

    @cached_property
    def uniform(self) -> Track:
        """Uniform CRP under the same rules, whether or not it was asked for."""
        asked = (track for track in self.tracks.values() if type(track.strategy) is UCRP)
        market, trading = self.experiment.whole, self.experiment.trading
        return next(asked, None) or Backtest(UCRP(), market, trading).run()

    @cached_property
    def leads(self) -> dict[str, Lead | None]:
        """Each strategy's lead over uniform CRP."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return {
                name: lead_interval(
                    np.log(track.growth / self.uniform.growth), self.experiment.periods_per_year
                )
                for name, track in self.tracks.items()
            }

    @cached_property
    def lagged(self) -> dict[str, float]:
        """Final log-wealth if each decision were carried out one close later."""
        lag = self.experiment.trading.lag + 1
        return {n: float(track.rebook(lag=lag).log_wealth[-1]) for n, track in self.tracks.items()}

    @cached_property
    def at_next_open(self) -> dict[str, float]:
        """Final log-wealth if orders were filled there. Empty if they were, or cannot be."""
        if (
            self.experiment.trading.fill == NEXT_OPEN
            or OPEN_PRICES not in self.experiment.whole.panels
        ):
            return {}
        tracks = self.tracks.items()
        return {name: float(t.rebook(fill=NEXT_OPEN).log_wealth[-1]) for name, t in tracks}

    @cached_property
    def sizes(self) -> Capacity | None:
        """None unless the data has volume."""
        has_volume = VALUE_TRADED in self.experiment.whole.panels
        return Capacity(self.experiment, self.uniform) if has_volume else None

    @cached_property
    def capacity(self) -> dict[str, float]:
        """The capital at which each strategy's lead over uniform CRP is gone."""
        return for_each(self.sizes.limit, self.tracks) if self.sizes else {}

    @cached_property
    def cost_rates(self) -> list[float]:
        """Costs to try, in basis points: up to 50, or twice the highest that was paid."""
        market, trading = self.experiment.market, self.experiment.trading
        paid = 1e4 * cost_rates(trading, market.assets, len(market.securities)).max()
        top = min(max(50.0, 2 * float(paid)), HIGHEST_COST_BPS)
        return [top * step / 5 for step in range(6)]

    @cached_property
    def by_cost(self) -> dict[str, Floats]:
        """Final log-wealth at each of `cost_rates`."""
        rates, costs = self.cost_rates, self.costs
        return for_each(lambda t: np.array([costs.log_wealth(t, r) for r in rates]), self.tracks)
