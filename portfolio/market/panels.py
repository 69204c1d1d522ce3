"""Tables of closes by securities. Each knows how its rows merge when closes are dropped."""

from typing import Literal, NamedTuple

import numpy as np

from portfolio.arrays import Flags, Floats, Ints

MOVES, STATES, MEMBERS = "moves", "states", "members"
OPEN_PRICES, HIGH_PRICES, LOW_PRICES = "open", "high", "low"
"""Like the moves, these prices are kept over the security's previous close."""
VOLUME, VALUE_TRADED = "volume", "value_traded"
BARS = OPEN_PRICES, HIGH_PRICES, LOW_PRICES, VOLUME
FEATURE = "feature:"
"""Begins the name of each panel of a user's own."""
ILLIQUIDITY = "illiquidity"
"""Derived from the others. It is a panel only in a market that was cut from a longer one."""
_CELLS_PER_CALL = 200

# glibc hands freed memory back once it exceeds twice the largest block freed so far, up to 32 MB
# (see mallopt). Each run would then fault its tables in afresh, which takes a quarter of its time.
np.empty(30 * 2**20, np.uint8)


class Panel(NamedTuple):
    values: np.ndarray
    """A row a close and a column a security. Among floats, NaN is no value."""
    merge: Literal["product", "first", "max", "min", "sum", "last"]
    """Moves multiply, an open is the first, volume sums, and a state takes its last value."""

    @property
    def is_move(self) -> bool:
        """Whether its values are prices over the previous close."""
        return self.merge not in ("sum", "last")

    @property
    def is_standing(self) -> bool:
        """Whether it says where each security stands at a close, and not what it did."""
        return self.values.dtype.kind != "f"

    def of_rows(self, rows: slice) -> "Panel":
        return self._replace(values=np.ascontiguousarray(self.values[rows]))

    def of_columns(self, columns: list[int]) -> "Panel":
        return self._replace(values=self.values.take(columns, axis=1))

    def unmoved(self, where: Flags) -> "Panel":
        """With any price in these cells equal to the previous close."""
        if not self.is_move:
            return self
        return self._replace(values=np.where(where & ~np.isnan(self.values), 1.0, self.values))

    def merged(self, kept: Ints, moves: Floats) -> "Panel":
        """Only these rows, each with the dropped ones before it merged in."""
        if self.is_standing:
            return self._replace(values=self.values[kept])
        values, starts = self.values[: kept[-1] + 1], np.r_[0, kept[:-1] + 1]
        missing, rows = np.isnan(values), np.arange(len(values))[:, None]
        if self.merge in ("first", "last"):
            pick, none = (np.minimum, kept[-1]) if self.merge == "first" else (np.maximum, 0)
            picked = reduce_spans(pick, np.where(missing, none, rows), starts)
            merged = np.take_along_axis(values, picked, 0)
        elif self.merge in ("max", "min"):
            extreme = np.fmax if self.merge == "max" else np.fmin
            merged = reduce_spans(
                extreme, values * _growth_since(starts, moves[: len(values)]), starts
            )
        else:
            combine = np.multiply if self.merge == "product" else np.add
            merged = reduce_spans(combine, np.where(missing, combine.identity, values), starts)
        merged[reduce_spans(np.logical_and, missing, starts)] = np.nan
        return self._replace(values=merged)

    def shocked(self, first: int, random: np.random.Generator) -> "Panel":
        """With another future: from row `first` on, in reverse order and, if amounts, rescaled."""
        values = self.values.copy()
        values[first:] = self.values[first:][::-1]
        if self.merge != "last":
            values[first:] *= random.lognormal(0, 0.5, values[first:].shape)
        return self._replace(values=values)

    def content(self) -> memoryview:
        """The bytes that a run can depend on. What led up to the first close is not among them."""
        values = self.values[1:] if self.is_move else self.values
        if values.dtype.kind == "f" and np.isnan(values.min()):
            values = np.where(np.isnan(values), np.nan, values)  # NaN has many bit patterns.
        return np.ascontiguousarray(values).data


def reduce_spans(combine: np.ufunc, values: np.ndarray, starts: Ints) -> np.ndarray:
    """`combine.reduceat`, which is slow for wide tables, as it goes down each column in turn."""
    ends = np.append(starts[1:], len(values))
    several = np.flatnonzero(ends - starts > 1)
    if len(several) * _CELLS_PER_CALL > len(starts) * values.shape[1]:
        return combine.reduceat(values, starts)
    reduced: np.ndarray = values[starts]
    for at in several.tolist():
        combine.reduce(values[starts[at] : ends[at]], out=reduced[at])
    return reduced


def _growth_since(starts: Ints, moves: Floats) -> Floats:
    """For each row, the product of the moves before it in its span."""
    logs = np.log(moves, out=np.zeros(moves.shape), where=moves > 0)
    before = logs.cumsum(axis=0) - logs
    at_start = np.repeat(before[starts], np.diff(starts, append=len(moves)), axis=0)
    return np.asarray(np.exp(before - at_start))
