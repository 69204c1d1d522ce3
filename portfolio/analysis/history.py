"""How a run went over time: drawdowns, rolling figures, calendar returns and contributions."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from portfolio.analysis import metrics
from portfolio.analysis.hindsight import wealth_of
from portfolio.arrays import Floats
from portfolio.engine.backtest import Track
from portfolio.engine.brokerage.account import Brokerage
from portfolio.engine.pending import TRADED
from portfolio.market.rates import Annual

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


def rolling(
    growth: Floats, window: int, periods_per_year: float, risk_free: Annual
) -> pd.DataFrame:
    """At each close, the last `window` periods' `return`, annual `volatility` and `sharpe`."""
    alive = pd.Series(np.where(np.minimum.accumulate(growth) > 0, growth, np.nan), dtype=float)
    alive = alive.set_axis(alive.index + 1).reindex(range(len(growth) + 1))
    safe = metrics.per_period(risk_free, periods_per_year)
    excess = (alive - 1 - np.r_[0.0, np.broadcast_to(safe, len(growth))]).rolling(window)
    spread = excess.std()
    volatility = (alive - 1).rolling(window).std() if np.ndim(safe) else spread
    logs = pd.Series(np.log(alive.to_numpy())).rolling(window).sum()
    # A running variance keeps more rounding error than a direct one.
    sharpe = excess.mean() / spread.where(spread > 100 * metrics.NO_VARIATION)
    scale = np.sqrt(periods_per_year)
    return pd.DataFrame(
        {
            "return": wealth_of(logs.to_numpy()) - 1,
            "volatility": volatility * scale,
            "sharpe": sharpe * scale,
        }
    )


def calendar_returns(growth: Floats, dates: pd.Index, span: str) -> pd.Series:
    """The return of each month (`M`) or year (`Y`) in which a period ends, until any ruin."""
    alive = metrics.periods_alive(growth)
    ends = pd.DatetimeIndex(dates[1 : alive + 1]).to_period(span)
    _, firsts = np.unique(ends.asi8, return_index=True)
    with np.errstate(over="ignore", invalid="ignore"):
        return pd.Series(np.multiply.reduceat(growth[:alive], firsts) - 1, ends[firsts])


def contributions(track: Track, relatives: Floats) -> tuple[Floats, float]:
    """Each asset's part of the final log-wealth, and that of costs. They add up to it.

    A period's log return is divided in proportion to weight times simple return. A period of
    ruin has no finite one, so the account stops before it.
    """
    alive = metrics.periods_alive(track.growth) - (not track.growth.all())
    parts = np.zeros(relatives.shape[1])
    for weights, moves in _legs(track, relatives):
        gains = (np.vecdot(weights, moves) - weights.sum(axis=1))[:alive]
        scale = np.divide(np.log1p(gains), gains, out=np.ones(alive), where=gains != 0)
        held = weights[:alive]
        parts[: held.shape[1]] += np.einsum("t,ti,ti->i", scale, held, moves[:alive]) - scale @ held
    costs = float(track.log_wealth[alive] - parts.sum())
    return parts, costs if abs(costs) > 1e-9 else 0.0


def _legs(track: Track, relatives: Floats) -> list[tuple[Floats, Floats]]:
    """What was held and how it moved. A trade at the open splits its period in two."""
    account = track.account
    if not (isinstance(account, Brokerage) and len(account.opens)):
        return [(track.weights, relatives)]
    opens, rest = account.opens[track.opening :], relatives.copy()
    gaps = np.where((track.outcomes[:-1, None] == TRADED) & (opens > 0), opens, 1.0)
    rest[:, : account.securities] /= gaps
    return [(account.overnight[track.opening :], gaps), (track.weights, rest)]
