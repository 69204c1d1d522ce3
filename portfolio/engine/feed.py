"""What an account is fed: the whole history, or a block of it that is rewritten as it goes."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from portfolio.arrays import Codes, Floats, Ints
from portfolio.engine import schedule
from portfolio.errors import InputError
from portfolio.market.market import Market
from portfolio.market.panels import ILLIQUIDITY, OPEN_PRICES, Panel
from portfolio.market.rates import Rate
from portfolio.settings.declaring import option
from portfolio.settings.money import NEXT_OPEN
from portfolio.settings.trading import Trading

INTEREST, MARGIN, BORROW = range(3)
Array = TypeVar("Array", bound=np.ndarray)


def read_only(array: Array) -> Array:
    """A read-only view. numba then types it as a market's arrays, and compiles nothing more."""
    view = array.view()
    view.flags.writeable = False
    return view


_UNUSED = read_only(np.empty((0, 0)))


class Statement(NamedTuple):
    """A user's own account, for a `RESTATED` close."""

    holdings: Floats
    """What they leave of 1 waits."""
    may_sell: bool = True


class Feed(NamedTuple):
    """Row k is close k, or the period from it to the next. Unused tables have no rows."""

    relatives: Floats
    status: Codes
    events: Codes
    deadlines: Ints
    """For each asset, the last close at which its entering makes up the first purchase."""
    statement: Statement | None = None
    opens: Floats = _UNUSED
    """Each security's next open, over its price at this close."""
    illiquidity: Floats = _UNUSED
    """As it was when the decision that is due at this close was made."""
    financing: Floats = _UNUSED
    """The factors `INTEREST` on cash, `MARGIN` on borrowed cash and `BORROW` on shorts."""


def feed_of(
    market: Market, trading: Trading, opening: int, events: Codes, statement: Statement | None
) -> Feed:
    status, relatives = market.listing
    feed = Feed(relatives, status, events, schedule.deadlines_of(market, opening), statement)
    if trading.fill == NEXT_OPEN:
        feed = feed._replace(opens=market.bars(OPEN_PRICES, "--fill next-open")[1:])
    if trading.impact:
        feed = feed._replace(illiquidity=read_only(_when_decided(market, trading.lag, events)))
    if trading.is_leveraged:
        factors = financing_of(trading, market.cash_rate, market.growth_at)
        feed = feed._replace(financing=read_only(factors))
    return feed


def _when_decided(market: Market, lag: int, events: Codes) -> Floats:
    now = market.illiquidity
    if not lag:
        return now
    decided = np.maximum(np.arange(len(now)) - lag * (events & schedule.AT_ONCE == 0), 0)
    return as_decided(now[decided], now)


def as_decided(then: Floats, now: Floats) -> Floats:
    """The illiquidity at the decision; or, for an asset with no volume then, at the trade."""
    return np.where((then > 0) & (then < np.inf), then, now)


def financing_of(
    trading: Trading, cash: Rate | None, growth_at: Callable[[Rate | None], Floats]
) -> Floats:
    """A row a period of the factors `INTEREST`, `MARGIN` and `BORROW`.

    Borrowing never costs less than cash earns, or it would pay to borrow for nothing.
    """
    margin = trading.margin_rate
    if isinstance(margin, float) and isinstance(cash, float) and margin < cash:
        raise InputError(f"--margin-rate {margin:g} is under --cash {cash:g}. Give at least that.")
    interest, borrow = growth_at(cash), np.maximum(growth_at(trading.borrow_rate), 1.0)
    on_margin = interest if margin is None else np.maximum(growth_at(margin), interest)
    return np.column_stack([interest, on_margin, borrow])


def from_close(market: Market, first: int, trading: Trading) -> Market:
    """The market from this close on, with what these rules need to know of the closes before."""
    if first and trading.impact:
        known = Panel(market.illiquidity, "last")
        market = replace(market, panels={**market.panels, ILLIQUIDITY: known})
    return market.rows(slice(first, None)) if first else market


def check_capital(trading: Trading) -> None:
    for name in ("contribute", "fee", "min_trade", "impact") if trading.capital is None else ():
        if getattr(trading, name):
            raise InputError(f"{option(name)} depends on the account's size. Add --capital.")
