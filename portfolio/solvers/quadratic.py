"""Quadratic programs over the simplex, by a warm-started active-set method.

`free[:size]` lists the variables that may be positive, and `factor` is the Cholesky factor of
their block of `matrix`. Both carry over from one problem to the next, so a problem that differs
little from the last costs O(n^2). `scratch` is two rows of working space.
"""

from typing import Any

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.jit import allocating, in_place, inner, kernel
from portfolio.solvers import cholesky
from portfolio.solvers.newcomers import NEWCOMER
from portfolio.solvers.simplex import project
from portfolio.solvers.vectors import add_scaled, growths, normalise

_SLOPE_NOISE, _NEGLIGIBLE = 1e-15, 1e-13


@inner
def release(
    matrix: Floats, factor: Floats, free: Ints, size: int, variable: int, scratch: Floats
) -> None:
    """Make `variable` the free one after the first `size`."""
    free[size] = variable
    for k in range(size + 1):
        scratch[k] = matrix[variable, free[k]]
    cholesky.append(factor, size, scratch)


@in_place
def minimise(
    matrix: Floats,
    factor: Floats,
    free: Ints,
    size: int,
    point: Floats,
    slope: Floats,
    scratch: Floats,
) -> int:
    """Move `point` by the step d that minimises `slope . d + d' matrix d / 2` on the simplex.

    Overwrites `slope`, and returns the new number of free variables.
    """
    n = len(point)
    step, ones = scratch[0], scratch[1]
    entered = -1
    for _ in range(20 * n + 100):
        # The Newton step among the free variables that keeps their sum.
        offset = slope[free[0]]
        for k in range(size):
            step[k] = offset - slope[free[k]]
            ones[k] = 1.0
        cholesky.solve_lower(factor, size, step)
        cholesky.solve_lower(factor, size, ones)
        overlap, weight = 0.0, 0.0
        for k in range(size):
            overlap += ones[k] * step[k]
            weight += ones[k] * ones[k]
        for k in range(size):
            step[k] -= overlap / weight * ones[k]
        cholesky.solve_upper(factor, size, step)

        # Follow it until a variable reaches zero.
        length, blocked = 1.0, -1
        for k in range(size):
            if point[free[k]] + length * step[k] < 0.0 and step[k] < 0.0:
                length, blocked = -point[free[k]] / step[k], k
        for k in range(size):
            point[free[k]] += length * step[k]
        if blocked < 0 and size == n:
            break
        for k in range(size):
            add_scaled(slope, length * step[k], matrix[free[k]])

        if blocked >= 0:
            leaving = free[blocked]
            point[leaving] = 0.0
            cholesky.remove(factor, size, blocked, step)
            size -= 1
            for k in range(blocked, size):
                free[k] = free[k + 1]
            if leaving == entered and length == 0.0:
                break  # Its gain was only rounding error.
            continue

        # This face is solved. Release the variable whose slope lies furthest below the free ones'.
        lowest = np.inf
        for k in range(size):
            lowest = slope[free[k]] if slope[free[k]] < lowest else lowest
        lowest -= _SLOPE_NOISE * abs(lowest)
        entered = -1
        for i in range(n):
            if slope[i] < lowest:
                lowest, entered = slope[i], i
        if entered < 0:
            break
        release(matrix, factor, free, size, entered, step)
        size += 1
    normalise(point)
    return size


@in_place
def factorise(matrix: Floats, factor: Floats, free: Ints, point: Floats, scratch: Floats) -> int:
    """Make the positive entries of `point` the free variables, and return how many they are."""
    size: Any = np.int64(0)  # A literal 0 would compile the solver a second time, for that value.
    for i in range(len(point)):
        if point[i] > 0.0:
            release(matrix, factor, free, size, i, scratch[0])
            size += 1
    return size  # type: ignore[no-any-return]


@kernel
def refactorise(
    matrix: Floats, factor: Floats, free: Ints, size: int, point: Floats, origins: Ints
) -> tuple[Floats, Ints, int]:
    """The factor and free variables of the last universe, brought to `matrix` and `point`."""
    n, places = len(point), np.full(len(free), NEWCOMER)
    scratch, is_free = np.empty(max(n, len(free))), np.zeros(n, np.bool_)
    for i in range(n):
        if origins[i] != NEWCOMER:
            places[origins[i]] = i
    for k in range(size - 1, -1, -1):
        if places[free[k]] == NEWCOMER:
            cholesky.remove(factor, size, k, scratch)
            size -= 1
            for later in range(k, size):
                free[later] = free[later + 1]
        else:
            free[k] = places[free[k]]
            is_free[free[k]] = True
    if n > len(free):
        larger, longer = np.empty((n, n)), np.empty(n, np.int64)
        for k in range(size):
            longer[k] = free[k]
            for j in range(k, size):
                larger[k, j] = factor[k, j]
        factor, free = larger, longer
    for i in range(n):
        if point[i] > 0.0 and not is_free[i]:
            release(matrix, factor, free, size, i, scratch)
            size += 1
    return factor, free, size


@allocating
def descend(matrix: Floats, point: Floats, slope: Floats) -> None:
    """`minimise`, for a matrix that has no factor yet."""
    n = len(point)
    factor, free, scratch = np.empty((n, n)), np.empty(n, np.int64), np.empty((2, n))
    size = factorise(matrix, factor, free, point, scratch)
    minimise(matrix, factor, free, size, point, slope, scratch)


@kernel
def projected_gradient(
    matrix: Floats, scale: float, curvature: float, point: Floats, slope: Floats
) -> Floats:
    """The point that `minimise` would reach, by projected gradient steps of length `1 / scale`.

    Along the simplex, the matrix's eigenvalues must lie between `scale` and `scale + curvature`.
    Then each step shrinks the error by `curvature / scale`, however many weights reach zero.
    """
    n = len(point)
    reached, move, target = point, np.empty(n), np.empty(n)
    for i in range(n):
        target[i] = point[i] - slope[i] / scale
    for _ in range(100):
        before, reached, change = reached, project(target), 0.0
        for i in range(n):
            change += (reached[i] - before[i]) ** 2
        if not change * (curvature / scale) ** 2 > _NEGLIGIBLE**2:
            break
        for i in range(n):
            move[i] = reached[i] - point[i]
        pull = growths(matrix, move)
        for i in range(n):
            target[i] = reached[i] - (slope[i] + pull[i]) / scale
    return reached


@kernel
def gradient_step(matrix: Floats, scale: float, point: Floats, slope: Floats) -> None:
    """One step of `projected_gradient`, in place, so that many weights can reach zero at once."""
    move = np.empty(len(point))
    for i in range(len(point)):
        move[i] = point[i] - slope[i] / scale
    reached = project(move)
    for i in range(len(point)):
        move[i], point[i] = reached[i] - point[i], reached[i]
    add_scaled(slope, 1.0, growths(matrix, move))


@in_place
def scatter(vector: Floats) -> float:
    """What `vector vector'` adds to a matrix's trace along the simplex."""
    mean, total = 0.0, 0.0
    for i in range(len(vector)):
        mean += vector[i] / len(vector)
    for i in range(len(vector)):
        total += (vector[i] - mean) ** 2
    return total


@in_place
def trace_along_simplex(matrix: Floats) -> float:
    n, trace, total = len(matrix), 0.0, 0.0
    for i in range(n):
        trace += matrix[i, i]
        for j in range(n):
            total += matrix[i, j]
    return trace - total / n


@in_place
def add_to_matrix(matrix: Floats, vector: Floats) -> None:
    """`matrix += vector vector'`."""
    for i in range(len(vector)):
        for j in range(len(vector)):
            matrix[i, j] += vector[i] * vector[j]


@in_place
def add_outer(
    matrix: Floats, factor: Floats, free: Ints, size: int, vector: Floats, scratch: Floats
) -> None:
    """`add_to_matrix`, keeping the factor in step."""
    add_to_matrix(matrix, vector)
    among_free = scratch[0]
    for k in range(size):
        among_free[k] = vector[free[k]]
    cholesky.add_outer(factor, 0, size, among_free)


@kernel
def slope_at(matrix: Floats, point: Floats, linear: Floats) -> Floats:
    """The gradient of `x' matrix x / 2 - linear . x` at `point`."""
    slope = np.empty(len(point))
    for i in range(len(point)):
        slope[i] = -linear[i]
    for i in range(len(point)):
        if point[i] > 0.0:
            add_scaled(slope, point[i], matrix[i])
    return slope
