"""Tables of closes by securities. Each knows how its rows merge when closes are dropped."""

from typing import Literal, NamedTuple

import numpy as np

from portfolio.arrays import Ints

MOVES, STATES, MEMBERS = "moves", "states", "members"


class Panel(NamedTuple):
    values: np.ndarray
    """A row a close and a column a security. Among floats, NaN is no value."""
    merge: Literal["product", "sum", "last"]
    """Moves multiply, volume sums, and a state or feature takes its last value."""

    def part(self, rows: slice = slice(None), columns: slice | list[int] = slice(None)) -> "Panel":
        return self._replace(values=np.ascontiguousarray(self.values[rows, columns]))

    def merged(self, kept: Ints) -> "Panel":
        """Only these rows, each with the dropped ones before it merged in."""
        if self.values.dtype.kind != "f":
            return self._replace(values=self.values[kept])
        values, starts = self.values[: kept[-1] + 1], np.r_[0, kept[:-1] + 1]
        missing = np.isnan(values)
        if self.merge == "last":
            rows = np.where(missing, 0, np.arange(len(values))[:, None])
            merged = np.take_along_axis(values, np.maximum.reduceat(rows, starts), 0)
        else:
            combine = np.multiply if self.merge == "product" else np.add
            merged = combine.reduceat(np.where(missing, combine.identity, values), starts)
        merged[np.logical_and.reduceat(missing, starts)] = np.nan
        return self._replace(values=merged)

    def shocked(self, first: int, random: np.random.Generator) -> "Panel":
        """With another future: from row `first` on, in reverse order and, if floats, rescaled."""
        values = self.values.copy()
        values[first:] = self.values[first:][::-1]
        if values.dtype.kind == "f":
            values[first:] *= random.lognormal(0, 0.5, values[first:].shape)
        return self._replace(values=values)

    def content(self) -> memoryview:
        """The bytes that a run can depend on. What led up to the first close is not among them."""
        values = self.values if self.merge == "last" else self.values[1:]
        if values.dtype.kind == "f" and np.isnan(values.min()):
            values = np.where(np.isnan(values), np.nan, values)  # NaN has many bit patterns.
        return np.ascontiguousarray(values).data
