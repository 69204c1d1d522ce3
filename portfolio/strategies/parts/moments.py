"""Means and covariances of returns over a rolling window."""

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.jit import Part, allocating, kernel
from portfolio.solvers import quadratic
from portfolio.solvers.history import History
from portfolio.solvers.newcomers import NEWCOMER, Change, carried, carried_rows, carried_square
from portfolio.solvers.simplex import leaders
from portfolio.solvers.vectors import blend, dot, largest, normalise

# Taking out a return leaves its rounding error behind, which matters if it dwarfs the rest.
_DWARFS = 1e4
_WILD = 1e14
# Added to each variance, so that riskless assets share equally and copies can be told apart.
_LEAST_VARIANCE, _PADDING = 1e-15, 1e-9
# The share of `efficient`'s shift that is added to each variance too, as it would round those away.
_OUTLASTS_ROUNDING = 1e-13


class Moments(Part, compiled=True):
    """Sums of the returns in the window, and of their products: all of them, or only squares."""

    def __init__(self, n: int, window: int, with_covariances: bool) -> None:
        self.window, self.with_covariances = window, with_covariances
        self.ages = np.zeros(n)
        self.returns = History(n, window + 1)
        self.sums = np.zeros(n)
        self.products = np.zeros((n if with_covariances else 1, n))

    def push(self, ratios: Floats, t: int) -> None:
        _slide(self.sums, self.products, self.returns.push(ratios - 1), self.window, t)
        self.ages += 1

    def seasoned(self) -> Ints:
        """Each asset's position if its own returns fill the window, and otherwise `NEWCOMER`."""
        return _seasoned(self.ages, self.window)

    def carry(self, change: Change) -> None:
        origins = change.origins
        self.returns.carry(origins, 0.0)
        self.ages, self.sums = carried(self.ages, origins, 0.0), carried(self.sums, origins, 0.0)
        if self.with_covariances:
            self.products = carried_square(self.products, origins)
        else:
            self.products = carried_rows(self.products, origins, 0.0)


@kernel
def _seasoned(ages: Floats, window: int) -> Ints:
    positions = np.empty(len(ages), np.int64)
    for i in range(len(ages)):
        positions[i] = i if ages[i] >= window else NEWCOMER
    return positions


@kernel
def _slide(sums: Floats, products: Floats, returns: Floats, window: int, t: int) -> None:
    n, is_square = len(sums), len(products) > 1
    if t < window:
        return
    newest, oldest, is_stale = returns[-1], returns[0], t % window == 0
    for i in range(n):
        sums[i] += newest[i] - oldest[i]
    for i in range(len(products)):
        for j in range(n):
            k = i if is_square else j
            products[i, j] += newest[k] * newest[j] - oldest[k] * oldest[j]
    for i in range(n):
        is_stale |= oldest[i] ** 2 > _DWARFS * products[i * is_square, i]
    if is_stale:
        kept = returns[len(returns) - window :]
        ones = np.ones(window)
        fresh = kept.T @ kept if is_square else blend(ones, kept * kept).reshape(1, n)
        totals = blend(ones, kept)
        for j in range(n):
            sums[j] = totals[j]
        for i in range(len(products)):
            for j in range(n):
                products[i, j] = fresh[i, j]


@kernel
def variances(sums: Floats, products: Floats, window: int) -> Floats:
    found = np.empty(len(sums))
    for i in range(len(sums)):
        squares = products[i * (len(products) > 1), i]
        spread = max(squares - sums[i] ** 2 / window, 0.0) + _PADDING * squares
        found[i] = spread / (window - 1) + _LEAST_VARIANCE
    return found


@kernel
def efficient(
    start: Floats, sums: Floats, products: Floats, window: int, appetite: float, seasoned: Ints
) -> Floats:
    """The portfolio of `seasoned` assets that maximises `appetite * mean - variance / 2`.

    Optima are sparse, so the search is from `start`, or from a corner if that holds none of them.
    """
    chosen, weights = seasoned[seasoned != NEWCOMER], np.zeros(len(start))
    if len(chosen):
        if len(chosen) < len(start):
            sums, products = carried(sums, chosen, 0.0), carried_square(products, chosen)
        point = carried(start, chosen, 0.0)
        point[0] += largest(point) == 0.0
        normalise(point)
        point = _efficient(point, sums, products, window, appetite)
        for k in range(len(chosen)):
            weights[chosen[k]] = point[k]
    return weights


@allocating
def _efficient(
    start: Floats, sums: Floats, products: Floats, window: int, appetite: float
) -> Floats:
    n = len(start)
    covariance, reward = np.empty((n, n)), np.empty(n)
    diagonal, scale = variances(sums, products, window), 1.0 / (window - 1)
    for i in range(n):
        mean = sums[i] / window
        for j in range(n):
            covariance[i, j] = (products[i, j] - mean * sums[j]) * scale
        covariance[i, i], reward[i] = diagonal[i], appetite * mean
    # From a start that is wildly riskier than the optimum, rounding would swamp the answer.
    is_wild = dot(start, diagonal) > _WILD * diagonal.min()
    weights = leaders(-diagonal, 0.0) if is_wild else start.copy()
    # A constant added to every entry changes no step, and lets a riskless asset be factored.
    shift = largest(diagonal)
    for i in range(n):
        shift = min(shift, diagonal[i]) if diagonal[i] > 1e5 * _LEAST_VARIANCE else shift
    for i in range(n):
        covariance[i, i] += _OUTLASTS_ROUNDING * shift
    slope = quadratic.slope_at(covariance, weights, reward)
    for i in range(n):
        for j in range(n):
            covariance[i, j] += shift
    quadratic.descend(covariance, weights, slope)
    return weights
