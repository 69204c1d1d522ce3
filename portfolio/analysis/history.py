"""How a run went over time: drawdowns, rolling figures, calendar returns and contributions."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from portfolio.analysis import metrics
from portfolio.analysis.hindsight import wealth_of
from portfolio.arrays import Floats
from portfolio.engine.backtest import Track

_SHORTEST_WINDOW = 12


class Drawdown(NamedTuple):
    """A fall, by the numbers of its closes. `recovery` is None if it has not ended."""

    depth: float
    peak: int
    trough: int
    recovery: int | None


def worst_drawdowns(log_wealth: Floats, most: int) -> list[Drawdown]:
    depths = metrics.drawdown(log_wealth)
    peaks = np.flatnonzero(depths < 1e-12)
    ends = np.r_[peaks[1:], len(depths)]
    deepest = np.maximum.reduceat(depths, peaks)
    found = []
    for at in np.argsort(-deepest, kind="stable")[:most]:
        peak, end = int(peaks[at]), int(ends[at])
        if end > peak + 1:
            trough = peak + int(depths[peak:end].argmax())
            found.append(
                Drawdown(float(deepest[at]), peak, trough, end if end < len(depths) else None)
            )
    return found


def rolling_window(periods: int, periods_per_year: float) -> int | None:
    """A year, or a third of a run that is shorter than three. None if that is too few periods."""
    window = min(max(round(periods_per_year), _SHORTEST_WINDOW), periods // 3)
    return window if window >= _SHORTEST_WINDOW else None


def rolling(growth: Floats, window: int, periods_per_year: float, risk_free: float) -> pd.DataFrame:
    """At each close, the last `window` periods' `return`, annual `volatility` and `sharpe`."""
    alive = pd.Series(np.where(np.minimum.accumulate(growth) > 0, growth, np.nan), dtype=float)
    alive = alive.set_axis(alive.index + 1).reindex(range(len(growth) + 1))
    returns = (alive - 1).rolling(window)
    spread = returns.std()
    excess = returns.mean() - metrics.per_period(risk_free, periods_per_year)
    logs = pd.Series(np.log(alive.to_numpy())).rolling(window).sum()
    # A running variance keeps more rounding error than a direct one.
    sharpe = excess / spread.where(spread > 100 * metrics.NO_VARIATION)
    scale = np.sqrt(periods_per_year)
    return pd.DataFrame(
        {
            "return": wealth_of(logs.to_numpy()) - 1,
            "volatility": spread * scale,
            "sharpe": sharpe * scale,
        }
    )


def calendar_returns(growth: Floats, dates: pd.Index, span: str) -> pd.Series:
    """The return of each month (`M`) or year (`Y`) in which a period ends, until any ruin."""
    alive = metrics.periods_alive(growth)
    ends = pd.DatetimeIndex(dates[1 : alive + 1]).to_period(span)
    return pd.Series(growth[:alive], ends).groupby(level=0).prod() - 1


def contributions(track: Track, relatives: Floats) -> tuple[Floats, float]:
    """Each asset's part of the final log-wealth, and that of costs. They add up to it.

    A period's log return is divided in proportion to weight times simple return. A period of
    ruin has no finite one, so the account stops before it.
    """
    alive = metrics.periods_alive(track.growth) - (not track.growth.all())
    gross = (track.growth / (1 - track.cost))[:alive]
    scale = np.divide(np.log(gross), gross - 1, out=np.ones(alive), where=gross != 1)
    weights = track.weights[:alive]
    parts = np.einsum("t,ti,ti->i", scale, weights, relatives[:alive]) - scale @ weights
    return parts, float(np.log1p(-track.cost[:alive]).sum())
