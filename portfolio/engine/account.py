"""The account: positions, cash, orders and trades. Every rule of bookkeeping is here, once.

Holdings are fractions of current wealth, and each period records only its own growth, so
nothing here can overflow.
"""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Codes, Floats, Ints
from portfolio.engine.day import CompiledDay
from portfolio.engine.schedule import AT_ONCE, CANCELS, OPENS, RESTATED, SCHEDULED
from portfolio.engine.target import (
    BUY_AND_HOLD,
    PARTIAL,
    PROPORTIONAL,
    ROUNDING,
    Limits,
    NoLimits,
    OrderTerms,
    distance,
    mark_bought,
    within_universe,
    write_portfolio,
)
from portfolio.engine.trade import size_trade
from portfolio.jit import Part, allocating, kernel
from portfolio.market.listing import OUTSIDE
from portfolio.market.states import CLOSED, OPEN
from portfolio.settings.trading import Trading
from portfolio.solvers.polytope import Polytope
from portfolio.solvers.vectors import copy_into, total_of

NONE = -1
# Even unclipped, no ratio is below this, so that its logarithm and reciprocal exist.
LEAST_RATIO = 1e-50
# What a decision was.
NO_TRADE, ORDER, WITHIN_BAND = 0, 1, 2
# What happened at a close, forced sales aside.
NOT_DUE, DUE, TRADED = 0, 1, 2
# Whether an asset's opening makes up a trade: no, yes, or yes if it enters by its deadline.
_SETTLED, _OWED, _AWAITED = 0, 1, 2


class Feed(NamedTuple):
    """What an account is fed: the whole history, or a block of it that is rewritten as it goes.

    Row k of `relatives` runs from the close in row k of `status` and `events` to the next.
    """

    relatives: Floats
    status: Codes
    events: Codes
    deadlines: Ints
    """For each asset, the last close at which its entering makes up the first purchase."""
    statement: Floats | None = None
    """The holdings for a `RESTATED` close. What they leave of 1 waits."""


class Account(Part, compiled=True):
    """`held` has each asset's share of wealth. The rest, `waiting`, earns what `cash` does.

    With `lends_day`, a day's arrays are the account's own, for code that neither keeps nor changes
    them. That spares making three each period.
    """

    lends_arrays = True

    def __init__(
        self,
        feed: Feed,
        trading: Trading,
        terms: OrderTerms,
        rates: Floats,
        limits: Polytope | None,
        cash: int,
        keeps_trades: bool,
        lends_day: bool,
    ) -> None:
        rows, n = feed.relatives.shape
        self.relatives, self.status, self.events, self.deadlines = feed[:4]
        self.statement = np.zeros(n) if feed.statement is None else feed.statement
        self.rates, self.cash, self.lag = rates, cash, trading.lag
        self.floor = max(1 / trading.clip, LEAST_RATIO)
        self.kind, self.band = terms.kind, float(terms.band)
        self.limits = NoLimits() if limits is None else Limits(limits)
        self.has_limits, self.has_costs = limits is not None, bool(rates.any())
        # Among assets that never change, a decision needs fitting only once, however it is booked.
        is_projected = self.has_limits and self.kind in (PROPORTIONAL, PARTIAL)
        is_whole_run = rows > 1 and not (self.events[1:] & OPENS).any()
        self.fits_decisions = is_projected and is_whole_run and bool(self.status.max() < OUTSIDE)

        self.t, self.ratios, self.lends_day = 0, np.empty(n), lends_day
        self.held, self.waiting = np.zeros(n), 1.0
        self.universe, self.tradable, self.closed = (np.full(n, k < 2) for k in range(3))
        self.universe.flags.writeable = False
        self.previous_universe = self.universe
        self.are_all_open, self.has_just_changed, self.may_have_news = True, False, True

        # Close t's decision is in row t, wrapping around if the run outlasts the block.
        self.decisions = np.empty((max(rows, self.lag) + 1, n))
        self.verdicts = np.zeros(len(self.decisions), np.int8)
        self.order, self.target, self.on_its_way = np.zeros(n), np.zeros(n), np.zeros(n)
        # The closes at which were made: the newest order, the newest due, and the last filled.
        self.newest, self.due, self.filled = NONE, NONE, NONE
        self.is_pending = False
        self.owed, self.owes = np.zeros(n, np.int8), False
        self.bought = np.zeros(n, bool)

        self.weights = np.empty((rows + 1, n))
        self.waited = np.empty(rows + 1)
        self.growth = np.empty(rows)
        self.cost, self.turnover = np.zeros(rows + 1), np.zeros(rows + 1)
        self.decided = np.zeros(rows + 1, np.int64)
        self.outcomes = np.zeros(rows + 1, np.int8)
        self.keeps_trades, self.trades = keeps_trades, np.zeros(((rows + 1) * keeps_trades, n))


@kernel
def mark_to_market(account: Account, row: int) -> CompiledDay:
    """Let prices move from this row's close to the next, and describe that close."""
    held, relatives, status = account.held, account.relatives, account.status
    n = len(held)
    interest = 1.0 if account.cash == NONE else relatives[row, account.cash]
    growth = account.waiting * interest
    for i in range(n):
        growth += held[i] * relatives[row, i]
    account.growth[row] = growth * (1.0 - account.cost[row])
    if growth > 0.0:
        scale = 1.0 / growth
        for i in range(n):
            held[i] *= relatives[row, i] * scale
        account.waiting *= interest * scale
    account.t += 1

    changes = np.int8(0)
    for i in range(n):
        changes = np.int8(changes | (status[row, i] ^ status[row + 1, i]))
    if changes or account.has_just_changed:
        _read_status(account, row + 1)
    if account.events[row + 1] & RESTATED:
        _restate(account, account.events[row + 1])

    ratios, shown, tradable, floor = account.ratios, held, account.tradable, account.floor
    if not account.lends_day:
        ratios, tradable = np.empty(n), np.empty(n, np.bool_)
        copy_into(tradable, account.tradable)
    if not account.lends_day or account.waiting != 0.0:
        shown = np.empty(n)
        _show_holdings(account, shown)
    for i in range(n):
        ratios[i] = relatives[row, i] if relatives[row, i] > floor else floor
    t = account.t
    return CompiledDay(t, t, ratios, shown, tradable, account.universe, account.previous_universe)


@kernel
def submit(account: Account, row: int, weights: Floats, is_held_array: bool) -> bool:
    """Take the decision made at this row's close, and trade what is due. False if it is invalid.

    Handing back `day.held` unchanged is no order, so it causes no trade even after a lag.
    """
    held, decisions, event = account.held, account.decisions, account.events[row]
    t, kind = account.t, account.kind
    slot = t if t < len(decisions) else t % len(decisions)
    if t == 0:
        _read_status(account, row)
    if not write_portfolio(decisions, slot, weights, kind):
        return False
    is_order = kind == BUY_AND_HOLD or not (is_held_array and _is_shown(account, weights))
    if event & OPENS:
        _start_in_cash(account)
    if account.fits_decisions and is_order:
        account.limits.fit(decisions[slot], kind)
    is_within_band = is_order and account.band > 0.0 and _is_within_band(account, decisions[slot])
    account.verdicts[slot] = WITHIN_BAND if is_within_band else ORDER if is_order else NO_TRADE
    _take_order(account, event, slot)

    account.cost[row] = account.turnover[row] = 0.0
    is_scheduled, is_made_up = (event & SCHEDULED) != 0, account.owes and _settle_owed(account)
    outcome = DUE if is_scheduled or is_made_up else NOT_DUE
    is_filled = account.due != NONE and (is_made_up or (is_scheduled and account.is_pending))
    if is_filled:
        account.filled, account.is_pending = account.due, False
        if is_scheduled and not account.are_all_open:
            _owe_what_is_closed(account)
    if is_filled and (kind != BUY_AND_HOLD or _has_news(account)):
        _aim(account, account.order)
        outcome = TRADED
    elif outcome == DUE and account.has_limits and _aim_at_limits(account):
        outcome = TRADED
    if outcome == TRADED:
        _trade(account, row)
    elif not account.are_all_open:
        _sell_what_has_left(account, row)

    account.outcomes[row], account.decided[row] = outcome, account.filled
    record = account.weights
    for i in range(len(held)):
        record[row, i] = held[i]
    account.waited[row] = account.waiting
    if account.cash != NONE:
        record[row, account.cash] += account.waiting
    return True


@kernel
def periods_played(account: Account) -> int:
    return account.t


@allocating
def _read_status(account: Account, row: int) -> None:
    """A strategy may keep a universe, so a new one gets a new array."""
    status, tradable, closed = account.status[row], account.tradable, account.closed
    before, bought, n = account.universe, account.bought, len(tradable)
    universe, changes, not_open = np.empty(n, np.bool_), 0, 0
    for i in range(n):
        universe[i], tradable[i], closed[i] = (
            status[i] != OUTSIDE,
            status[i] == OPEN,
            status[i] == CLOSED,
        )
    for i in range(n):
        changes += universe[i] != before[i]
        not_open += not tradable[i]
    account.previous_universe, account.has_just_changed = before, changes > 0
    account.are_all_open, account.may_have_news = not_open == 0, True
    if changes:
        for i in range(n):
            bought[i] &= universe[i]
        account.universe = universe
        account.limits.change_universe(account.universe)


@allocating
def _restate(account: Account, event: int) -> None:
    account.waiting = 1.0
    for i in range(len(account.held)):
        account.held[i] = account.statement[i]
        account.waiting -= account.statement[i]
    if abs(account.waiting) < ROUNDING:
        account.waiting = 0.0
    if event & CANCELS:
        account.newest, account.due, account.is_pending = NONE, NONE, False


@allocating
def _start_in_cash(account: Account) -> None:
    for i in range(len(account.held)):
        account.held[i], account.bought[i], account.owed[i] = 0.0, False, _SETTLED
    account.waiting, account.newest, account.owes = 1.0, NONE, False


@allocating
def _show_holdings(account: Account, shown: Floats) -> None:
    """As weights that sum to 1: what waits is in the cash asset, or else left out."""
    copy_into(shown, account.held)
    if account.waiting == 0.0:
        return
    if account.cash != NONE:
        shown[account.cash] = max(shown[account.cash] + account.waiting, 0.0)
    if not total_of(shown):
        copy_into(shown, account.previous_universe)
    scale = 1.0 / max(total_of(shown), LEAST_RATIO)
    for i in range(len(shown)):
        shown[i] = shown[i] * scale if scale < 1 / LEAST_RATIO else 1.0 / len(shown)


@allocating
def _is_shown(account: Account, weights: Floats) -> bool:
    shown, changes = account.held, 0
    if account.waiting != 0.0:
        shown = account.target
        _show_holdings(account, shown)
    for i in range(len(weights)):
        changes += weights[i] != shown[i]
    return changes == 0


@allocating
def _is_within_band(account: Account, weights: Floats) -> bool:
    """Of the holdings; or, while an order is on its way or is yet to be made up, of that."""
    _aim(account, weights)
    is_coming = account.newest > account.filled or (account.is_pending and account.newest != NONE)
    for i in range(len(weights) if account.owes and account.newest != NONE else 0):
        is_coming |= account.owed[i] == _OWED
    if distance(account.target, account.on_its_way if is_coming else account.held) <= account.band:
        return True
    account.newest = account.t
    copy_into(account.on_its_way, account.target)
    return False


@allocating
def _take_order(account: Account, event: int, newest: int) -> None:
    """Make the decision that has waited out the lag the one that is due, if it is an order."""
    decisions, verdicts, order = account.decisions, account.verdicts, account.order
    made = account.t if event & AT_ONCE else max(account.t - account.lag, 0)
    slot = newest if made == account.t else made % len(decisions)
    # Until the first decisions arrive, a strategy that trades is kept at its starting weights.
    is_order = verdicts[slot if made else newest] == ORDER
    if event & OPENS:
        is_order |= not account.is_pending or verdicts[slot] == WITHIN_BAND
    if is_order:
        account.due, account.is_pending = made, True
        for i in range(len(order)):
            order[i] = decisions[slot, i]


@allocating
def _settle_owed(account: Account) -> bool:
    """Whether an asset that a trade missed has opened."""
    owed, deadlines, t = account.owed, account.deadlines, account.t
    tradable, closed, opened, left = account.tradable, account.closed, 0, 0
    for i in range(len(owed)):
        is_wanted = (owed[i] == _OWED) | ((owed[i] == _AWAITED) & (t <= deadlines[i]))
        is_awaited = is_wanted & (owed[i] == _AWAITED) & ~tradable[i]
        opened += is_wanted & tradable[i]
        owed[i] = _OWED if is_wanted & closed[i] else _AWAITED if is_awaited else _SETTLED
        left += owed[i]
    account.owes = left > 0
    return opened > 0


@allocating
def _owe_what_is_closed(account: Account) -> None:
    owed, deadlines, t = account.owed, account.deadlines, account.t
    tradable, closed, left = account.tradable, account.closed, 0
    for i in range(len(owed)):
        is_awaited = ~tradable[i] & (t <= deadlines[i])
        owed[i] = _OWED if closed[i] else _AWAITED if is_awaited else _SETTLED
        left += owed[i]
    account.owes = left > 0


@allocating
def _has_news(account: Account) -> bool:
    """Whether buy and hold has a newcomer to buy, a leaver to replace or money to put back."""
    if not account.may_have_news and account.waiting == 0.0:
        return False
    held, universe, tradable, bought = (
        account.held,
        account.universe,
        account.tradable,
        account.bought,
    )
    news, account.may_have_news = int(account.waiting != 0.0), False
    for i in range(len(held)):
        news += (tradable[i] & ~bought[i]) | (~universe[i] & (held[i] > 0.0))
    return news > 0


@allocating
def _aim(account: Account, weights: Floats) -> None:
    """Set `target` to what these weights may hold now."""
    target, kind = account.target, account.kind
    if account.are_all_open and kind != BUY_AND_HOLD:
        copy_into(target, weights)
    else:
        flags = account.universe, account.tradable, account.bought
        within_universe(kind, weights, account.held, flags[0], flags[1], flags[2], target)
    if account.has_limits and not account.fits_decisions:
        account.limits.fit(target, kind)


@allocating
def _aim_at_limits(account: Account) -> bool:
    """Whether the holdings have drifted past a limit. A band tolerates that too."""
    _aim_at_holdings(account)
    return account.band == 0.0 and account.limits.fit(account.target, PROPORTIONAL)


@allocating
def _aim_at_holdings(account: Account) -> None:
    held, universe, target = account.held, account.universe, account.target
    for i in range(len(held)):
        target[i] = held[i] if universe[i] else 0.0


@allocating
def _trade(account: Account, row: int) -> None:
    """Take each open asset to its `target` share of the wealth that the costs leave."""
    held, target, closed = account.held, account.target, account.closed
    wealth, cost = 1.0, 0.0
    for _ in range(100 if account.has_costs or not account.are_all_open else 0):
        wealth, cost = size_trade(target, held, closed, account.rates, account.are_all_open)
        # A cut changes the costs a little, and with them the closed positions' shares.
        if account.are_all_open or not (
            account.has_limits and account.limits.cut(target, held, closed, 1.0 - cost)
        ):
            break
    if account.kind == BUY_AND_HOLD:
        mark_bought(account.bought, account.universe, account.tradable)
    _move(account, row, wealth, cost)


@allocating
def _sell_what_has_left(account: Account, row: int) -> None:
    if account.has_just_changed:
        held, universe, rates, cost = account.held, account.universe, account.rates, 0.0
        for i in range(len(held)):
            cost += 0.0 if universe[i] else rates[i] * held[i]
        _aim_at_holdings(account)
        _move(account, row, 1.0, cost)


@allocating
def _move(account: Account, row: int, wealth: float, cost: float) -> None:
    """Give each open asset its `target` share of `wealth`, pay `cost`, and record that."""
    held, target, cash = account.held, account.target, account.cash
    if wealth != 1.0 or not account.are_all_open:
        closed = account.closed
        for i in range(len(held)):
            target[i] = held[i] if closed[i] else wealth * target[i]
    invested, traded = 0.0, 0.0
    for i in range(len(held) - (cash != NONE)):
        invested += target[i]
        traded += abs(target[i] - held[i])
    invested += 0.0 if cash == NONE else target[cash]
    waiting = 1.0 - cost - invested
    waiting = waiting if abs(waiting) > ROUNDING else 0.0
    if account.keeps_trades:
        trades = account.trades
        for i in range(len(held)):
            trades[row, i] = target[i] - held[i]
        if cash != NONE:
            trades[row, cash] += waiting - account.waiting
    scale = 1.0 / (invested + waiting)
    for i in range(len(held)):
        held[i] = target[i] * scale
    account.waiting = waiting * scale
    account.cost[row], account.turnover[row] = cost, traded
