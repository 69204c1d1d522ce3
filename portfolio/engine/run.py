"""A strategy and its account, from the first close to the last."""

from collections.abc import Callable, Sequence
from typing import Any

from numba.core.errors import NumbaError, UnsupportedBytecodeError

from portfolio import jit, memory
from portfolio.arrays import Floats
from portfolio.engine import faults, loop, players
from portfolio.engine.account import periods_played
from portfolio.engine.books import open_books
from portfolio.engine.corners import Corners, OnCorners, scales_of
from portfolio.engine.feed import Feed
from portfolio.engine.setup import Setup
from portfolio.engine.strategy import Strategy, is_built_in
from portfolio.engine.weights import WeightsReader
from portfolio.errors import InputError, counted
from portfolio.settings.trading import Trading


def state_size(strategy: Strategy, periods: int, n: int, trading: Trading) -> float:
    """A learner on margin has several corners for each asset."""
    return strategy.state_size(periods, n * (1 + len(scales_of(trading))))


def check_memory(strategies: Sequence[Strategy], periods: int, n: int, trading: Trading) -> None:
    """Each run keeps its state, and its decisions and holdings at every close."""
    sizes = [state_size(one, periods, n, trading) + 2 * periods * n for one in strategies]
    largest = strategies[sizes.index(max(sizes))].name
    others = f" and {counted(len(sizes) - 1, 'other')}" if sizes[1:] else ""
    subject = f"Running {largest}{others} on {counted(n, 'asset')} and {counted(periods, 'period')}"
    memory.require(sum(sizes), subject, "Use fewer assets, or fewer or lighter strategies.")


def compile_ahead(strategy: Strategy, setup: Setup) -> None:
    """Compile a built-in strategy, which needs no account."""
    loop.compiled_decider(jit.pack(players.start(strategy, setup).player, ["update"]), True)


class Run:
    """A run in progress. Making it starts the strategy, and trades at close 0.

    `when` spells a close's date, for messages. The arrays of `account` are the run's record.
    """

    def __init__(
        self,
        strategy: Strategy,
        setup: Setup,
        feed: Feed,
        trading: Trading,
        when: Callable[[int], str],
        keeps_trades: bool = False,
    ) -> None:
        self._strategy, self._assets, self._when = strategy, setup.assets, when
        self._loop: Callable[..., Any] | None = None
        terms = strategy.order_terms()
        self._margin = margin = None if terms.is_unleveraged else setup.margin
        if margin:
            corners = Corners(feed.relatives, feed.financing, margin.securities, trading)
            setup = setup._replace(corners=corners)
        with jit.announcing("the engine"):
            try:
                player, weights = players.start(strategy, setup)
                self._player = self._packed = player
                self.corner_growth = player.growth if type(player) is OnCorners else None
                self.is_compiled = setup.may_compile and jit.can_compile(player)
                is_ours = self.is_compiled and all(map(is_built_in, jit.parts_in(player)))
                self.may_never_end = self.is_compiled and not is_ours
                self._books = open_books(setup, feed, trading, terms, keeps_trades)
                self.account = self._books.account
                if not self._books.submit(0, weights, False):
                    raise WeightsReader(self._assets).fault_in(weights, margin)
            except Exception as error:
                is_our_class = type(strategy).__module__.startswith("portfolio.")
                if isinstance(error, InputError) and is_our_class:
                    raise InputError(f"{strategy.label}: {error.message}") from error
                raise faults.failure(strategy, error, f"at the start, {when(0)}") from error

    def advance(self, first: int, stop: int) -> None:
        """Play these rows of the feed."""
        try:
            if self._loop is None:
                with jit.announcing(self._strategy.name):
                    self._loop = self._make_loop()
            refused = self._loop(first, stop)
            if refused is not None:
                raise WeightsReader(self._assets).fault_in(refused, self._margin)
        except Exception as error:
            played = periods_played(self._books.struct)
            in_numba = isinstance(error, NumbaError | UnsupportedBytecodeError) or not played
            if self.is_compiled and in_numba:
                raise faults.compilation_failure(self._strategy, error) from None
            raise faults.failure(self._strategy, error, f"on {self._when(played)}") from error

    def _make_loop(self) -> Callable[[int, int], Floats | None]:
        if not self.is_compiled:
            return loop.python_loop(self._player, self._books)
        self._packed = jit.pack(self._player, ["update"])
        return loop.compiled_loop(self._packed, not self.may_never_end, self._books)

    def state(self) -> Strategy:
        """The run's own copy of the strategy, as it stands now."""
        self._write_back()
        return players.strategy_in(self._player)

    def _write_back(self) -> None:
        if self._packed is not self._player:
            jit.write_back(self._player, self._packed)

    def __getstate__(self) -> dict[str, Any]:
        self._write_back()
        self._books.write_back()
        return vars(self) | {"_loop": None, "_packed": self._player}
