"""Feeding a strategy one close at a time, through the same loop and account as a backtest."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date as Date  # noqa: N812
from datetime import datetime

import numpy as np
import pandas as pd

from portfolio.analysis.hindsight import wealth_of
from portfolio.arrays import Flags, Floats
from portfolio.engine import schedule
from portfolio.engine.account import NONE, Feed
from portfolio.engine.limits import groups_of
from portfolio.engine.run import Run, check_memory
from portfolio.engine.setup import check_start, setup_of
from portfolio.engine.weights import WeightsReader
from portfolio.errors import InputError, StrategyError, counted
from portfolio.market import calendar
from portfolio.market.listing import OUTSIDE
from portfolio.market.live import LiveMarket
from portfolio.market.names import find_asset
from portfolio.market.states import GRACE_CLOSES, grace_days
from portfolio.settings.declaring import with_keywords
from portfolio.settings.trading import Rules, Trading
from portfolio.strategies.catalogue import Specification, build


class Stream:
    """A run that is given its closes as they come. The rules are those of `pf.backtest`.

    >>> stream = Stream("ucrp", ["A", "B"])
    >>> for closes in ([100, 100], [200, 100], [100, 100]):
    ...     weights = stream.push(closes)
    >>> round(stream.wealth, 6), weights.to_dict()
    (1.125, {'A': 0.5, 'B': 0.5})
    """

    @with_keywords
    def __init__(self, strategy: Specification, assets: Iterable[str], *, rules: Rules) -> None:
        """Nothing runs until the first close is pushed.

        Args:
            strategy: As `pf.backtest` takes one.
            assets: The names of all that may ever have a close.
        """
        securities = tuple(map(str, assets))
        if not 0 < len(securities) == len(set(securities)):
            raise InputError("A stream needs at least one asset, and a different name for each.")
        self._market = LiveMarket(securities, rules)
        self._trading = replace(rules.only(Trading), groups=groups_of(rules.groups))
        self._strategy, self.assets, self.log_wealth = build(strategy), self._market.assets, 0.0
        self._reader, self._labels = WeightsReader(securities), pd.Index(self.assets)

        n, dates = len(self.assets), self._market.dates
        check_memory([self._strategy], rules.lag + 1, n)
        self._relatives, self._status = np.ones((1, n)), np.full((2, n), OUTSIDE, np.int8)
        blocks = self._relatives.view(), self._status.view()
        for block in blocks:  # The same array types as a market's, so the same compiled code.
            block.flags.writeable = False
        self._feed = Feed(*blocks, np.zeros(2, np.int8), np.zeros(n, np.int64))
        self._setup = setup_of(
            self.assets,
            len(securities),
            self._trading,
            self._status[0],
            may_change=True,
            date_of=lambda close: dates[close] if dates else None,
        )
        self._weights, self._opening, self._is_early = np.zeros(n), NONE, True
        self._run: Run | None = None
        self._failure: StrategyError | None = None

    @property
    def wealth(self) -> float:
        return float(wealth_of(self.log_wealth))

    def push(
        self,
        closes: Sequence[float] | Floats | Mapping[str, float] | pd.Series,
        date: str | Date | None = None,
        delisted: Iterable[str] = (),
        exited: Iterable[str] = (),
    ) -> pd.Series:
        """Take one close, and return the weights to hold until the next; none during a warm-up.

        An asset without a close is closed, unless `delisted` says that its closes have ended, or
        `exited` that it has left for a time. A Series that is named by a date, as a DataFrame's
        row is, needs no `date`. A close that is refused changes nothing.
        """
        if self._failure:
            raise self._failure
        market = self._market
        moment = self._moment(getattr(closes, "name", None) if date is None else date, date is None)
        when = f"close {market.rows}" if moment is None else calendar.spell(pd.Timestamp(moment))
        is_open, is_scheduled = self._timing(moment)
        close = market.read(
            self._prices(closes, when), moment, when, *map(self._flags, (delisted, exited))
        )
        if close.listing is not None and self._run is None:
            check_start(close.listing.status[1], when)
        market.keep(close)
        if close.listing is not None:
            self._relatives[:], self._status[:] = close.listing.relatives, close.listing.status
            try:
                self._step(is_open, is_scheduled)
            except StrategyError as error:
                self._failure = error
                raise
        return pd.Series(self._weights.copy(), self._labels, name=moment)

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
            raise InputError(f"The close of {date} is not after the last, {self._when(-1)}.")
        return moment

    def _when(self, close: int) -> str:
        dates = self._market.dates
        return calendar.spell(pd.Timestamp(dates[close])) if dates else f"close {close}"

    def _prices(self, closes: object, when: str) -> Floats:
        try:
            prices = self._reader.vector(closes, np.nan)
        except InputError:
            raise
        except (TypeError, ValueError) as error:
            raise InputError(f"The closes of {when} are not numbers: {error}") from error
        if prices.shape != (n := len(self._market.securities),):
            raise InputError(
                f"{when} has {counted(prices.size, 'close')} for {counted(n, 'asset')}."
            )
        return prices

    def _flags(self, names: Iterable[str]) -> Flags:
        securities = self._market.securities
        flags = np.zeros(len(securities), bool)
        for name in [names] if isinstance(names, str) else names:
            flags[find_asset(name, securities)] = True
        return flags

    def _timing(self, moment: datetime | None) -> tuple[bool, bool]:
        """For the coming close: whether the account is open, and whether a trade is scheduled."""
        market, trading = self._market, self._trading
        t, is_open = market.closes, self._opening != NONE or trading.trade_from is None
        if not is_open:
            first, _ = calendar.labels(trading.trade_from, None, bool(moment), "--trade-from")
            is_open = (moment or market.rows) >= first
        number = t - self._opening if self._opening != NONE else 0 if is_open else t
        pair = None
        if moment and isinstance(trading.rebalance, str):
            pair = pd.DatetimeIndex([*(market.dates[-1:] or [moment]), moment])
        due = schedule.scheduled(trading.rebalance, pair, np.array([number - 1, number]))
        return is_open, bool(due[-1])

    def _step(self, is_open: bool, is_scheduled: bool) -> None:
        t, was_open, feed = self._market.closes - 1, self._opening != NONE, self._feed
        if is_open and not was_open:
            self._opening = t
        opens = t in (0, self._opening)
        feed.events[:] = schedule.SCHEDULED * is_scheduled | schedule.OPENS * opens
        self._is_early = self._is_early and (not was_open or self._is_soon_after_opening(t))
        feed.deadlines[:] = t if self._is_early else NONE

        if self._run is None:
            self._status[0] = self._status[1]
            setup = self._setup._replace(universe=self._status[0] != OUTSIDE)
            self._run = Run(self._strategy, setup, feed, self._trading, self._when)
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
