"""Quadratic programs over portfolios with caps and group limits, by a primal active-set method."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Codes, Floats, Ints
from portfolio.jit import allocating, inner, kernel
from portfolio.solvers import cholesky
from portfolio.solvers.vectors import dot

_SLOPE_NOISE, _ROUNDING = 1e-15, 1e-11
# Steep enough that a projection along it solves the linear program.
_STEEP = 100.0


class Polytope(NamedTuple):
    """Portfolios x with `low <= x <= high` and then `low <= members @ x <= high`.

    `low` and `high` have an entry for each asset, followed by one for each group.
    """

    members: Floats
    low: Floats
    high: Floats


@kernel
def minimise(
    limits: Polytope, side: Codes, matrix: Floats, point: Floats, slope: Floats
) -> tuple[bool, Floats]:
    """Move the feasible `point` by the d that minimises `slope . d + d' matrix d / 2`.

    An empty `matrix` is the identity. `side` marks the limits held as equalities, -1 for low and
    1 for high, and carries over to the next problem. Overwrites `slope`. Returns whether it
    ended at the optimum, and the groups' multipliers.
    """
    n, groups = len(point), len(limits.members)
    multipliers, step = np.zeros(groups), np.zeros(n)
    for _ in range(50 * (n + groups) + 100):
        level, noise = _face_step(limits, side, matrix, slope, step, multipliers)
        length, blocked, toward = 1.0, -1, 0
        for k in range(n + groups):
            rate = step[k] if k < n else dot(limits.members[k - n], step)
            if side[k] == 0 and abs(rate) > noise:
                value = point[k] if k < n else dot(limits.members[k - n], point)
                room = ((limits.high[k] if rate > 0 else limits.low[k]) - value) / rate
                if room < length:
                    length, blocked, toward = max(room, 0.0), k, 1 if rate > 0 else -1
        for i in range(n):
            point[i] = min(max(point[i] + length * step[i], 0.0), limits.high[i])
            slope[i] += length * (dot(matrix[i], step) if len(matrix) else step[i])
        if blocked >= 0:
            side[blocked] = toward
            if blocked < n:
                point[blocked] = limits.high[blocked] if toward > 0 else 0.0
            continue
        released = _worst_limit(limits, side, slope, level, multipliers)
        if released < 0:
            return True, multipliers
        side[released] = 0
    return False, multipliers


@kernel
def _face_step(
    limits: Polytope, side: Codes, matrix: Floats, slope: Floats, step: Floats, multipliers: Floats
) -> tuple[float, float]:
    """Fill in the best `step` that keeps the equalities. Returns the budget's multiplier, and
    the size below which a change is only rounding error."""
    n, groups = len(slope), len(multipliers)
    free, size = np.empty(n, np.int64), 0
    for i in range(n):
        step[i] = 0.0
        if side[i] == 0:
            free[size] = i
            size += 1
    factor, scratch = np.empty((size if len(matrix) else 0, size)), np.empty(n)
    for k in range(len(factor)):
        for j in range(k + 1):
            scratch[j] = matrix[free[k], free[j]]
        cholesky.append(factor, k, scratch)

    # In coordinates where the matrix is the identity, remove from the slope its part along
    # each equality in turn. `mixing` records those as sums of the original equalities.
    offset = slope[free[0]]
    rows, mixing = np.zeros((groups + 2, size)), np.zeros((groups + 2, groups + 1))
    for g in range(groups + 2):
        if 0 < g <= groups and side[n + g - 1] == 0:
            continue
        for k in range(size):
            is_slope = g > groups
            entry = 1.0 if g == 0 or is_slope else limits.members[g - 1, free[k]]
            rows[g, k] = offset - slope[free[k]] if is_slope else entry
        cholesky.solve_lower(factor, len(factor), rows[g])
        if g <= groups:
            mixing[g, g] = 1.0
        for earlier in range(2 * g):  # Twice over, which keeps them orthogonal to rounding.
            e = earlier % g
            length = dot(rows[e], rows[e])
            if length > 0.0:
                share = dot(rows[e], rows[g]) / length
                for k in range(size):
                    rows[g, k] -= share * rows[e, k]
                for k in range(groups + 1):
                    mixing[g, k] -= share * mixing[e, k]
    cholesky.solve_upper(factor, len(factor), rows[-1])
    equalities, largest = 1, 0.0
    for g in range(groups):
        multipliers[g] = -mixing[-1, g + 1]
        equalities += side[n + g] != 0
    for k in range(size if size > equalities else 0):
        step[free[k]] = rows[-1, k]
        largest = max(largest, abs(rows[-1, k]))
    return -mixing[-1, 0] - offset, 1e-10 * largest + 1e-16


@inner
def _worst_limit(
    limits: Polytope, side: Codes, slope: Floats, level: float, multipliers: Floats
) -> int:
    """The equality whose release helps most, or -1 if none does."""
    n = len(slope)
    worst, gain = -1, 0.0
    for i in range(n):
        gain = max(gain, _SLOPE_NOISE * abs(slope[i]))
    for k in range(len(side)):
        if k < n:
            pull = slope[k] + level
            for g in range(len(multipliers)):
                pull += multipliers[g] * limits.members[g, k]
        else:
            pull = -multipliers[k - n]
        if side[k] * pull > gain and limits.low[k] < limits.high[k]:
            worst, gain = k, side[k] * pull
    return worst


@kernel
def restricted(whole: Polytope, columns: Ints) -> tuple[Polytope, Floats, float]:
    """The limits on some of the assets; their portfolio nearest to equal weights; and `room`.

    A minimum that they cannot meet is lowered to what they can. If they can hold only `room` in
    all, which is under 1, every limit is divided by it.
    """
    n, groups = len(columns), len(whole.members)
    limits, point, room = _among(whole, columns, 0), np.full(n, 1.0 / n), 1.0
    if contains(limits, point):
        return limits, point, room

    # One more asset stands for money that waits, and starts with it all.
    wider, filled, slope = _among(whole, columns, 1), np.zeros(n + 1), np.empty(n + 1)
    filled[n] = 1.0
    for g in range(groups):
        wider.low[n + 1 + g] = 0.0
    side, identity = sides_at(wider, filled), np.empty((0, 0))
    for g in range(groups):
        if limits.low[n + g] > 0.0:
            for i in range(n + 1):
                slope[i] = -_STEEP * wider.members[g, i]
            minimise(wider, side, identity, filled, slope)
            most = dot(wider.members[g], filled)
            if most < limits.low[n + g] - _ROUNDING:
                limits.low[n + g] = most
            wider.low[n + 1 + g] = limits.low[n + g]
    for i in range(n + 1):
        slope[i] = _STEEP * (i == n)
    minimise(wider, side, identity, filled, slope)

    invested = filled[:n].sum()
    room = 1.0 if invested > 1.0 - _ROUNDING else invested if invested > _ROUNDING else 0.0
    for k in range(n + groups):
        limits.low[k] = limits.low[k] / room if room else 0.0
        limits.high[k] = limits.high[k] / room if room else 1.0
    for i in range(n if room else 0):
        point[i] = filled[i] / invested
        slope[i] = point[i] - 1.0 / n
    if room:
        minimise(limits, sides_at(limits, point), identity, point, slope[:n])
    return limits, point, room


@allocating
def _among(whole: Polytope, columns: Ints, extra: int) -> Polytope:
    """The limits on these assets, and on `extra` more that have none."""
    groups, count = whole.members.shape
    n = len(columns) + extra
    members, low, high = np.zeros((groups, n)), np.zeros(n + groups), np.ones(n + groups)
    for i in range(len(columns)):
        high[i] = whole.high[columns[i]]
    for g in range(groups):
        low[n + g], high[n + g] = whole.low[count + g], whole.high[count + g]
        for i in range(len(columns)):
            members[g, i] = whole.members[g, columns[i]]
    return Polytope(members, low, high)


@kernel
def sides_at(limits: Polytope, point: Floats) -> Codes:
    """The `side` that `minimise` can start from: the assets at a bound, but for one if all are."""
    side, free, heaviest = np.zeros(len(limits.low), np.int8), 0, 0
    for i in range(len(point)):
        side[i] = -1 if point[i] <= 0.0 else 1 if point[i] >= limits.high[i] else 0
        free += side[i] == 0
        heaviest = i if point[i] > point[heaviest] else heaviest
    if not free:
        side[heaviest] = 0
    return side


@kernel
def contains(limits: Polytope, weights: Floats) -> bool:
    n = len(weights)
    for k in range(len(limits.low)):
        value = weights[k] if k < n else dot(limits.members[k - n], weights)
        if not limits.low[k] - 1e-12 <= value <= limits.high[k] + 1e-12:
            return False
    return True
