"""What is due at each close, as flags that the account reads."""

import numpy as np
import pandas as pd

from portfolio.arrays import Codes, Flags, Ints
from portfolio.errors import InputError
from portfolio.market import calendar
from portfolio.market.market import Market
from portfolio.market.states import GRACE_CLOSES
from portfolio.settings.trading import NEVER, Trading

SCHEDULED = 1
OPENS = 2
"""The account starts here, in cash. Until then it trades on paper, so that `day.held` is real."""
RESTATED = 4
"""The account's `statement` replaces its holdings before the strategy decides."""
CANCELS = 8
"""Earlier orders lapse."""
AT_ONCE = 16
"""This close's decision is carried out now, whatever the lag."""
FUNDED = 32
"""The account's balance becomes its capital. Until then it pays no fee and has no impact."""
FLOWS = 64
"""A contribution arrives, or a withdrawal leaves."""


def is_every_close(events: Codes) -> bool:
    """Whether every close has a scheduled trade, and none has a statement."""
    return bool((events & (SCHEDULED | RESTATED) == SCHEDULED).all())


def opening_close(market: Market, trading: Trading) -> int:
    """The first close on or after `trade_from`."""
    if trading.trade_from is None:
        return 0
    first, _ = calendar.labels(trading.trade_from, None, market.dates is not None, "--trade-from")
    if (close := int(market.index.slice_indexer(first, None).start)) >= market.periods:
        raise InputError(
            f"--trade-from {trading.trade_from} leaves no period to trade, since the data ends on "
            f"{market.when(market.periods)}. Give an earlier one."
        )
    return close


def scheduled(rebalance: str | int, dates: pd.DatetimeIndex | None, closes: Ints) -> Flags:
    """Whether to trade at each of some closes in a row, which are numbered from the opening.

    A span is told to be new by the date before, so the first answer holds only for close 0.
    """
    if rebalance == NEVER:
        return np.asarray(closes == 0)
    if rebalance == 1 or (rebalance == "daily" and dates is None):
        return np.ones(len(closes), bool)
    if isinstance(rebalance, int):
        return np.asarray(closes % rebalance == 0)
    return np.asarray(calendar.opens_span(dates, rebalance, "--rebalance") | (closes == 0))


def events_of(market: Market, trading: Trading, opening: int) -> Codes:
    closes = np.arange(market.periods + 1)
    closes[opening:] -= opening
    events = scheduled(trading.rebalance, market.dates, closes).astype(np.int8)
    events[0] |= OPENS
    dates = market.dates
    mark_opening(events[opening:], None if dates is None else dates[opening:], trading)
    return events


def mark_opening(events: Codes, dates: pd.DatetimeIndex | None, trading: Trading) -> None:
    """Open the account at the first of these closes, and add the flows of later months."""
    events[0] |= OPENS | FUNDED
    if trading.contribute:
        events[1:] |= flows(dates)


def flows(dates: pd.DatetimeIndex | None) -> Codes:
    """The events that a contribution adds to each of these closes but the first."""
    if dates is None:
        raise InputError("--contribute is monthly, so it needs dates, and this data has none.")
    return np.int8(FLOWS | SCHEDULED) * calendar.opens_span(dates, "monthly", "")[1:]


def deadlines_of(market: Market, opening: int) -> Ints:
    """For each asset, the last close at which its entering makes up the first purchase."""
    deadlines = np.full(len(market.assets), opening + GRACE_CLOSES)
    if market.dates is None or market.is_always_whole:
        return deadlines
    days = calendar.days_from_first(market.dates)
    deadlines[: len(market.securities)] = (
        days.searchsorted(days[opening] + market.grace_days, "right") - 1
    )
    return deadlines
