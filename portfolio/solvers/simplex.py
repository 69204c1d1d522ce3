"""Ways from any vector to a portfolio."""

import math

import numpy as np

from portfolio.arrays import Floats
from portfolio.jit import kernel
from portfolio.solvers.vectors import largest, normalise

_LN_2 = math.log(2)
_LEAST_EXPONENT = -700.0
_SERIES = np.array([1 / math.factorial(power) for power in range(13, -1, -1)])


@kernel
def project(point: Floats) -> Floats:
    """The portfolio nearest to `point` in Euclidean distance.

    It is `max(point - level, 0)` for the level that makes it sum to 1. Entries are measured from
    the largest, so huge ones lose no precision and the level is at least -1. Each pass raises
    the level to what the entries still above it require (Michelot's iteration).
    """
    n = len(point)
    top = largest(point)
    level = -1.0
    previous = n + 1
    while True:
        total, above = 0.0, 0
        for i in range(n):
            entry = point[i] - top
            total += entry if entry > level else 0.0
            above += entry > level
        if above >= previous:
            break
        level, previous = (total - 1.0) / above, above
        if above == 1:
            break
    weights = np.empty(n)
    for i in range(n):
        excess = (point[i] - top) - level
        weights[i] = 0.0 if excess < 0.0 else excess
    return weights


@kernel
def project_in_norm(point: Floats, diagonal: Floats) -> Floats:
    """The portfolio x that minimises the sum of `diagonal * (x - point)^2`, by the same method."""
    n = len(point)
    level, previous = -np.inf, n + 1
    while True:
        total, inverse_sum, above = 0.0, 0.0, 0
        for i in range(n):
            is_above = point[i] * diagonal[i] > level
            total += point[i] if is_above else 0.0
            inverse_sum += 1.0 / diagonal[i] if is_above else 0.0
            above += is_above
        if not 0 < above < previous:
            break
        level, previous = (total - 1.0) / inverse_sum, above
    weights = np.empty(n)
    for i in range(n):
        weights[i] = point[i] - level / diagonal[i]
    normalise(weights)
    return weights


@kernel
def reciprocals(values: Floats) -> Floats:
    """The portfolio `1 / (values + level)`: the projection in the log-barrier's geometry."""
    n, least = len(values), np.inf
    for i in range(n):
        least = min(least, values[i])
    level = 1.0
    while True:
        # The sum's reciprocal is concave in the level, so Newton's method rises to the root.
        total, squares = 0.0, 0.0
        for i in range(n):
            weight = 1.0 / (values[i] - least + level)
            total += weight
            squares += weight * weight
        if not total > 1.0 + 1e-14:
            break
        level += (total - 1.0) * total / squares
    weights = np.empty(n)
    for i in range(n):
        weights[i] = 1.0 / (values[i] - least + level)
    return weights


@kernel
def leaders(scores: Floats, tolerance: float) -> Floats:
    """Equal weights on the entries within `tolerance` of the highest."""
    least = largest(scores) - tolerance
    weights = np.empty(len(scores))
    for i in range(len(scores)):
        weights[i] = scores[i] >= least
    normalise(weights)
    return weights


@kernel
def softmax(scores: Floats) -> Floats:
    """The portfolio proportional to `exp(scores)`."""
    top, n = largest(scores), len(scores)
    weights, exponents = np.empty(n), np.empty(n, np.int64)
    # exp(x) = 2^k exp(r), written out because numba's own exp takes one number at a time.
    for i in range(n):
        x = max(scores[i] - top, _LEAST_EXPONENT)
        k = np.floor(x / _LN_2 + 0.5)
        r, series = x - k * _LN_2, 0.0
        for term in range(14):
            series = series * r + _SERIES[term]
        weights[i] = 0.0 if x <= _LEAST_EXPONENT else series
        exponents[i] = (np.int64(k) + 1023) << 52
    powers_of_two = exponents.view(np.float64)
    for i in range(n):
        weights[i] *= powers_of_two[i]
    normalise(weights)
    return weights
