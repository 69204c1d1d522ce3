"""Correlations between the assets' log relatives in one window and in the next."""

import math

import numpy as np

from portfolio.arrays import Floats
from portfolio.jit import Part, allocating, inner, kernel
from portfolio.solvers.history import History
from portfolio.solvers.newcomers import Change
from portfolio.solvers.vectors import copy_into

# Taking out a period leaves its rounding error behind, which matters if it dwarfs the rest.
_DWARFS = 1e3
# Nearer to zero than this, a correlation may owe its sign to that error.
_DOUBTFUL = 1e-10
# A column that strays less than this part of its mean, as cash does, feels that mean's rounding.
_STEADY = 1e-3
_MOST_SLIDES = 100


class Lagged(Part, compiled=True):
    """Sums of squared deviations in two windows, and of the products of one's with the other's.

    They slide, and are added afresh whenever rounding could matter. `means`, `squares` and `peaks`
    have a row for the earlier window and one for the later.
    """

    def __init__(self, n: int, window: int) -> None:
        self.window, self.logs = window, History(n, 2 * window + 1)
        self.clear(n)

    def clear(self, n: int) -> None:
        self.means, self.squares, self.peaks = np.empty((2, n)), np.empty((2, n)), np.empty((2, n))
        self.products, self.slides = np.empty((n, n)), _MOST_SLIDES

    def push(self, ratios: Floats) -> bool:
        """Returns whether both windows are full."""
        logs = self.logs.push(logs_of(ratios))
        if len(logs) < 2 * self.window:
            return False
        self.slides = _advance(
            self.means, self.squares, self.peaks, self.products, logs, self.slides
        )
        return True

    def carry(self, change: Change) -> None:
        self.logs.carry(change.origins, 0.0)
        self.clear(len(change.origins))


@kernel
def logs_of(ratios: Floats) -> Floats:
    """NumPy's own can differ in the last bit, which decides ties, and so an uncompiled run."""
    logs = np.empty(len(ratios))
    for i in range(len(ratios)):
        logs[i] = math.log(ratios[i])
    return logs


@kernel
def _advance(
    means: Floats, squares: Floats, peaks: Floats, products: Floats, logs: Floats, slides: int
) -> int:
    """Returns how many times the sums have slid since they were added afresh."""
    if slides < _MOST_SLIDES and _slide(means, squares, peaks, products, logs):
        return slides + 1
    window = len(logs) // 2
    rows = logs[len(logs) - 2 * window :]
    earlier = deviations(rows[:window], means[0], squares[0])
    np.dot(earlier.T, deviations(rows[window:], means[1], squares[1]), products)
    for side in range(2):
        copy_into(peaks[side], squares[side])
    return 0


@allocating
def _slide(means: Floats, squares: Floats, peaks: Floats, products: Floats, logs: Floats) -> bool:
    """Welford's update, with a period lost as one is gained. Returns whether to trust it."""
    window, n = len(logs) // 2, len(products)
    gained, lost, lengths, doubts = np.empty((2, n)), np.empty((2, n)), np.empty((2, n)), 0
    latest = np.empty(n)  # Ties between these means decide claims, so they do not slide.
    fill_means(logs[window + 1 :], latest)
    for side in range(2):
        new, old = logs[(side + 1) * window], logs[side * window]
        for i in range(n):
            before = means[side, i]
            after = means[side, i] = latest[i] if side else before + (new[i] - old[i]) / window
            squares[side, i] += (new[i] - old[i]) * (new[i] - after + (old[i] - before))
            centre = after if side else before
            gained[side, i], lost[side, i] = new[i] - centre, old[i] - centre
        for i in range(n):
            peaks[side, i] = max(peaks[side, i], squares[side, i])
            lengths[side, i] = math.sqrt(peaks[side, i])
            doubts += peaks[side, i] > _DWARFS * squares[side, i]
            doubts += 0.0 < squares[side, i] < window * (_STEADY * means[side, i]) ** 2
    for i in range(n):
        come, gone, least = gained[0, i], lost[0, i], _DOUBTFUL * lengths[0, i]
        for j in range(n):
            products[i, j] += come * gained[1, j] - gone * lost[1, j]
            doubts += abs(products[i, j]) < least * lengths[1, j]
    return not doubts


@inner
def fill_means(rows: Floats, means: Floats) -> None:
    for i in range(len(means)):
        means[i] = 0.0
    for t in range(len(rows)):
        for i in range(len(means)):
            means[i] += rows[t, i]
    for i in range(len(means)):
        means[i] /= len(rows)


@kernel
def deviations(rows: Floats, means: Floats, squares: Floats) -> Floats:
    """The columns less their means. Fills in those, and each column's sum of `squares`."""
    count, n = rows.shape
    found = np.empty((count, n))
    fill_means(rows, means)
    for i in range(n):
        squares[i] = 0.0
    for t in range(count):
        for i in range(n):
            deviation = found[t, i] = rows[t, i] - means[i]
            squares[i] += deviation * deviation
    return found
