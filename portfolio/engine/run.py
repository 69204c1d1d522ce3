"""A strategy and its account, joined by the one loop. Python runs that, or numba does."""

from collections.abc import Callable, Sequence
from typing import Any

from numba.core.errors import NumbaError, UnsupportedBytecodeError

from portfolio import jit, memory
from portfolio.arrays import Floats
from portfolio.engine import faults, players
from portfolio.engine.account import (
    Account,
    Feed,
    mark_to_market,
    periods_played,
    submit,
)
from portfolio.engine.players import Player
from portfolio.engine.strategy import Setup, Strategy, is_built_in
from portfolio.engine.weights import WeightsReader
from portfolio.errors import counted
from portfolio.settings.trading import Trading

_LIMITS_METHODS = "change_universe", "fit", "cut"


def play(strategy: Player, account: Account, first: int, stop: int) -> Floats | None:
    """Play rows `first` to `stop`. Ends early, and returns them, on weights that are invalid."""
    for row in range(first, stop):
        day = mark_to_market(account, row)
        weights = strategy.update(day)
        if not submit(account, row + 1, weights, weights is day.held):
            return weights
    return None


def check_memory(strategies: Sequence[Strategy], periods: int, n: int) -> None:
    """Each run keeps its state, and its decisions and holdings at every close."""
    sizes = [strategy.state_size(periods, n) + 2 * periods * n for strategy in strategies]
    largest = strategies[sizes.index(max(sizes))].name
    others = f" and {counted(len(sizes) - 1, 'other')}" if sizes[1:] else ""
    subject = f"Running {largest}{others} on {counted(n, 'asset')} and {counted(periods, 'period')}"
    memory.require(sum(sizes), subject, "Use fewer assets, or fewer or lighter strategies.")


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
        self._play: Callable[..., Any] | None = None
        rules = strategy.order_terms(), setup.cost_rates, setup.limits, setup.cash
        with jit.announcing("the engine"):
            try:
                self._player, weights = players.start(strategy, setup)
                self.is_compiled = setup.may_compile and jit.can_compile(self._player)
                is_ours = self.is_compiled and all(map(is_built_in, jit.parts_in(self._player)))
                self.account = Account(feed, trading, *rules, keeps_trades, lends_day=is_ours)
                self._books = jit.pack(self.account, [*vars(self.account), *_LIMITS_METHODS])
                if not submit(self._books, 0, weights, False):
                    raise WeightsReader(self._assets).fault_in(weights)
            except Exception as error:
                raise faults.failure(strategy, error, f"at the start, {when(0)}") from error

    def advance(self, first: int, stop: int) -> None:
        """Play these rows of the feed."""
        try:
            if self._play is None:
                with jit.announcing(self._strategy.name):
                    refused = self._first_play(first, stop)
            else:
                refused = self._play(self._player, self._books, first, stop)
            if refused is not None:
                raise WeightsReader(self._assets).fault_in(refused)
        except Exception as error:
            played = periods_played(self._books)
            in_numba = isinstance(error, NumbaError | UnsupportedBytecodeError) or not played
            if self.is_compiled and in_numba:
                raise faults.compilation_failure(self._strategy, error) from None
            raise faults.failure(self._strategy, error, f"on {self._when(played)}") from error

    def _first_play(self, first: int, stop: int) -> Any:
        if self.is_compiled:
            self._player = jit.pack(self._player, ["update"])
        self._play = jit.bind(play, self._player) if self.is_compiled else jit.bind_kernels(play)
        return self._play(self._player, self._books, first, stop)
