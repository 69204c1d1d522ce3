"""What costs do to a strategy, found by booking its decisions again at other rates."""

import math
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TypeVar

from portfolio.analysis.experiment import Experiment
from portfolio.engine.account import Account
from portfolio.engine.backtest import Backtest, Track
from portfolio.engine.parallel import cores
from portfolio.settings.trading import HIGHEST_COST_BPS
from portfolio.strategies import BAH

Found = TypeVar("Found")
_NO_LEAD = 1e-10
_MOST_AT_ONCE = 4  # Each replay takes as much memory as a run.


class Costs:
    def __init__(self, experiment: Experiment) -> None:
        self._market, self._trading = experiment.whole, experiment.trading

    def log_wealth(self, track: Track, cost_bps: float) -> float:
        """The final log-wealth if every asset cost this much to trade."""
        if cost_bps == self._trading.cost_bps:
            return float(track.log_wealth[-1])
        is_free = type(track.account) is Account and self._trading.cost_bps == 0
        if is_free and not track.turnover[1:].any():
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

        traded = track.turnover[1:].sum() or _NO_LEAD
        return where_lead_ends(lead, lambda free: 1e4 * free / traded, HIGHEST_COST_BPS, 1e-6)


def for_each(find: Callable[[Track], Found], tracks: Mapping[str, Track]) -> dict[str, Found]:
    """In threads, since replays hold no lock on the interpreter."""
    threads = ThreadPoolExecutor(min(cores(), _MOST_AT_ONCE))
    try:
        return dict(zip(tracks, threads.map(find, tracks.values()), strict=True))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def where_lead_ends(
    lead: Callable[[float], float], guess: Callable[[float], float], most: float, precision: float
) -> float:
    """The least level of some cost at which `lead` is zero. `guess` is given the lead at none.

    The lead usually falls in a near straight line, so secant steps find its end at once. Where it
    is flat or rises, they halve the range between the levels ahead and behind, on a log scale.
    """
    before, lead_before = 0.0, lead(0.0)
    if not lead_before > _NO_LEAD:
        return math.nan
    level, ahead, behind = min(guess(lead_before), most), 0.0, math.inf
    for _ in range(100):
        lead_now = lead(level)
        if lead_now == 0:
            break
        ahead, behind = (level, behind) if lead_now > 0 else (ahead, level)
        if ahead == most:
            return math.inf
        fall = lead_before - lead_now
        crossing = level + lead_now * (level - before) / fall if fall else math.nan
        if not ahead < crossing < behind:
            crossing = math.sqrt(ahead * behind) if ahead else behind / 2
        before, lead_before, level = level, lead_now, min(crossing, most)
        if abs(level - before) <= precision * level:
            break
    return float(level)
