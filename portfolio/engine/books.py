"""An account in compiled code. The loop calls it by address, as it does its limits.

So a strategy is compiled once for all accounts, and an account once for all limits.
"""

from collections.abc import Callable
from copy import copy
from functools import cache
from typing import NamedTuple

from numba.core import types

from portfolio import jit
from portfolio.arrays import Flags, Floats
from portfolio.engine.account import METHODS, Account, mark_to_market, roll, submit
from portfolio.engine.brokerage import account as brokerage
from portfolio.engine.brokerage.signed import SignedLimits
from portfolio.engine.day import DayFields
from portfolio.engine.feed import Feed
from portfolio.engine.setup import Setup
from portfolio.engine.target import Limits, NoLimits, OrderTerms
from portfolio.settings.trading import Trading

_INT, _FLOATS, _FLAGS = types.int64, types.float64[::1], types.boolean[::1]
_UNIVERSE, WEIGHTS = _FLAGS.copy(readonly=True), _FLOATS.copy(readonly=True)
DAY = _INT, _FLOATS, _FLOATS, _FLAGS, _UNIVERSE, _UNIVERSE
CALLS = _MARK_TO_MARKET, _SUBMIT, _ROLL = (
    jit.MethodType(types.Tuple(DAY), (_INT,)),
    jit.MethodType(types.boolean, (_INT, WEIGHTS, types.boolean)),
    jit.MethodType(types.boolean, (_INT, WEIGHTS)),
)
_CHANGE_UNIVERSE = jit.MethodType(types.none, (_UNIVERSE,))
_FIT = jit.MethodType(types.boolean, (_FLOATS, _INT))
_CUT = jit.MethodType(types.boolean, (_FLOATS, _FLOATS, _FLAGS, types.float64))


class LimitCalls(NamedTuple):
    change_universe: Callable[[Flags], None]
    fit: Callable[[Floats, int], bool]
    cut: Callable[[Floats, Floats, Flags, float], bool]

    @property
    def _numba_type_(self) -> types.Type:
        return _LIMIT_CALLS


_LIMIT_CALLS = types.NamedTuple((_CHANGE_UNIVERSE, _FIT, _CUT), LimitCalls)


def _packed(limits: NoLimits) -> tuple[NoLimits, LimitCalls]:
    struct = jit.pack(limits, LimitCalls._fields)
    return struct, LimitCalls(
        jit.method_of(struct, _change_universe, _CHANGE_UNIVERSE),
        jit.method_of(struct, _fit, _FIT),
        jit.method_of(struct, _cut, _CUT),
    )


@cache
def _no_limits() -> tuple[NoLimits, LimitCalls]:
    """`NoLimits` has no state, so all accounts share one."""
    return _packed(NoLimits())


class Books:
    """The arrays of `account` are kept up to date. Its numbers are not, until `write_back`."""

    def __init__(self, account: Account) -> None:
        self.account, stand_in = account, copy(account)
        self._limits, calls = _packed(account.limits) if account.has_limits else _no_limits()
        vars(stand_in)["limits"] = calls
        self.struct = jit.pack(stand_in, [*vars(account), *METHODS])
        self.mark_to_market: Callable[[int], DayFields]
        self.mark_to_market = jit.method_of(self.struct, mark_to_market, _MARK_TO_MARKET)
        self.submit: Callable[[int, Floats, bool], bool]
        self.submit = jit.method_of(self.struct, submit, _SUBMIT)
        self.calls = self.mark_to_market, self.submit, jit.method_of(self.struct, roll, _ROLL)

    def write_back(self) -> None:
        limits = self.account.limits
        jit.write_back(limits, self._limits)
        jit.write_back(self.account, self.struct)
        self.account.limits = limits

    def __reduce__(self) -> tuple[type["Books"], tuple[Account]]:
        return Books, (self.account,)


def open_books(
    setup: Setup,
    feed: Feed,
    trading: Trading,
    terms: OrderTerms,
    keeps_trades: bool = False,
) -> Books:
    """The books of an `Account`, or of a `Brokerage` if these rules need one."""
    margin, limits = None if terms.is_unleveraged else setup.margin, NoLimits()
    if margin:
        limits = SignedLimits(margin)
    elif setup.limits:
        limits = Limits(setup.limits)
    kind = brokerage.Brokerage if brokerage.is_needed(feed, trading, bool(margin)) else Account
    rates = setup.cost_rates
    return Books(kind(feed, trading, terms, rates, limits, setup.cash, keeps_trades))


@jit.addressed
def _change_universe(limits: NoLimits, universe: Flags) -> None:
    limits.change_universe(universe)


@jit.addressed
def _fit(limits: NoLimits, target: Floats, kind: int) -> bool:
    return limits.fit(target, kind)


@jit.addressed
def _cut(limits: NoLimits, target: Floats, held: Floats, closed: Flags, wealth: float) -> bool:
    return limits.cut(target, held, closed, wealth)
