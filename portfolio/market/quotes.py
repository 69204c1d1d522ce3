"""The prices at which orders can be planned, and how fresh they are."""

import numpy as np
import pandas as pd

from portfolio.arrays import Floats, Ints
from portfolio.errors import counted
from portfolio.market.market import Market


def last_prices(market: Market) -> Floats:
    """What each security last traded at, unadjusted where the source says. NaN if it does not."""
    prices = pd.Series(np.nan, market.securities)
    for table in market.traded:
        rows = table[table.index <= market.index[-1]].sort_index(kind="stable")
        rows = rows.rename(columns=lambda name: str(name).strip())
        prices = prices.fillna(rows.ffill().iloc[-1]) if len(rows) else prices
    return np.asarray(prices, np.float64)


def last_closes(market: Market) -> Ints:
    """The number of each security's last close, or -1 if it has none."""
    quoted = ~np.isnan(market.moves)
    return np.where(quoted.any(axis=0), market.periods - quoted[::-1].argmax(axis=0), -1)


def staleness(market: Market) -> list[str]:
    """A warning, if a newer close than the last must exist by now."""
    if market.dates is None:
        return []
    age = pd.Timestamp.now() - market.dates[-1]
    if age < pd.Series(market.dates).diff().median() + pd.Timedelta(days=4):
        return []
    return [f"The prices are stale: the last close is {counted(age.days, 'day')} old."]
