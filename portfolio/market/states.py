"""Whether each security is open, closed or absent at each close, judged on all that was loaded."""

import numpy as np
import pandas as pd

from portfolio.arrays import Codes, Flags, Floats, Ints
from portfolio.market import calendar

OPEN, CLOSED, ABSENT = 0, 1, 2
DELISTED = 3
"""Absent because its closes have ended for good, which books the delisting return."""
LONG_GAP = 4
"""Closed if the gap is a halt, and absent if it is an exit."""
GRACE_DAYS, GRACE_CLOSES = 7, 5
_LONG_GAP_DAYS, _LONG_GAP_CLOSES = 90, 3
# Month ends lie up to a tenth further apart than usual.
_IRREGULARITY = 1.1


def judge(moves: Floats, dates: pd.DatetimeIndex | None, zero_is_final: bool) -> Codes:
    """The states of a whole history. Only here do later rows tell a halt from a delisting."""
    if _is_complete(moves):
        return np.zeros(moves.shape, np.int8)
    quoted = ~np.isnan(moves)
    last = len(moves) - 1 - quoted[::-1].argmax(axis=0)
    days = None if dates is None else calendar.days_from_first(dates)
    has_left = len(moves) - 1 - last > GRACE_CLOSES
    if days is not None and has_left.any():
        has_left &= days[-1] - days[last] > grace_by_security(quoted, days)
    states = states_of(moves, has_left, zero_is_final)
    if days is not None:
        for i, first, missed in runs(states == CLOSED, _LONG_GAP_CLOSES + 1):
            length = days[first + missed] - days[first - 1] if first + missed <= last[i] else 0
            if is_long_gap(length, missed) and _is_unusual(length, days[quoted[:, i]]):
                states[first : first + missed, i] = LONG_GAP
    return states


def states_of(moves: Floats, has_left: Flags, zero_is_final: bool) -> Codes:
    """The states, given which securities' closes have ended for good.

    A close of zero is final. A relative of zero is final only if nothing follows it.
    """
    if _is_complete(moves):
        return np.zeros(moves.shape, np.int8)
    quoted, rows = ~np.isnan(moves), np.arange(len(moves))[:, None]
    first = np.where(quoted.any(axis=0), quoted.argmax(axis=0), len(moves))
    last = len(moves) - 1 - quoted[::-1].argmax(axis=0)
    states: Codes = np.where(quoted, np.int8(OPEN), np.int8(CLOSED))
    states[(rows > last) & has_left] = DELISTED
    states[rows < first] = ABSENT
    if (lost := moves == 0).any():
        final = lost if zero_is_final else lost & (rows == last) & has_left
        states[np.logical_or.accumulate(final)] = ABSENT
    return states


def _is_complete(moves: Floats) -> bool:
    return not moves.size or bool(moves.min() > 0)


def is_long_gap(days: Floats | float, closes_missed: Ints | int) -> Flags:
    return np.logical_and(days > _LONG_GAP_DAYS, closes_missed > _LONG_GAP_CLOSES)


def _is_unusual(gap_days: float, own_days: Floats) -> bool:
    """A fund that is priced each quarter misses no close of its own, whatever others do."""
    steps = np.diff(own_days)
    return len(steps) < 3 or gap_days > (_LONG_GAP_CLOSES + 1) * float(np.median(steps))


def grace_days(own_days: Floats) -> float:
    """A week; or the usual spacing of these closes, if they are less frequent than weekly."""
    spacing = float(np.median(np.diff(own_days))) if len(own_days) > 1 else 0.0
    return spacing * _IRREGULARITY if spacing > GRACE_DAYS else GRACE_DAYS


def grace_by_security(quoted: Flags, days: Floats) -> Floats:
    first, last = quoted.argmax(axis=0), len(quoted) - 1 - quoted[::-1].argmax(axis=0)
    grace = np.full(quoted.shape[1], float(GRACE_DAYS))
    # Half of the steps can be over a week only where the mean step is over half a week.
    for i in np.flatnonzero(2 * (days[last] - days[first]) > GRACE_DAYS * (quoted.sum(axis=0) - 1)):
        grace[i] = grace_days(days[quoted[:, i]])
    return grace


def runs(flags: Flags, shortest: int = 1) -> list[list[int]]:
    """The column, first row and length of each run of true cells down a column."""
    columns = np.flatnonzero(flags.sum(axis=0) >= shortest) if flags.any() else np.arange(0)
    edges = np.diff(flags[:, columns].T.astype(np.int8), prepend=np.int8(0), append=np.int8(0))
    which, row = np.nonzero(edges)
    found = np.c_[columns[which[::2]], row[::2], row[1::2] - row[::2]]
    return found[found[:, 2] >= shortest].tolist()  # type: ignore[no-any-return]
