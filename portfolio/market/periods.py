"""Which closes are periods, and what becomes of a market's panels when others are dropped."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from portfolio.arrays import Codes, Flags, Floats
from portfolio.market.panels import MEMBERS, STATES, Panel
from portfolio.market.states import ABSENT, CLOSED, DELISTED, OPEN


def has_close(moves: Floats, members: Flags | None = None) -> Flags:
    """For each row, whether any member has a close."""
    quoted = ~np.isnan(moves)
    return np.asarray((quoted if members is None else quoted & members).any(axis=-1))


def is_trading_date(moves: Floats, members: Flags | None) -> Flags:
    """For each row, whether a member has a close, or the last member leaves and is sold."""
    is_period, before = has_close(moves, members), -1
    if members is not None:
        for row in (np.flatnonzero(~is_period[1:]) + 1).tolist():
            before = row - 1 if is_period[row - 1] else before
            is_period[row] = before >= 0 and has_close(moves[row], members[before])
    return is_period


def is_shared_day(dates: pd.DatetimeIndex | None, states: Codes, status: Codes) -> Flags:
    """False for a Saturday or Sunday on which some of the universe never trades."""
    shared = np.ones(len(states), bool)
    if dates is not None:
        for weekday in (5, 6):
            rows = np.flatnonzero(dates.day_of_week == weekday)
            rests = ~np.logical_or.accumulate(states[rows] == OPEN)
            shared[rows] = ~((status[rows, : states.shape[1]] == CLOSED) & rests).any(axis=1)
    return shared


def sold_on_leaving(panels: Mapping[str, Panel], kept: Flags) -> Mapping[str, Panel]:
    """Without an ex-member's moves or delisting between its exit and the next kept close."""
    if MEMBERS not in panels or kept.all():
        return panels
    members, states = panels[MEMBERS].values, panels[STATES].values
    last_kept = np.maximum.accumulate(np.where(kept, np.arange(len(kept)), 0))
    is_sold = np.zeros(members.shape, bool)
    is_sold[1:] = members[last_kept[:-1]] & ~members[:-1]
    is_delisted = states == DELISTED
    was_sold = is_sold[is_delisted.argmax(axis=0), np.arange(members.shape[1])]
    states = np.where(is_delisted & was_sold, np.int8(ABSENT), states)
    unmoved = {name: panel.unmoved(is_sold) for name, panel in panels.items()}
    return unmoved | {STATES: panels[STATES]._replace(values=states)}
