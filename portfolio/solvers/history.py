"""Keeping past rows, for the rules that read them again."""

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.jit import Part, kernel
from portfolio.solvers.newcomers import carried_rows
from portfolio.solvers.vectors import set_row


class History(Part, compiled=True):
    """The last `keep` rows, or all of them, side by side in memory and oldest first."""

    def __init__(self, width: int, keep: int | None = None) -> None:
        self.keep = min(keep or 2**62, 2**62)
        self.stored = np.empty((16, width))
        self.end = 0

    def push(self, row: Floats) -> Floats:
        """Add a row, and return those kept. The result is a view, good until the next push."""
        if self.end == len(self.stored):
            self.end = min(self.end, self.keep)
            self.stored = _with_room(self.stored, self.end)
        set_row(self.stored, self.end, row)
        self.end += 1
        return self.rows()

    def rows(self) -> Floats:
        return self.stored[max(self.end - self.keep, 0) : self.end]

    def carry(self, origins: Ints, for_newcomers: float) -> None:
        self.stored = carried_rows(self.rows(), origins, for_newcomers)
        self.end = len(self.stored)


@kernel
def _with_room(rows: Floats, count: int) -> Floats:
    """The last `count` rows, followed by space for as many more."""
    roomy = np.empty((2 * count + 16, rows.shape[1]))
    for k in range(count):
        for i in range(rows.shape[1]):
            roomy[k, i] = rows[len(rows) - count + k, i]
    return roomy
