"""Bars, features and windows for compiled classes. One that reads none is given no such day."""

from typing import Any

import numpy as np

from portfolio import jit
from portfolio.arrays import Floats
from portfolio.engine.day import Bars, CompiledDay
from portfolio.engine.features import Features
from portfolio.engine.feed import read_only
from portfolio.jit import Part
from portfolio.market.panels import BARS

_BY_NAME = frozenset({"feature", "window"})


def extras_read_by(strategy: Part) -> set[str]:
    """Which of `FullDay`'s own attributes its author's code may read."""
    return jit.read_by_users(strategy, "update") & {*BARS, *_BY_NAME}


class FullDay(Bars, Part, compiled=True):
    """`Day` without its date and names. It is rewritten at each close."""

    def __init__(self, features: Features, extras: set[str], closes: int, n: int) -> None:
        names = [name for name in features.names if name in extras or extras & _BY_NAME]
        self._names = (*names, "ratios")
        tables = [features.rows(name, 0, closes) for name in names]
        self._tables = read_only(np.array(tables).reshape(len(names), closes, n))
        self._past, self._keeps_past = np.empty((1, n)), "window" in extras
        self.t, self.close, self.ratios, self.held = 0, 0, np.empty(n), np.empty(n)
        self.tradable = np.ones(n, bool)
        self.universe = self.previous_universe = read_only(np.ones(n, bool))

    def become(self, day: CompiledDay) -> None:
        self.t, self.close, self.ratios, self.held = day.t, day.close, day.ratios, day.held
        self.tradable, self.universe = day.tradable, day.universe
        self.previous_universe = day.previous_universe
        if self._keeps_past:
            if day.t > len(self._past):
                self._past = np.concatenate((self._past, self._past))
            for i in range(len(day.ratios)):
                self._past[day.t - 1, i] = day.ratios[i]

    def feature(self, name: str) -> Floats:
        return self._tables[self._place(name), self.close].copy()  # type: ignore[no-any-return]

    def window(self, periods: int, name: str = "ratios") -> Floats:
        if periods < 1:
            raise ValueError("a window needs at least 1 period")
        count, stop = min(periods, self.t), self.close + 1
        if name == "ratios":
            return self._past[self.t - count : self.t].copy()
        return self._tables[self._place(name), stop - count : stop].copy()

    def _place(self, name: str) -> int:
        for at in range(len(self._tables)):
            if self._names[at] == name:
                return at
        raise KeyError("the data has no such feature")


class WithFullDay(Part, compiled=True):
    def __init__(self, strategy: Any, day: FullDay) -> None:
        self.strategy, self.day = strategy, day

    def update(self, day: CompiledDay) -> Floats:
        self.day.become(day)
        return self.strategy.update(self.day)  # type: ignore[no-any-return]
