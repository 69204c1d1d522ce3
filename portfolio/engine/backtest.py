"""Running a strategy over a whole market, and the record that this leaves."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from portfolio import progress
from portfolio.arrays import Codes, Floats, Ints
from portfolio.engine import schedule
from portfolio.engine.account import Account
from portfolio.engine.brokerage.account import Brokerage
from portfolio.engine.brokerage.charges import ITEMS
from portfolio.engine.day import Day
from portfolio.engine.features import MarketFeatures
from portfolio.engine.feed import Feed, Statement, check_capital, feed_of
from portfolio.engine.interrupts import interruptibly
from portfolio.engine.pending import NO_TRADE, ORDER
from portfolio.engine.run import Run, check_memory, state_size
from portfolio.engine.setup import Setup, check_start, setup_of
from portfolio.engine.strategy import Strategy
from portfolio.engine.target import OrderTerms
from portfolio.engine.weights import WeightsError
from portfolio.errors import StrategyError
from portfolio.market.market import Market
from portfolio.settings.trading import Trading

# Compiled code cannot show progress or hear Ctrl-C, so it runs in stints of about this length.
_STINT_SECONDS = 0.1
# A rule may idle until its window is full, so periods times state size is limited too.
_STINT_WORK = 5e7


class Backtest(NamedTuple):
    """What to run. The market includes any warm-up."""

    strategy: Strategy
    market: Market
    trading: Trading
    events: Codes | None = None
    """What is due at each close, in place of what the schedule says."""
    statement: Statement | None = None

    def run(self, may_compile: bool = True, keeps_trades: bool = False) -> "Track":
        simulation = Simulation(self, may_compile, keeps_trades)
        with progress.task(f"Running {self.strategy.label}", self.market.periods) as report:
            for played in simulation.stints():
                report(played)
        return simulation.track()


def prepared(backtest: Backtest) -> tuple[Setup, Feed, int]:
    """The strategy's setup, the account's feed, and the close at which the account opens."""
    strategy, market, trading, events, statement = backtest
    status, opening = market.listing.status[0], schedule.opening_close(market, trading)
    check_capital(trading)
    check_start(status, lambda: market.when(0))
    check_memory([strategy], market.periods, len(market.assets), trading)
    if events is None:
        events = schedule.events_of(market, trading, opening)
    moments = cache(lambda: np.asarray(market.dates, "M8[us]").tolist())
    setup = setup_of(
        market.assets,
        len(market.securities),
        trading,
        status,
        may_change=not market.is_always_whole,
        date_of=lambda close: None if market.dates is None else moments()[close],
    )._replace(features=MarketFeatures(market), closes=lambda: market.index)
    return setup, feed_of(market, trading, opening, events, statement), opening


class Simulation:
    """A backtest under way. Making it compiles what it needs, and it can then go on in a thread."""

    def __init__(
        self, backtest: Backtest, may_compile: bool = True, keeps_trades: bool = False
    ) -> None:
        strategy, market, trading, *_ = self._backtest = backtest
        setup, feed, self._opening = prepared(backtest)
        n, setup = len(market.assets), setup._replace(may_compile=may_compile)
        self._run = Run(strategy, setup, feed, trading, market.when, keeps_trades)
        self.is_compiled = self._run.is_compiled
        self.periods, self.played, self._seconds = market.periods, 0, 0.0
        self._longest_stint = max(
            1, int(_STINT_WORK / max(state_size(strategy, self.periods, n, trading), 1))
        )
        self._advance(1)

    def stints(self) -> Iterator[int]:
        """Play to the end, yielding the number of periods played so far now and then."""
        stint = 8
        while self.played < self.periods:
            began = perf_counter()
            self._advance(stint)
            pace = min(32.0, _STINT_SECONDS / (perf_counter() - began + 1e-9))
            stint = max(1, int(min(stint, self._longest_stint) * pace))
            yield self.played

    def _advance(self, periods: int) -> None:
        stop = min(self.played + min(periods, self._longest_stint), self.periods)
        began = perf_counter()
        try:
            if self._run.may_never_end:
                interruptibly(partial(self._run.advance, self.played, stop))
            else:
                self._run.advance(self.played, stop)
        except StrategyError as error:
            if self.is_compiled and not isinstance(error.__cause__, WeightsError | None):
                self._backtest.run(may_compile=False)  # Python can name the line.
            raise
        self._seconds += perf_counter() - began if self.played else 0.0
        self.played = stop

    def track(self) -> "Track":
        run = self._run
        return Track(
            self._backtest, run.account, self._opening, self._seconds, run.corner_growth, run
        )


@dataclass(frozen=True, eq=False)
class Track:
    """One strategy's record. Row k is the account's close k, or the period that it opens."""

    backtest: Backtest
    account: Account
    opening: int
    """The close of the whole market at which the account opened."""
    seconds: float
    """Spent on every period but the first, in which it may compile."""
    corner_growth: Floats | None = None
    """For a learner on margin, the growth of its own weights on the corners, in every period."""
    run: Run | None = field(default=None, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"run": None}

    @property
    def final_state(self) -> Strategy:
        """The run's own copy of the strategy, after the last close."""
        if self.run is None:
            return self.backtest.run().final_state
        return self.run.state()

    @property
    def strategy(self) -> Strategy:
        return self.backtest.strategy

    @property
    def decisions(self) -> Floats:
        """What the strategy asked for at every close, those of any warm-up included."""
        return self.account.decisions[: len(self.account.cost)]

    @property
    def decided(self) -> Ints:
        """For each close, the close of the whole market whose decision was last carried out."""
        return self.account.decided[self.opening :]

    @property
    def outcomes(self) -> Codes:
        """For each close, whether a trade was due, and whether one was made."""
        return self.account.outcomes[self.opening :]

    @property
    def weights(self) -> Floats:
        """What was held when each period opened. What it leaves of 1 waited."""
        return self.account.weights[self.opening : -1]

    @property
    def next_weights(self) -> Floats:
        """What one more period would open with."""
        return self.account.weights[-1]  # type: ignore[no-any-return]

    @property
    def waiting(self) -> Floats:
        """The share of wealth that waited in each period."""
        return self.account.waited[self.opening : -1]

    @property
    def growth(self) -> Floats:
        """The factor by which each period changed wealth, net of the trade that opened it."""
        return self.account.growth[self.opening :]

    @property
    def cost(self) -> Floats:
        """The cost of that trade, as a fraction of wealth."""
        return self.account.cost[self.opening : -1]

    @property
    def turnover(self) -> Floats:
        """The value that it bought and sold, as a fraction of wealth."""
        return self.account.turnover[self.opening : -1]

    @cached_property
    def log_wealth(self) -> Floats:
        return log_wealth_of(self.growth)

    @cached_property
    def balance(self) -> Floats:
        """At each close: after its flow, and before its costs. Without capital it starts at 1."""
        if isinstance(self.account, Brokerage):
            return self.account.balances[self.opening :]
        with np.errstate(over="ignore"):
            return np.asarray((self.backtest.trading.capital or 1.0) * np.exp(self.log_wealth))

    @property
    def flows(self) -> Floats:
        """The money that was paid in at each close, or, if negative, out."""
        if isinstance(self.account, Brokerage):
            return self.account.flows[self.opening :]
        return np.zeros(len(self.log_wealth))

    @property
    def paid(self) -> dict[str, Floats]:
        """Each kind of cost in each period, in the units of `balance`."""
        if isinstance(self.account, Brokerage):
            return dict(zip(ITEMS, self.account.paid[self.opening : -1].T, strict=True))
        proportional = _in_money(self.cost, self.balance[:-1])
        return dict.fromkeys(ITEMS, np.zeros(len(proportional))) | {ITEMS[0]: proportional}

    def trades(self) -> Floats:
        """What each period's trades bought, in the units of `balance`. Kept only on request."""
        trades = self._replay().run(keeps_trades=True).account.trades[self.opening : -1]
        is_in_money = isinstance(self.account, Brokerage)
        return trades if is_in_money else _in_money(trades, self.balance[:-1, None])

    def rebook(self, **changes: Any) -> "Track":
        """The same decisions under other trading settings, such as costs or lag."""
        return self._replay()._replace(trading=replace(self.backtest.trading, **changes)).run()

    def _replay(self) -> Backtest:
        replay = Replay(self.decisions, self.strategy.order_terms(), self.account.verdicts)
        return self.backtest._replace(strategy=replay)


def _in_money(shares: Floats, balance: Floats) -> Floats:
    """`shares * balance`, where a share of 0 gives 0 even if the balance is infinite."""
    return np.multiply(shares, balance, out=np.zeros(shares.shape), where=shares != 0)


def log_wealth_of(growth: Floats) -> Floats:
    """Log-wealth at every close: 0 at the first, and minus infinity after ruin."""
    path = np.zeros(len(growth) + 1)
    with np.errstate(divide="ignore"):
        np.log(growth, out=path[1:])
    return np.add.accumulate(path, out=path)


class Replay(Strategy, compiled=True):
    """Plays back a table of decisions, a row a close. By default every one is an order."""

    def __init__(self, decisions: Floats, terms: OrderTerms, verdicts: Codes | None = None) -> None:
        self.decisions, self.terms = np.ascontiguousarray(decisions), terms
        self.verdicts = np.full(len(decisions), ORDER, np.int8) if verdicts is None else verdicts

    def __deepcopy__(self, memo: object) -> "Replay":
        return Replay(self.decisions, self.terms, self.verdicts)

    def order_terms(self) -> OrderTerms:
        return self.terms

    def start(self, n: int) -> Floats:
        return self.decisions[0]  # type: ignore[no-any-return]

    def update(self, day: Day) -> Floats:
        return day.held if self.verdicts[day.t] == NO_TRADE else self.decisions[day.t]
