"""Feeding a strategy one close at a time, through the same loop and account as a backtest."""

import math
from collections.abc import Iterable, Mapping
from datetime import date as Date  # noqa: N812
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd

from portfolio.analysis.hindsight import wealth_of
from portfolio.api.pushed import Row, RowReader
from portfolio.api.saving import Saved
from portfolio.arrays import Floats
from portfolio.engine import schedule
from portfolio.engine.brokerage.account import Brokerage
from portfolio.engine.feed import check_capital
from portfolio.engine.pending import NONE
from portfolio.engine.rolling import RollingFeed
from portfolio.engine.run import Run, check_memory
from portfolio.engine.setup import check_start, setup_of, with_files_read
from portfolio.engine.strategy import Strategy
from portfolio.errors import InputError, StrategyError
from portfolio.market import calendar
from portfolio.market.bars import CLOSE
from portfolio.market.listing import OUTSIDE
from portfolio.market.live import LiveMarket
from portfolio.market.panels import BARS, OPEN_PRICES, VOLUME
from portfolio.market.states import GRACE_CLOSES, grace_days
from portfolio.settings.declaring import with_keywords
from portfolio.settings.money import NEXT_OPEN
from portfolio.settings.trading import Rules, Trading
from portfolio.strategies.catalogue import Specification, build

_LEAD_IN = timedelta(days=1)
"""How long before its date a first relative is taken to start."""


class Stream:
    """A run that is given its closes as they come. The rules are those of `pf.backtest`.

    Attributes:
        assets: The names, with any cash last.
        log_wealth: The natural logarithm of `wealth`.

    >>> import portfolio as pf
    >>> stream = pf.Stream("ucrp", ["A", "B"], capital=1000)
    >>> for closes in ([100, 100], [200, 100], [100, 100]):
    ...     weights = stream.push(closes)
    >>> round(stream.wealth, 6), round(stream.balance, 2)
    (1.125, 1125.0)
    >>> stream.strategy.label, stream.holdings.to_dict()
    ('ucrp', {'A': 0.5, 'B': 0.5})
    """

    @with_keywords
    def __init__(self, strategy: Specification, assets: Iterable[str], *, rules: Rules) -> None:
        """Nothing runs until the first close is pushed.

        Args:
            strategy: As `pf.backtest` takes one.
            assets: The names of all that may ever have a close.

        Raises:
            InputError: If the strategy, the names or a setting cannot be used.
        """
        securities = tuple(map(str, assets))
        if not 0 < len(securities) == len(set(securities)):
            raise InputError("A stream needs at least one asset, and a different name for each.")
        self._market = LiveMarket(securities, rules)
        self._trading = with_files_read(rules.only(Trading))
        check_capital(rules)
        self._strategy, self.assets, self.log_wealth = build(strategy), self._market.assets, 0.0
        self._read, self._labels = RowReader(securities), pd.Index(self.assets)

        n, dates = len(self.assets), self._market.dates
        check_memory([self._strategy], rules.lag + 1, n, rules)
        self._rolling = RollingFeed(self._market, self._trading)
        self._feed = self._rolling.feed
        self._setup = setup_of(
            self.assets,
            len(securities),
            self._trading,
            self._feed.status[0],
            may_change=True,
            date_of=lambda close: dates[close] if dates else None,
        )._replace(features=self._rolling.features)
        self._has_relatives = False
        self._weights, self._opening, self._is_early = np.zeros(n), NONE, True
        self._run: Run | None = None
        self._failure: StrategyError | None = None

    @property
    def wealth(self) -> float:
        """At the last close, from a start of 1."""
        return float(wealth_of(self.log_wealth))

    @property
    def balance(self) -> float:
        """In money, with the last close's flow. Without capital it is the wealth."""
        if self._run and self._opening != NONE and isinstance(self._run.account, Brokerage):
            return float(self._run.account.balances[min(self._market.closes - 1, 1)])
        return (self._trading.capital or 1.0) * self.wealth

    @property
    def holdings(self) -> pd.Series:
        """Each asset's share of wealth, after any trade at the last close."""
        held = np.zeros(len(self.assets))
        if self._run and self._opening != NONE:
            held[:] = self._run.account.held
            held[-1] += (1 - held.sum()) * (self._setup.cash != NONE)
        return pd.Series(held, self._labels)

    @property
    def strategy(self) -> Strategy:
        """The stream's own copy, as it stands now."""
        return self._run.state() if self._run else self._strategy

    def push(
        self,
        closes: Row | None = None,
        date: str | Date | None = None,
        delisted: Iterable[str] = (),
        exited: Iterable[str] = (),
        *,
        relatives: Row | None = None,
        opens: Row | None = None,
        highs: Row | None = None,
        lows: Row | None = None,
        volumes: Row | None = None,
        features: Mapping[str, Row | float] | None = None,
    ) -> pd.Series:
        """Take one close. Each row is a list in the assets' order, or a dict or Series by name.

        Args:
            closes: The prices. An asset without one is closed.
            date: Give one with every close, or with none. A DataFrame's row brings its own.
            delisted: The assets whose closes have ended.
            exited: The assets that have left for a time.
            relatives: In place of the closes. Other prices are then over the close before too.
            opens: Fills at the next open need these.
            highs: For a strategy that reads them.
            lows: For a strategy that reads them.
            volumes: In shares. Market impact needs these.
            features: A number or a row for each name.

        Returns:
            The weights to hold until the next close. They are zero during a warm-up.

        Raises:
            InputError: If the close is refused, which changes nothing.
            StrategyError: If the strategy fails, now or at an earlier close.
        """
        if self._failure:
            raise self._failure
        row = self._closes_or_relatives(closes, relatives)
        market, read, are_relatives = self._market, self._read, relatives is not None
        moment = self._moment(getattr(row, "name", None) if date is None else date, date is None)
        when = f"close {market.rows}" if moment is None else calendar.spell(pd.Timestamp(moment))
        given = dict(zip((CLOSE, *BARS), (row, opens, highs, lows, volumes), strict=True))
        bars = {name: read.numbers(r, when, name) for name, r in given.items() if r is not None}
        self._check_bars(bars, when, are_relatives)
        gone, known = (
            (read.flags(delisted), read.flags(exited)),
            read.features(features or {}, when),
        )
        if are_relatives and not market.rows:
            market.check_relatives(bars[CLOSE], when)
            self.push(bars[CLOSE] * 0 + 1, moment and moment - _LEAD_IN)
        is_open, event = self._timing(moment)
        close = market.read(bars[CLOSE], moment, when, *gone, are_relatives)
        if close.listing is not None and self._run is None:
            check_start(close.listing.status[1], lambda: when)
        if close.listing is not None:
            self._rolling.take(close, close.listing, bars, known)
        market.keep(close)
        self._has_relatives |= are_relatives
        if close.listing is not None:
            try:
                self._step(is_open, event)
            except StrategyError as error:
                self._failure = error
                raise
        return pd.Series(self._weights.copy(), self._labels, name=moment)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, shallow or deep, goes its own way from here."""
        return _restored, (Saved.of(vars(self)),)

    def _closes_or_relatives(self, closes: Row | None, relatives: Row | None) -> Row:
        if (row := closes if relatives is None else relatives) is None or (
            closes is not None and relatives is not None
        ):
            raise InputError("Give closes or relatives, and not both.")
        if closes is not None and self._has_relatives:
            raise InputError("After relatives the prices are not known, so go on with relatives.")
        return row

    def _check_bars(self, bars: Mapping[str, Floats], when: str, are_relatives: bool) -> None:
        if (
            self._trading.fill == NEXT_OPEN
            and OPEN_PRICES not in bars
            and (self._run or are_relatives)
        ):
            raise InputError(f"Fills at the next open need the opens of {when}. Give opens=.")
        if self._trading.impact and (VOLUME not in bars or are_relatives):
            raise InputError(f"Impact needs the closes and the volume of {when}. Give volumes=.")

    def _moment(self, date: object, is_guess: bool) -> datetime | None:
        dates = self._market.dates
        if is_guess and not isinstance(date, Date):
            date = None
        if self._market.closes and (date is None) != (not dates):
            raise InputError("Give a date with every close, or with none.")
        if date is None:
            return None
        moment = calendar.instant(date)
        if dates and moment <= dates[-1]:
            raise InputError(f"The close of {date} is not after the last, {self._market.when(-1)}.")
        return moment

    def _timing(self, moment: datetime | None) -> tuple[bool, int]:
        """For the coming close: whether the account is open, and what the calendar calls for."""
        market, trading = self._market, self._trading
        t, is_open = market.closes, self._opening != NONE or trading.trade_from is None
        if not is_open:
            first, _ = calendar.labels(trading.trade_from, None, bool(moment), "--trade-from")
            is_open = (moment or market.rows) >= first
        number = t - self._opening if self._opening != NONE else 0 if is_open else t
        pair = None
        if moment and (isinstance(trading.rebalance, str) or trading.contribute):
            pair = pd.DatetimeIndex([*(market.dates[-1:] or [moment]), moment])
        due = schedule.scheduled(trading.rebalance, pair, np.array([number - 1, number]))
        flows = schedule.flows(pair)[0] if trading.contribute else 0
        return is_open, schedule.SCHEDULED * bool(due[-1]) | int(flows) * (self._opening != NONE)

    def _step(self, is_open: bool, event: int) -> None:
        t, was_open, feed = self._market.closes - 1, self._opening != NONE, self._feed
        if is_open and not was_open:
            self._opening = t
        opens = t in (0, self._opening)
        feed.events[:] = event | schedule.OPENS * opens | schedule.FUNDED * (t == self._opening)
        self._is_early = self._is_early and (not was_open or self._is_soon_after_opening(t))
        feed.deadlines[:] = t if self._is_early else NONE

        if self._run is None:
            setup = self._setup._replace(universe=feed.status[0] != OUTSIDE)
            self._run = Run(self._strategy, setup, feed, self._trading, self._market.when)
        else:
            self._run.advance(0, 1)
        account, row = self._run.account, min(t, 1)
        if was_open:
            self.log_wealth += float(np.log(account.growth)[0]) if account.growth[0] else -math.inf
        account.cost[0] = account.cost[row]
        if is_open:
            self._weights = account.weights[row]

    def _is_soon_after_opening(self, t: int) -> bool:
        """Whether an asset that enters now makes up the first purchase."""
        if not (dates := self._market.dates):
            return t - self._opening <= GRACE_CLOSES
        days = calendar.days_from_first(pd.DatetimeIndex(dates))
        return bool(days[t] - days[self._opening] <= grace_days(days))


def _restored(saved: Saved) -> Stream:
    stream = Stream.__new__(Stream)
    vars(stream).update(saved.restored())
    return stream
