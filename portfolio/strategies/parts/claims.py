"""Anticor's step: each asset hands on its weight, in proportion to the claims on it."""

import math
from typing import Any

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.jit import allocating, kernel
from portfolio.solvers.newcomers import carried, carried_rows
from portfolio.solvers.products import add_blend
from portfolio.solvers.vectors import largest, set_row, total_of
from portfolio.strategies.parts.lagged import deviations, fill_means

_AT_ONCE = 56


@kernel
def transfer(weights: Floats, products: Floats, squares: Floats, means: Floats) -> Floats:
    """The step, from the sums that `Lagged` keeps and the later window's `means`."""
    own, moved = np.empty(len(weights)), np.zeros(len(weights))
    for i in range(len(weights)):
        own[i] = products[i, i]
    first: Any = np.int64(0)  # Literals would compile the callee again, for their values.
    _hand_on(moved, weights, first, products, _scales(squares, own), means, first != 0)
    return moved


@kernel
def transfer_afresh(weights: Floats, logs: Floats, window: int) -> Floats:
    """The step, from the log relatives. For many windows that is quicker than a matrix for each.

    Weight only moves to a lower mean. So once many assets are in order of their means, only a
    triangle of their correlations is needed.
    """
    n, rows = len(weights), logs[max(len(logs) - 2 * window, 0) :]
    if len(rows) < 2 * window:
        return weights
    if n <= 2 * _AT_ONCE:
        return _handed_on(weights, rows, np.full(n, n))
    means, placed = np.empty(n), np.empty(n)
    fill_means(rows[window:], means)
    order, reach = _ranked(means)
    moved = _handed_on(carried(weights, order, 0.0), carried_rows(rows, order, 0.0), reach)
    for k in range(n):
        placed[order[k]] = moved[k]
    return placed


@allocating
def _handed_on(weights: Floats, rows: Floats, reach: Ints) -> Floats:
    """Asset i, and each before it, can give only to the first `reach[i]`."""
    n, window = len(weights), len(rows) // 2
    means, squares, own, moved = np.empty(n), np.empty((2, n)), np.zeros(n), np.zeros(n)
    earlier = deviations(rows[:window], means, squares[0])
    later = deviations(rows[window:], means, squares[1])
    for t in range(window):
        for i in range(n):
            own[i] += earlier[t, i] * later[t, i]
    scaling, size = _scales(squares, own), n if reach[0] == n else _AT_ONCE
    for first in range(0, n, size):
        stop = min(first + size, n)
        products = _columns(earlier, first, stop).T @ _columns(later, 0, reach[stop - 1])
        _hand_on(moved, weights, first, products, scaling, means, size == n)
    return moved


@allocating
def _scales(squares: Floats, own: Floats) -> tuple[Floats, Floats]:
    """1 / each asset's length in each window, or 0 if it is constant; and its max(0, -C_ii)."""
    scales, reversals = np.empty(squares.shape), np.empty(len(own))
    for side in range(2):
        for i in range(len(own)):
            scales[side, i] = 1.0 / math.sqrt(squares[side, i]) if squares[side, i] > 0.0 else 0.0
    for i in range(len(own)):
        reversals[i] = max(-own[i] * scales[0, i] * scales[1, i], 0.0)
    return scales, reversals


@kernel
def _hand_on(
    moved: Floats,
    weights: Floats,
    first: int,
    products: Floats,
    scaling: tuple[Floats, Floats],
    means: Floats,
    one_by_one: bool,
) -> None:
    """Add to `moved` what the assets from `first` on hand on. `products` has a row for each.

    `one_by_one` is slower, but anticor2's ties on the classic data turn on its rounding.
    """
    (count, reach), (scales, reversals) = products.shape, scaling
    claims, shares = np.empty((4, reach)), np.empty(4)
    for done in range(0, count, 4):
        size = min(4, count - done)
        for k in range(size):
            i, row = first + done + k, products[done + k]
            mean, scale, reversal = means[i], scales[0, i], reversals[i]
            for j in range(reach):
                correlation = row[j] * scale * scales[1, j]
                claim = correlation + reversal + reversals[j]
                # Two choices, where `and` would branch, let the loop vectorise.
                claim = claim if correlation > 0.0 else 0.0
                claims[k, j] = claim if mean >= means[j] else 0.0
        for k in range(size):
            i, claimed, shares[k] = first + done + k, total_of(claims[k]), 0.0
            if claimed == 0.0:
                moved[i] += weights[i]
            elif one_by_one:
                for j in range(reach):
                    moved[j] += weights[i] / claimed * claims[k, j]
            else:
                shares[k] = weights[i] / claimed
        add_blend(moved[:reach], shares, claims[:size])


@allocating
def _ranked(means: Floats) -> tuple[Ints, Ints]:
    """A rough order, by counting into bins; and for each place in it, where its bin ends."""
    n, low = len(means), np.inf
    for i in range(n):
        low = min(low, means[i])
    bins, ends = np.empty(n, np.int64), np.zeros(n + 1, np.int64)
    scale = n / (largest(means) - low)
    for i in range(n):
        place = (means[i] - low) * scale
        bins[i] = int(min(place, n)) if place > 0.0 else 0
        ends[bins[i]] += 1
    for k in range(n):
        ends[k + 1] += ends[k]
    order, reach, free = np.empty(n, np.int64), np.empty(n, np.int64), ends.copy()
    for i in range(n):
        free[bins[i]] -= 1
        order[free[bins[i]]], reach[free[bins[i]]] = i, ends[bins[i]]
    return order, reach


@allocating
def _columns(rows: Floats, first: int, stop: int) -> Floats:
    """Side by side in memory, as BLAS needs them."""
    if stop - first == rows.shape[1]:
        return rows
    columns = np.empty((len(rows), stop - first))
    for t in range(len(rows)):
        set_row(columns, t, rows[t][first:stop])
    return columns
