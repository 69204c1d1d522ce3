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
    missing = np.isnan(moves)
    gaps = run_table(missing)
    last = _ends(gaps, *moves.shape)[1]
    days = None if dates is None else calendar.days_from_first(dates)
    has_left = len(moves) - 1 - last > GRACE_CLOSES
    if days is not None and has_left.any():
        has_left &= days[-1] - days[last] > grace_by_security(~missing, days)
    states = states_of(moves, has_left, zero_is_final, gaps)
    if days is not None:
        for i, first, missed in gaps[gaps[:, 2] > _LONG_GAP_CLOSES].tolist():
            is_inside = states[first, i] == CLOSED and first + missed <= last[i]
            length = days[first + missed] - days[first - 1] if is_inside else 0
            if is_long_gap(length, missed) and _is_unusual(length, days[~missing[:, i]]):
                states[first : first + missed, i] = LONG_GAP
    return states


def states_of(
    moves: Floats, has_left: Flags, zero_is_final: bool, gaps: Ints | None = None
) -> Codes:
    """The states, given which securities' closes have ended for good, and any `run_table` of gaps.

    A close of zero is final. A relative of zero is final only if nothing follows it.
    """
    if is_complete(moves):
        return np.zeros(moves.shape, np.int8)
    missing, rows = np.isnan(moves), np.arange(len(moves), dtype=np.int32)[:, None]
    first, last = _ends(run_table(missing) if gaps is None else gaps, *moves.shape)
    states: Codes = missing * np.int8(CLOSED)
    if has_left.any():
        np.putmask(states, (rows > last) & has_left, DELISTED)
    np.putmask(states, rows < first, ABSENT)
    if (lost := moves == 0).any():
        final = lost if zero_is_final else lost & (rows == last) & has_left
        states[np.logical_or.accumulate(final)] = ABSENT
    return states


def _ends(gaps: Ints, rows: int, n: int) -> tuple[Ints, Ints]:
    """Each security's first and last row with a close. One with none starts after the last row."""
    first, last = np.zeros(n, np.int32), np.full(n, rows - 1, np.int32)
    column, start, length = gaps.T
    is_leading, is_trailing = start == 0, (start > 0) & (start + length == rows)
    first[column[is_leading]] = length[is_leading]
    last[column[is_trailing]] = start[is_trailing] - 1
    return first, last  # type: ignore[return-value]


def is_complete(moves: Floats) -> bool:
    """Whether every security is open at every close."""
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
    """The rows of `run_table` that are at least `shortest` long, as lists."""
    found = run_table(flags)
    return found[found[:, 2] >= shortest].tolist()  # type: ignore[no-any-return]


def run_table(flags: Flags) -> Ints:
    """A row for each run of true cells down a column: its column, first row and length."""
    if not flags.any():
        return np.empty((0, 3), np.int64)
    padded = np.zeros((flags.shape[1], len(flags) + 2), bool)
    padded[:, 1:-1] = flags.T
    column, row = np.divmod(np.flatnonzero(padded[:, 1:] != padded[:, :-1]), len(flags) + 1)
    return np.column_stack([column[::2], row[::2], row[1::2] - row[::2]])
