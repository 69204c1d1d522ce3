"""Starting a strategy as a player: whatever the loop calls `update` on, wrappers included."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from portfolio.arrays import Flags, Floats, Ints
from portfolio.engine.corners import Corners, OffCorners, OnCorners
from portfolio.engine.day import CompiledDay, Day
from portfolio.engine.full_day import FullDay, WithFullDay, extras_read_by
from portfolio.engine.setup import Setup
from portfolio.engine.strategy import Strategy, is_built_in
from portfolio.engine.target import PARTIAL, OrderTerms
from portfolio.engine.weights import WeightsReader
from portfolio.jit import Part, can_compile, in_place, kernel
from portfolio.solvers.newcomers import NEWCOMER, Change, carried, gathered, taken_in

_FLOAT = np.dtype(np.float64)


class Player(Protocol):
    def update(self, day: CompiledDay) -> Floats: ...


class Started(NamedTuple):
    player: Any
    weights: Floats
    """Its first weights, over all the assets. Equal ones follow the universe at each trade."""


def start(strategy: Strategy, setup: Setup) -> Started:
    """A fresh copy, ready for its first day. It is compiled if `can_compile(player)`."""
    if setup.corners is not None and strategy.learns_corners:
        return _on_corners(strategy, setup, setup.corners)
    n = len(setup.assets)
    read, equal = WeightsReader(setup.assets), np.full(n, 1 / n)
    if setup.may_change and is_built_in(strategy):
        if strategy.restarts_with_universe:
            return Started(Restarting(strategy, setup), equal)
        if hasattr(strategy, "change_universe"):
            return Started(WithinUniverse(strategy, setup), equal)
    fresh, first = started_copy(strategy, setup)
    return Started(_player_for(fresh, read, setup), equal if first is None else read(first))


def _player_for(strategy: Strategy, read: WeightsReader, setup: Setup) -> Any:
    """The strategy itself, or a wrapper that gives it the kind of day that it reads.

    A stream's tables grow, so in a stream a class that reads bars or features runs in Python.
    """
    if setup.may_compile and can_compile(strategy):
        extras = {*strategy.reads, *(() if is_built_in(strategy) else extras_read_by(strategy))}
        if not extras:
            return strategy
        if setup.closes is not None:
            day = FullDay(setup.features, extras, len(setup.closes()), len(setup.assets))
            return WithFullDay(strategy, day)
    return Interpreted(strategy, read, setup)


def strategy_in(player: Any) -> Strategy:
    """The started strategy that a player stands for."""
    while not isinstance(player, Strategy):
        if isinstance(player, WithinUniverse):
            vars(player.strategy)["assets"] = [player.names[at] for at in player.columns.tolist()]
        player = player.player if isinstance(player, OnCorners) else player.strategy
    return player


def _on_corners(strategy: Strategy, setup: Setup, corners: Corners) -> Started:
    """Limits apply to its net weights, so the learner itself has none."""
    larger = setup._replace(
        assets=corners.names(setup.assets),
        cost_rates=setup.cost_rates[corners.origins] * np.abs(corners.scales),
        universe=setup.universe[corners.origins],
        features=setup.features.among(corners.origins),
        limits=None,
        margin=None,
        corners=None,
        outer=setup,
    )
    kind = strategy.order_terms().kind
    player = OnCorners(*start(strategy, larger), kind, corners, larger.universe)
    return Started(player, corners.net(player.weights))


def start_inside(strategy: Strategy, setup: Setup) -> tuple[Started, OrderTerms]:
    """For a strategy that another one hires, which may be learning on corners."""
    terms, outer = strategy.order_terms(), setup.outer
    if outer is None or outer.corners is None or strategy.learns_corners:
        return start(strategy, setup), terms
    own, first = start(strategy, outer)
    player = OffCorners(own, terms.kind, outer.corners)
    mix = outer.corners.mix_for(player.checked(first))
    return Started(player, mix), terms._replace(kind=max(terms.kind, PARTIAL))


class Interpreted(Part):
    """Gives a strategy that runs in Python the full `Day`, and accepts weights in any form."""

    def __init__(self, strategy: Strategy, read: WeightsReader, setup: Setup) -> None:
        self.strategy, self._read, self._date_of = strategy, read, setup.date_of
        self._features, self._assets = setup.features, setup.assets
        self._lent = setup.features.for_days()
        self._past = bytearray()

    def update(self, day: CompiledDay) -> Floats:
        universes = day.universe, day.previous_universe
        return self.ask(day.t, day.close, day.ratios, day.held, day.tradable, *universes)

    def ask(
        self,
        t: int,
        close: int,
        ratios: Floats,
        held: Floats,
        tradable: Flags,
        now: Flags,
        before: Flags,
    ) -> Floats:
        """`update`, given the day's fields."""
        past, lent, assets = self._past, self._lent, self._assets
        past += ratios.tobytes()
        moment = self._date_of(close)
        day = Day(t, close, ratios, held, tradable, now, before, moment, past, lent, assets)
        weights = self.strategy.update(day)
        if type(weights) is np.ndarray and weights.dtype is _FLOAT and weights.ndim == 1:
            return weights
        return self._read(weights)


class WithinUniverse(Part, compiled=True):
    """Shows a built-in strategy only the universe, so that no other column can change it.

    It learns from each period among the assets that were in the universe when the period began.
    Its weights then take in that close's newcomers, and so does its state before the next update.
    """

    def __init__(self, strategy: Strategy, setup: Setup) -> None:
        self.columns, self.cost_rates = np.flatnonzero(setup.universe), setup.cost_rates
        self.strategy: Any = started_copy(strategy, setup, self.columns)[0]
        self.began, self.universe = 0, setup.universe.copy()
        # Its own `day.previous_universe` and `day.universe`, which are read-only like any other.
        self.everyone = self.staying = np.ones(len(self.columns), bool)
        self.everyone.flags.writeable = False
        self.weights, self.names = np.zeros(len(setup.assets)), setup.assets
        self.make_room()

    def make_room(self) -> None:
        """For its own day. Built-in strategies keep none of that, so each period reuses it."""
        n = len(self.columns)
        self.ratios, self.held, self.tradable = np.empty(n), np.empty(n), np.empty(n, np.bool_)

    def update(self, day: CompiledDay) -> Floats:
        if _differs(day.previous_universe, self.universe):
            self.enter(_change_to(day.previous_universe, self.columns, self.cost_rates), day.t)
            self.universe = day.previous_universe.copy()
            self.everyone = self.staying = np.ones(len(self.columns), np.bool_)
            self.make_room()
        columns, changes = self.columns, _differs(day.universe, self.universe)
        if changes:
            self.staying = gathered(day.universe, columns)
        elif len(columns) == len(day.held) and not self.began:
            return self.strategy.update(day)  # type: ignore[no-any-return]
        ratios, held, tradable = self.ratios, self.held, self.tradable
        _narrow(day, columns, ratios, held, tradable)
        t, universes = day.t - self.began, (self.staying, self.everyone)
        weights = self.strategy.update(
            CompiledDay(t, day.close, ratios, held, tradable, universes[0], universes[1])
        )
        if changes:
            change = _change_to(day.universe, columns, self.cost_rates)
            weights, columns = taken_in(weights, change.origins), change.columns
        elif weights is held:
            return day.held
        _spread(weights, columns, self.weights)
        return self.weights

    def enter(self, change: Change, t: int) -> None:
        self.strategy.change_universe(change)
        self.columns = change.columns


class Restarting(WithinUniverse):
    """For a strategy that cannot take in an asset: it starts afresh in each new universe."""

    def __init__(self, strategy: Strategy, setup: Setup) -> None:
        super().__init__(strategy, setup)
        # A function, which copies of this player share, so that none copies the market.
        self._start_among: Callable[[Ints], Strategy]
        self._start_among = lambda columns: started_copy(strategy, setup, columns)[0]

    def enter(self, change: Change, t: int) -> None:
        self.strategy = self._start_among(change.columns)
        self.columns, self.began = change.columns, t - 1


def started_copy(
    strategy: Strategy, setup: Setup, columns: Ints | None = None
) -> tuple[Strategy, Any]:
    """A started copy of the strategy, and its first weights.

    The copy then loses the setup, from which the future could be reached.
    """
    fresh = strategy.fresh(setup, columns)
    first = fresh.start(len(setup.assets if columns is None else columns))
    del vars(fresh)["_setup"]
    return fresh, first


@in_place
def _differs(universe: Flags, known: Flags) -> bool:
    """An empty universe does not count, since a strategy needs an asset."""
    has_any = has_changes = False
    for i in range(len(universe)):
        has_any |= universe[i]
        has_changes |= universe[i] ^ known[i]
    return has_any and has_changes


@kernel
def _change_to(universe: Flags, old: Ints, cost_rates: Floats) -> Change:
    size = 0
    for i in range(len(universe)):
        size += universe[i]
    origins, columns, k, at = np.empty(size, np.int64), np.empty(size, np.int64), 0, 0
    for i in range(len(universe)):
        was_in = at < len(old) and old[at] == i
        if universe[i]:
            origins[k], columns[k] = at if was_in else NEWCOMER, i
            k += 1
        at += was_in
    return Change(origins, columns, carried(cost_rates, columns, 0.0))


@in_place
def _narrow(day: CompiledDay, columns: Ints, ratios: Floats, held: Floats, tradable: Flags) -> None:
    for k in range(len(columns)):
        i = np.uint64(columns[k])
        ratios[k], held[k], tradable[k] = day.ratios[i], day.held[i], day.tradable[i]


@in_place
def _spread(weights: Floats, columns: Ints, spread: Floats) -> None:
    for i in range(len(spread)):
        spread[i] = 0.0
    for k in range(len(columns)):
        spread[np.uint64(columns[k])] = weights[k]
