"""Vector arithmetic as plain loops, which on short vectors compile and run faster than BLAS."""

import numpy as np

from portfolio.arrays import Floats
from portfolio.jit import in_place, inner, kernel


@inner
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@in_place
def gross_of(weights: Floats) -> float:
    total = 0.0
    for i in range(len(weights)):
        total += abs(weights[i])
    return total


@inner
def total_of(values: Floats) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total


@inner
def copy_into(target: np.ndarray, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@in_place
def add_scaled(target: Floats, factor: float, source: Floats) -> None:
    """`target += factor * source`, in place."""
    for i in range(len(target)):
        target[i] += factor * source[i]


@inner
def normalise(weights: Floats) -> None:
    """Zero the negative entries and scale the rest to sum to 1, in place."""
    total = 0.0
    for i in range(len(weights)):
        total += weights[i] if weights[i] > 0.0 else 0.0
    for i in range(len(weights)):
        weights[i] = (weights[i] if weights[i] > 0.0 else 0.0) / total


@inner
def largest(values: Floats) -> float:
    """In four lanes, since the compiler will not regroup comparisons that may meet NaN."""
    n, a, b, c, d = len(values), -np.inf, -np.inf, -np.inf, -np.inf
    for k in range(n // 4):
        a, b = _larger(a, values[4 * k]), _larger(b, values[4 * k + 1])
        c, d = _larger(c, values[4 * k + 2]), _larger(d, values[4 * k + 3])
    for i in range(n - n % 4, n):
        a = _larger(a, values[i])
    return _larger(_larger(a, b), _larger(c, d))


@inner
def _larger(top: float, value: float) -> float:
    return value if value > top else top


@kernel
def growths(portfolios: Floats, ratios: Floats) -> Floats:
    """`portfolios @ ratios`."""
    growth = np.empty(len(portfolios))
    for k in range(len(portfolios)):
        total = 0.0
        for i in range(len(ratios)):
            total += portfolios[k, i] * ratios[i]
        growth[k] = total
    return growth


@kernel
def blend(shares: Floats, rows: Floats) -> Floats:
    """`shares @ rows`."""
    total = np.zeros(rows.shape[1])
    for k in range(len(rows)):
        share = shares[k]
        for i in range(len(total)):
            total[i] += share * rows[k, i]
    return total


@kernel
def drifted(weights: Floats, ratios: Floats) -> Floats:
    """`weights * ratios`, scaled to sum to 1."""
    moved = np.empty(len(weights))
    for i in range(len(weights)):
        moved[i] = weights[i] * ratios[i]
    normalise(moved)
    return moved


@in_place
def set_row(rows: Floats, row: int, values: Floats) -> None:
    """`rows[row] = values`, which numba is slow both to compile and to run."""
    for i in range(len(values)):
        rows[row, i] = values[i]


@kernel
def log_loss_gradient(weights: Floats, ratios: Floats) -> Floats:
    """The gradient of `-log(weights . ratios)`."""
    scale = -1.0 / dot(weights, ratios)
    gradient = np.empty(len(ratios))
    for i in range(len(ratios)):
        gradient[i] = scale * ratios[i]
    return gradient
