"""What costs do to a strategy, found by booking its decisions again at other rates."""

import math
from functools import cached_property

from portfolio.analysis.experiment import Experiment
from portfolio.engine.backtest import Backtest, Track
from portfolio.settings.trading import HIGHEST_COST_BPS
from portfolio.strategies import BAH

_NO_LEAD = 1e-10


class Costs:
    def __init__(self, experiment: Experiment) -> None:
        self._market, self._trading = experiment.whole, experiment.trading

    def log_wealth(self, track: Track, cost_bps: float) -> float:
        """The final log-wealth if every asset cost this much to trade."""
        if cost_bps == self._trading.cost_bps:
            return float(track.log_wealth[-1])
        if not track.turnover[1:].any() and self._trading.cost_bps == 0:
            return float(track.log_wealth[-1]) - math.log1p(cost_bps / 1e4 * track.turnover[0])
        return float(track.rebook(cost_bps=cost_bps).log_wealth[-1])

    @cached_property
    def _buy_and_hold(self) -> Track:
        return Backtest(BAH(), self._market, self._trading).run()

    def break_even(self, track: Track) -> float:
        """The cost in basis points at which its lead over buy and hold is gone.

        NaN if it has no lead even at no cost, and infinite if no cost takes it away.
        """

        def lead(cost_bps: float) -> float:
            return self.log_wealth(track, cost_bps) - self.log_wealth(self._buy_and_hold, cost_bps)

        before, lead_before = 0.0, lead(0.0)
        if not lead_before > _NO_LEAD:
            return math.nan
        # The lead usually falls in a near straight line, so secant steps find its end at once.
        # Where it is flat or rises, they halve the range between the rates ahead and behind.
        rate = min(1e4 * lead_before / (track.turnover[1:].sum() or _NO_LEAD), HIGHEST_COST_BPS)
        ahead, behind = 0.0, math.inf
        for _ in range(100):
            lead_now = lead(rate)
            if lead_now == 0:
                break
            ahead, behind = (rate, behind) if lead_now > 0 else (ahead, rate)
            if ahead == HIGHEST_COST_BPS:
                return math.inf
            fall = lead_before - lead_now
            guess = rate + lead_now * (rate - before) / fall if fall else math.nan
            if not ahead < guess < behind:
                guess = (ahead + behind) / 2
            before, lead_before, rate = rate, lead_now, min(guess, HIGHEST_COST_BPS)
            if abs(rate - before) <= 1e-6 * rate:
                break
        return float(rate)
