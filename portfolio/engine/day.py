"""What a strategy is told after each close. All of it is in the past, and safe to keep."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import numpy as np
import pandas as pd

from portfolio.arrays import Flags, Floats
from portfolio.engine.features import Features
from portfolio.errors import InputError


class CompiledDay(NamedTuple):
    """The fields of `Day` that the account gives."""

    t: int
    close: int
    ratios: Floats
    held: Floats
    tradable: Flags
    universe: Flags
    previous_universe: Flags


DayFields = tuple[int, Floats, Floats, Flags, Flags, Flags]
"""Those of a `CompiledDay`, as the account gives them: `close` is `t`."""


class Bars:
    """The features that come with the prices."""

    __slots__ = ()

    def feature(self, name: str) -> Floats:
        raise NotImplementedError

    @property
    def open(self) -> Floats:
        """Each asset's open over its previous close, unclipped."""
        return self.feature("open")

    @property
    def high(self) -> Floats:
        """Each asset's high over its previous close, unclipped."""
        return self.feature("high")

    @property
    def low(self) -> Floats:
        """Each asset's low over its previous close, unclipped."""
        return self.feature("low")

    @property
    def volume(self) -> Floats:
        """The shares traded in the period just ended."""
        return self.feature("volume")


@dataclass(slots=True, eq=False)
class Day(Bars):
    """The argument of `Strategy.update`. It holds nothing later than this close.

    Every vector has an entry for each asset. Compiled classes have no `date` or `assets`.

    Attributes:
        t: How many periods the strategy has seen: 1 at the first update.
        close: The number of this close in the run. It is `t`, except in a copy started later.
        ratios: Each asset's close over its previous close, raised to at least `1 / clip`.
        held: The weights as prices have left them. Return this very array to make no trade.
        tradable: Which assets of the universe have a close now.
        universe: Which assets may be held, whether open or closed. Read-only.
        previous_universe: The universe of the period just ended. Read-only.
        assets: The names, in the order of every vector.

    >>> import portfolio as pf
    >>> def look(day):
    ...     print(day.t, day.date, day.ratios, day.held.round(2))
    ...     return day.held
    >>> result = pf.backtest(pf.synthetic.cover(2), look)
    1 None [1. 2.] [0.33 0.67]
    2 None [1.  0.5] [0.5 0.5]

    Where the source has bars, so does the day:

    >>> def look(day):
    ...     print(day.open, day.high, day.low, day.volume)
    ...     return day.held
    >>> stream = pf.Stream(look, ["A"])
    >>> weights = stream.push([100], opens=[100], highs=[100], lows=[100], volumes=[400])
    >>> weights = stream.push([110], opens=[105], highs=[120], lows=[90], volumes=[500])
    [1.05] [1.2] [0.9] [500.]
    """

    t: int
    close: int
    ratios: Floats
    held: Floats
    tradable: Flags
    universe: Flags
    previous_universe: Flags
    _moment: datetime | None = field(repr=False)
    _past: bytearray = field(repr=False)
    _features: Features = field(repr=False)
    assets: tuple[str, ...] = field(repr=False)

    @property
    def date(self) -> pd.Timestamp | None:
        """The date of this close, or None if the data is undated."""
        return None if self._moment is None else pd.Timestamp(self._moment)

    def feature(self, name: str) -> Floats:
        """Read a bar, or one of the run's `features`.

        Args:
            name: Its name.

        Returns:
            Each asset's latest value, or NaN before its first. One for the market is repeated.

        Raises:
            InputError: If the run has no such feature.

        >>> import portfolio as pf
        >>> def look(day):
        ...     print(day.feature("vix"))
        ...     return day.held
        >>> stream = pf.Stream(look, ["A", "B"])
        >>> weights = stream.push([100, 50], features={"vix": 15})
        >>> weights = stream.push([90, 45], features={"vix": 30})
        [30. 30.]
        """
        return self._features.rows(name, self.close, self.close + 1)[0]  # type: ignore[no-any-return]

    def window(self, periods: int, name: str = "ratios") -> Floats:
        """Read the recent past.

        Args:
            periods: How many rows.
            name: ratios, a bar or a feature.

        Returns:
            A row a period, oldest first. There are fewer near the start.

        Raises:
            InputError: If `periods` is under 1, or the run has no such feature.

        >>> import portfolio as pf
        >>> def look(day):
        ...     print(day.window(2).tolist())
        ...     return day.held
        >>> result = pf.backtest(pf.synthetic.cover(2), look)
        [[1.0, 2.0]]
        [[1.0, 2.0], [1.0, 0.5]]
        """
        if periods < 1:
            raise InputError(f"A window needs at least 1 period, not {periods}")
        if name == "ratios":
            n = len(self.assets)
            rows = self._past[8 * n * max(0, self.t - periods) : 8 * n * self.t]
            return np.frombuffer(rows).reshape(-1, n)
        return self._features.rows(name, self.close + 1 - min(periods, self.t), self.close + 1)
