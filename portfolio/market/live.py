"""A market that grows one close at a time. Each goes through the rules that a whole table does."""

from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd

from portfolio.arrays import Codes, Flags, Floats
from portfolio.errors import InputError
from portfolio.market import calendar, rates
from portfolio.market.closes import moves_of_closes
from portfolio.market.listing import Listing, listing_of
from portfolio.market.members import Membership
from portfolio.market.names import cash_name
from portfolio.market.periods import has_close
from portfolio.market.states import ABSENT, is_long_gap, states_of
from portfolio.settings.trading import Rules


class Close(NamedTuple):
    """One close, read but not yet kept."""

    moment: datetime | None
    prices: Floats
    latest: Floats
    """Each security's last price before this close, or NaN if it is to list anew."""
    has_left: Flags
    members: Flags
    states: Codes
    moves: Floats
    listing: Listing | None
    """From the close before to this one. None if no member has a price, so it is no period."""


class LiveMarket:
    """It has no later rows, so a missing asset stays closed until it is said to have left."""

    def __init__(self, securities: tuple[str, ...], rules: Rules) -> None:
        n, self.securities, self._rules = len(securities), securities, rules
        self.assets = securities + (() if rules.cash is None else (cash_name(securities),))
        self.cash_rate = rates.rate_of(rules.cash, "--cash")
        self.dates: list[datetime] = []
        self.rows = self.closes = 0
        """How many rows with a price have been given, and how many of those were kept as closes."""
        self._membership: Membership | None = None
        nobody, unknown = np.zeros(n, bool), np.full(n, np.nan)
        self._last = Close(
            None, unknown, unknown, nobody, ~nobody, np.full(n, ABSENT, np.int8), unknown, None
        )
        self._days_missed, self._closes_missed = np.zeros(n), np.zeros(n, np.int64)
        self._gap_is_exit = nobody

    def read(
        self,
        prices: Floats,
        moment: datetime | None,
        when: str,
        delisted: Flags,
        exited: Flags,
        are_relatives: bool,
    ) -> Close:
        last, rules, missing = self._last, self._rules, np.isnan(prices)
        if ((delisted | exited) & ~missing).any():
            raise InputError("Name an asset as gone at the first close that it is missing from.")

        def refuse(wrong: Flags, problem: str) -> None:
            for row, i in np.argwhere(wrong) if wrong.any() else ():
                value = f"is {prices[i]:g} on {when}" if row else f"was 0 before {when}"
                raise InputError(f"{self.securities[i]} {value}{problem}")

        refuse(
            np.array([last.has_left & False, last.has_left & (prices > 0)]), ", but it has left."
        )
        is_long = is_long_gap(
            self._days_missed + self._days_to(moment), self._closes_missed + missing
        )
        leaves = (exited | (is_long & self._gap_is_exit)) & ~(last.latest == 0)
        latest, has_left = np.where(leaves, np.nan, last.latest), last.has_left | delisted
        if are_relatives:
            self.check_relatives(prices, when)
            moves = np.array([latest * 0 + 1, np.where(np.isnan(latest), prices * 0 + 1, prices)])
            prices = prices * 0 + 1
        else:
            moves = moves_of_closes(np.array([latest, prices]), refuse)
        members, states = (
            self._members_at(moment),
            states_of(moves, has_left, zero_is_final=not are_relatives)[1],
        )
        close = Close(moment, prices, latest, has_left, members, states, moves[1:], None)
        if not has_close(moves[1], members | (last.members & bool(self.closes))):
            return close
        listing = listing_of(
            moves,
            np.array([last.states, states]),
            None if rules.members is None else np.array([last.members, members]),
            rules.delisting_return or 0.0,
            None if self.cash_rate is None else self.growth_at(self.cash_rate, moment),
        )
        return close._replace(listing=listing)

    def when(self, close: int) -> str:
        return calendar.spell(pd.Timestamp(self.dates[close])) if self.dates else f"close {close}"

    def check_relatives(self, relatives: Floats, when: str) -> None:
        for i in np.flatnonzero((relatives < 0) | np.isinf(relatives)):
            raise InputError(
                f"{self.securities[i]} is {relatives[i]:g} on {when}, which no relative can be."
            )

    def growth_at(self, rate: rates.Rate | None, moment: datetime | None) -> Floats:
        """In the period that ends at this coming close."""
        if moment and not self.dates:
            return np.ones(1)
        dates = pd.DatetimeIndex([self.dates[-1], moment]) if moment else None
        return rates.growth_at(rate, dates, 1)

    def keep(self, close: Close) -> None:
        self.rows += not np.isnan(close.prices).all()
        if close.listing is None:
            self._last = self._last._replace(latest=close.latest, has_left=close.has_left)
            return
        missing = np.isnan(close.prices)
        self._days_missed = (self._days_missed + self._days_to(close.moment)) * missing
        self._closes_missed = (self._closes_missed + 1) * missing
        is_exit = self._gap_is_exit | ~close.members | (self._rules.long_gaps == "exit")
        self._gap_is_exit = is_exit & missing
        self._last = close._replace(latest=np.where(missing, close.latest, close.prices))
        self.dates += [close.moment] if close.moment else []
        self.closes += 1

    def _days_to(self, moment: datetime | None) -> float:
        return (moment - self.dates[-1]) / timedelta(days=1) if moment and self.dates else 0.0

    def _members_at(self, moment: datetime | None) -> Flags:
        if self._rules.members is None:
            return self._last.members
        if self._membership is None or not self.closes:
            self._membership = Membership(self._rules.members, self.securities, bool(moment))
        label = pd.DatetimeIndex([moment]) if moment else pd.Index([self.rows])
        return self._membership.at(label)[0]  # type: ignore[no-any-return]
