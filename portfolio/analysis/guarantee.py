"""Checking each learner against its regret theorem."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from portfolio.analysis import hindsight
from portfolio.analysis.experiment import Experiment
from portfolio.arrays import Floats
from portfolio.engine.backtest import Track
from portfolio.engine.strategy import RunFacts, Strategy, is_built_in


@dataclass(frozen=True)
class Guarantee:
    """A theorem's bound, beside the regret that the theorem is about.

    That is the regret of the learner's own weights, played every period at no cost on the
    clipped relatives.
    """

    bound: float
    regret: float

    @property
    def held(self) -> bool:
        return self.regret <= self.bound


class LearnersMarket:
    """The market as the theorems see it: clipped, and from the first period of any warm-up."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment, self._market = experiment, experiment.whole
        universe = self._market.universe[:-1]
        self._columns = slice(None) if universe.all() else universe[0]
        self._changes = bool((universe != universe[0]).any())

    @cached_property
    def _ratios(self) -> Floats:
        return self._market.ratios(self._experiment.trading.clip)[:, self._columns]

    @cached_property
    def _sizes(self) -> tuple[Floats, Floats]:
        return np.sqrt(np.vecdot(self._ratios, self._ratios)), self._ratios.max(axis=1)

    @cached_property
    def _best_growth(self) -> Floats:
        return self._ratios @ hindsight.solve(self._ratios)[0]

    def guarantee(self, track: Track) -> Guarantee | str | None:
        """Or else the premise that failed. None if the strategy has no theorem."""
        strategy = track.strategy
        if type(strategy).regret_bound is Strategy.regret_bound:
            return None
        if self._experiment.limits is not None:
            return "the run has limits"
        if self._changes:
            return "the universe changes"
        if not (isinstance(self._columns, slice) or is_built_in(strategy)):
            return "it also weighs assets outside the universe"
        weights = track.decisions[:-1, self._columns]
        growth = np.vecdot(weights, self._ratios)
        growth[0] /= weights[0].sum()  # Equal starting weights are spread over every column.
        if not growth.all():
            return "it lost everything"
        longest, largest = (float((size / growth).max()) for size in self._sizes)
        bound = strategy.regret_bound(RunFacts(len(growth), weights.shape[1], longest, largest))
        if bound is None or isinstance(bound, str):
            return bound or "its premises did not hold"
        return Guarantee(bound, float(np.log(self._best_growth / growth).sum()))
