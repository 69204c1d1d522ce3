"""Opens, highs, lows and volume, as panels beside the moves of the closes."""

from collections.abc import Mapping

import numpy as np

from portfolio.arrays import Floats
from portfolio.market.panels import (
    HIGH_PRICES,
    LOW_PRICES,
    OPEN_PRICES,
    VALUE_TRADED,
    VOLUME,
    Panel,
)

CLOSE = "close"
FIELDS = OPEN_PRICES, HIGH_PRICES, LOW_PRICES, CLOSE, VOLUME
DELISTING = "delisting"
"""A field that holds a number only at a close whose move includes the return on delisting."""


def bar_panels(bars: Mapping[str, Floats], moves: Floats) -> dict[str, Panel]:
    """`bars` has a close and any other `FIELDS`, all on one basis, whether adjusted or not.

    Each price is adjusted as its close was. One that is missing or impossible is taken to be the
    close, so an order with no open is filled at the next close, and never at an earlier price.
    """
    panels = {}
    with np.errstate(all="ignore"):
        for name, merge in (OPEN_PRICES, "first"), (HIGH_PRICES, "max"), (LOW_PRICES, "min"):
            if name in bars:
                over_close = bars[name] / bars[CLOSE]
                if (is_known := (over_close > 0) & (over_close < np.inf)).any():
                    over_close[~is_known] = 1.0
                    panels[name] = Panel(over_close * moves, merge)  # type: ignore[arg-type]
        if VOLUME in bars:
            value = bars[VOLUME] * bars[CLOSE]
            is_known = (bars[VOLUME] >= 0) & (value >= 0) & (value < np.inf) & ~np.isnan(moves)
            if value.max(where=is_known, initial=0.0) > 0:
                panels[VOLUME] = Panel(np.where(is_known, bars[VOLUME], np.nan), "sum")
                panels[VALUE_TRADED] = Panel(np.where(is_known, value, np.nan), "sum")
    return panels
