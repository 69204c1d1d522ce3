"""Portfolios from a covariance matrix: mean-variance with costs, and equal risk contributions.

Variances may lie thirty orders apart, so every step and every tolerance is in each asset's own
scale, and the slopes that end a search are computed afresh, never updated.
"""

import math
from typing import Any

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.jit import allocating, inner, kernel
from portfolio.solvers import cholesky, conjugate, wide_cholesky
from portfolio.solvers.quadratic import slope_at
from portfolio.solvers.vectors import dot, growths, largest, normalise, set_row

_NOISE, _NEARLY_BEST, _AS_CALM = 1e-14, 0.55, 4.0
# A step from a wildly riskier point leaves rounding that the next ones take out.
_REFINEMENTS = 4
# Newton's method squares the error, so a relative step of this size leaves 1e-10.
_LAST_STEP = 1e-5


@kernel
def mean_variance(matrix: Floats, reward: Floats, rates: Floats, start: Floats) -> Floats:
    """The portfolio x that minimises `x' matrix x / 2 - reward . x + rates . |x - start|`.

    It is `start` itself if no move pays. This is an active-set method, in which a weight rests at
    zero or where it started. `free[:size]` may move, each on one side of its start, and the first
    of them, which is among the calmest, takes up what the others leave.
    """
    n, point = len(start), start.copy()
    free, factor, step = np.empty(n, np.int64), np.empty((n, n)), np.empty(n)
    sides = np.zeros(n)  # 1 for a free weight that is bought, -1 for one that is sold.
    entering = np.empty(n + 1, np.int64)
    size: Any = np.int64(0)
    factored: Any = np.int64(0)
    for i in range(n):
        if point[i] > 0.0 and rates[i] == 0.0:
            k = size  # The lightest go last, where they are cheap to remove.
            while k and point[free[k - 1]] < point[i]:
                free[k], k = free[k - 1], k - 1
            free[k], sides[i], size = i, 1.0, size + 1
    _choose_first(matrix, point, free[:size])
    steps, has_moved = 0, False
    for _ in range(100 * n + 100):
        if size == 1:
            sides[free[0]], size = 0.0, 0
        slope, noise = slope_at(matrix, point, reward), _noise(matrix, point, reward, rates)
        is_level = True
        for k in range(size):
            i = free[k]
            slope[i] += sides[i] * rates[i]
            is_level &= abs(slope[i] - slope[free[0]]) <= noise[i] + noise[free[0]]
        if is_level or steps == _REFINEMENTS:
            count = _entering(slope, noise, rates, point, start, sides, free[:size], entering)
            if not count:
                break
            for k in range(count):
                i, is_bought = entering[k] // 2, entering[k] % 2
                free[size] = i
                if matrix[free[0], free[0]] > _AS_CALM**2 * matrix[i, i]:
                    factored = 0
                is_above = point[i] >= start[i] if is_bought else point[i] > start[i]
                sides[i], size = 1.0 if is_above else -1.0, size + 1
                slope[i] += sides[i] * rates[i]
            steps = 0
        steps, has_moved = steps + 1, True
        if not factored:
            _choose_first(matrix, point, free[:size])
        if size > 1:
            _factorise(matrix, factor, free, size, factored, slope, step)
        left = 1.0  # The part of the differences between their slopes that is still there.
        while size > 1:
            _newton_step(factor, size, left, step)
            blocked, length = _follow(step, free[:size], sides, rates, start, point)
            factored, left = size - 1, left * (1.0 - length)
            if blocked < 0:
                break
            if blocked:
                cholesky.remove(factor, size, blocked - 1, step)
            leaving, size, steps = free[blocked], size - 1, 0
            sides[leaving], factored = 0.0, size - 1 if blocked else 0
            for k in range(blocked, size):
                free[k] = free[k + 1]
            if not blocked:
                _choose_first(matrix, point, free[:size])
                break
    if not has_moved:
        return start
    normalise(point)
    return point


@inner
def _choose_first(matrix: Floats, point: Floats, free: Ints) -> None:
    """The factor lasts while the first stays free, so it is the heaviest of the calmest."""
    calmest, best, most = np.inf, 0, -1.0
    for i in free:
        calmest = min(calmest, matrix[i, i])
    for k in range(len(free)):
        if matrix[free[k], free[k]] <= _AS_CALM * calmest and point[free[k]] > most:
            best, most = k, point[free[k]]
    if best:
        free[0], free[best] = free[best], free[0]


@allocating
def _noise(matrix: Floats, point: Floats, reward: Floats, rates: Floats) -> Floats:
    """How far rounding may have moved each slope."""
    noise = np.empty(len(point))
    for i in range(len(point)):
        noise[i] = math.sqrt(matrix[i, i])
    risk = dot(noise, point)
    for i in range(len(point)):
        noise[i] = _NOISE * (noise[i] * risk + abs(reward[i]) + rates[i])
    return noise


@allocating
def _entering(
    slope: Floats,
    noise: Floats,
    rates: Floats,
    point: Floats,
    start: Floats,
    sides: Floats,
    free: Ints,
    entering: Ints,
) -> int:
    """List the resting assets that it pays most to move, as 2 i to sell and 2 i + 1 to buy.

    Returns how many. Where many are free, a few enter at once, which spares computing slopes.
    """
    n, buy, sell = len(point), 0, 0
    ups, downs = np.full(n, np.inf), np.full(n, -np.inf)
    for i in range(n):
        if sides[i] == 0.0:
            ups[i] = slope[i] + (rates[i] if point[i] >= start[i] else -rates[i]) + noise[i]
            if point[i] > 0.0:
                downs[i] = slope[i] + (rates[i] if point[i] > start[i] else -rates[i]) - noise[i]
            buy, sell = i if ups[i] < ups[buy] else buy, i if downs[i] > downs[sell] else sell
    entering[0], entering[1] = 2 * buy + 1, 2 * sell
    if not len(free):
        return 2 if downs[sell] > ups[buy] else 0
    level, doubt, count = slope[free[0]], noise[free[0]], 1
    best = max(level - ups[buy], downs[sell] - level) - doubt
    entering[0] = entering[0] if level - ups[buy] > downs[sell] - level else entering[1]
    for i in range(n):
        gain = max(level - ups[i], downs[i] - level) - doubt
        if gain > _NEARLY_BEST * best and i != entering[0] // 2 and count < min(len(free) // 4, 8):
            entering[count] = 2 * i + (ups[i] < level)
            count += 1
    return count if best > 0.0 else 0


@inner
def _factorise(
    matrix: Floats,
    factor: Floats,
    free: Ints,
    size: int,
    factored: int,
    slope: Floats,
    step: Floats,
) -> None:
    """Bring `factor` to that of the free assets' returns less the first's.

    One more column holds their slopes after `solve_lower`, and stays so when an asset is removed.
    """
    first = free[0]
    if not factored:
        for k in range(size - 1):
            i = free[k + 1]
            shared = matrix[first, first] - matrix[first, i]
            for j in range(np.uint64(k + 1), np.uint64(size)):
                other = np.uint64(free[j])
                factor[k, j - np.uint64(1)] = matrix[i, other] - matrix[first, other] + shared
        wide_cholesky.factorise(factor, size - 1)
    for k in range(factored or size, size - 1):
        i = free[k + 1]
        shared = matrix[first, first] - matrix[first, i]
        for j in range(k + 1):
            step[j] = matrix[i, free[j + 1]] - matrix[first, free[j + 1]] + shared
        wide_cholesky.solve_lower(factor, k, step)
        cholesky.extend(factor, k, step)
    for k in range(1, size):
        step[k - 1] = slope[first] - slope[free[k]]
    wide_cholesky.solve_lower(factor, size - 1, step)
    for k in range(size):
        factor[k, size - 1] = step[k] if k < size - 1 else 1.0


@inner
def _newton_step(factor: Floats, size: int, left: float, step: Floats) -> None:
    """The best move of the free weights."""
    for k in range(1, size):
        step[k] = left * factor[k - 1, size - 1]
    wide_cholesky.solve_upper(factor, size - 1, step[1:])
    step[0] = 0.0
    for k in range(1, size):
        step[0] -= step[k]


@inner
def _follow(
    step: Floats, free: Ints, sides: Floats, rates: Floats, start: Floats, point: Floats
) -> tuple[int, float]:
    """Move until a weight comes to rest. Returns its place in `free`, or -1; and the length."""
    length, blocked, rest = 1.0, -1, 0.0
    for k in range(len(free)):
        i = free[k]
        returns = rates[i] > 0.0 and sides[i] * step[k] < 0.0
        if returns or step[k] < 0.0:
            stop = start[i] if returns else 0.0
            room = max((stop - point[i]) / step[k], 0.0)
            if room < length:
                length, blocked, rest = room, k, stop
    for k in range(len(free)):
        point[free[k]] = rest if k == blocked else max(point[free[k]] + length * step[k], 0.0)
    return blocked, length


@kernel
def equal_risk(matrix: Floats, start: Floats) -> Floats:
    """The y > 0 with every `y_i (matrix y)_i = 1`, for a matrix of correlations.

    It minimises `y' matrix y / 2 - sum(log y)`, by Newton steps damped to keep y positive.
    """
    n, least = len(start), 1e-3 * largest(start)
    point, factor, step = np.empty(n), np.empty((n, n)), np.empty(n)
    for i in range(n):
        point[i] = max(start[i], least)
    scale = math.sqrt(n / dot(point, growths(matrix, point)))
    for i in range(n):
        point[i] *= scale
    may_iterate = n >= conjugate.WIDE
    for _ in range(200):
        for i in range(n):
            step[i] = 1.0 / point[i] - dot(matrix[i], point)
        if may_iterate:
            squares, squared = np.empty(n), 0.0
            for i in range(n):
                squares[i] = point[i] ** 2
            for i in range(n):
                squared += squares[i] * step[i] ** 2
            # The nearer the solution, the more exact the step, so that errors still square.
            error = min(max(math.sqrt(squared / n), 1e-6), 1e-2)
            may_iterate = conjugate.solve(matrix, squares, step, error, False)
        if not may_iterate:
            for i in range(n):
                set_row(factor, i, matrix[i])
                factor[i, i] += 1.0 / point[i] ** 2
            wide_cholesky.factorise(factor, n)
            wide_cholesky.solve_lower(factor, n, step)
            wide_cholesky.solve_upper(factor, n, step)
        change = 0.0
        for i in range(n):
            change = max(change, abs(step[i]) / point[i])
        for i in range(n):
            point[i] += step[i] / (1.0 + change if change > 0.25 else 1.0)
        if change < _LAST_STEP:
            break
    return point
