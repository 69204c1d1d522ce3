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
    WEIGHT_TOLERANCE,
    Limits,
    NoLimits,
    OrderTerms,
    distance,
    is_portfolio,
    mark_bought,
    within_universe,
)
from portfolio.engine.trade import size_trade
from portfolio.jit import Part, allocating, kernel
from portfolio.market.listing import OUTSIDE
from portfolio.market.states import CLOSED, OPEN
from portfolio.settings.trading import Trading
from portfolio.solvers.polytope import Polytope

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
    """`held` has each asset's share of wealth. The rest, `waiting`, earns what `cash` does."""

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
        self.fits_decisions = self.has_limits and rows > 1 and bool(self.status.max() < OUTSIDE)

        self.t = 0
        self.held, self.waiting = np.zeros(n), 1.0
        self.universe, self.tradable, self.closed = (np.full(n, k < 2) for k in range(3))
        self.universe.flags.writeable = False
        self.previous_universe = self.universe
        self.are_all_open = True

        # Close t's decision is in row t, wrapping around if the run outlasts the block.
        self.decisions = np.empty((max(rows, self.lag) + 1, n))
        self.verdicts = np.zeros(len(self.decisions), np.int8)
        self.order, self.target, self.on_its_way = np.zeros(n), np.zeros(n), np.zeros(n)
        # The closes at which were made: the newest order, the newest due, and the last filled.
        self.newest, self.due, self.filled = NONE, NONE, NONE
        self.owed, self.owes = np.zeros(n, np.int8), False
        self.bought = np.zeros(n, bool)

        self.weights = np.empty((rows + 1, n))
        self.waited = np.empty(rows + 1)
        self.growth = np.empty(rows)
        self.cost, self.turnover = np.zeros(rows + 1), np.zeros(rows + 1)
        self.decided = np.zeros(rows + 1, np.int64)
        self.outcomes = np.zeros(rows + 1, np.int8)
        self.trades = np.zeros(((rows + 1) * keeps_trades, n))


@kernel
def open_account(account: Account, weights: Floats) -> bool:
    """Take the starting weights at row 0. False if they are invalid."""
    _read_status(account, 0)
    return submit(account, 0, weights, False)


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

    changes = 0
    for i in range(n):
        changes |= status[row, i] ^ status[row + 1, i]
    account.previous_universe = account.universe
    if changes:
        _read_status(account, row + 1)
    if account.events[row + 1] & RESTATED:
        _restate(account, account.events[row + 1])

    floor = account.floor
    ratios, shown, tradable = np.empty(n), np.empty(n), np.empty(n, np.bool_)
    for i in range(n):
        ratios[i] = relatives[row, i] if relatives[row, i] > floor else floor
    for i in range(n):
        tradable[i] = account.tradable[i]
    _show_holdings(account, shown)
    t, universes = account.t, (account.universe, account.previous_universe)
    return CompiledDay(t, t, ratios, shown, tradable, universes[0], universes[1])


@kernel
def submit(account: Account, row: int, weights: Floats, is_held_array: bool) -> bool:
    """Take the decision made at this row's close, and trade what is due. False if it is invalid.

    Handing back `day.held` unchanged is no order, so it causes no trade even after a lag.
    """
    held, event = account.held, account.events[row]
    if not is_portfolio(weights, len(held), account.kind):
        return False
    is_order = account.kind == BUY_AND_HOLD or not (is_held_array and _is_shown(account, weights))
    if event & OPENS:
        _start_in_cash(account)
    _note_decision(account, weights, is_order)
    _take_order(account, event)

    account.cost[row] = account.turnover[row] = 0.0
    is_made_up = account.owes and _settle_owed(account)
    is_scheduled = (event & SCHEDULED) != 0
    is_filled = account.due != NONE and (
        is_made_up or (is_scheduled and account.due != account.filled)
    )
    if is_filled:
        account.filled = account.due
        account.decided[row] = max(account.due, 0)
        if is_scheduled:
            _owe_what_is_closed(account)
    else:
        account.decided[row] = account.decided[max(row - 1, 0)]

    outcome = DUE if is_scheduled or is_made_up else NOT_DUE
    if (is_filled and _aim_at_order(account)) or (outcome == DUE and _aim_at_limits(account)):
        outcome = TRADED
        _trade(account, row)
    elif not account.are_all_open:
        _sell_what_has_left(account, row)
    account.outcomes[row] = outcome

    for i in range(len(held)):
        account.weights[row, i] = held[i]
    account.waited[row] = account.waiting
    if account.cash != NONE:
        account.weights[row, account.cash] += account.waiting
    return True


@kernel
def periods_played(account: Account) -> int:
    return account.t


@allocating
def _read_status(account: Account, row: int) -> None:
    status, n = account.status, len(account.held)
    universe, changes, not_open = np.empty(n, np.bool_), 0, 0
    for i in range(n):
        universe[i] = status[row, i] != OUTSIDE
        account.tradable[i], account.closed[i] = status[row, i] == OPEN, status[row, i] == CLOSED
        account.bought[i] &= universe[i]
        changes += universe[i] != account.universe[i]
        not_open += status[row, i] != OPEN
    account.are_all_open = not_open == 0
    if changes:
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
        account.newest = account.due = NONE


@allocating
def _start_in_cash(account: Account) -> None:
    account.waiting = 1.0
    for i in range(len(account.held)):
        account.held[i], account.bought[i], account.owed[i] = 0.0, False, _SETTLED
    account.newest, account.owes = NONE, False


@allocating
def _show_holdings(account: Account, shown: Floats) -> None:
    """As weights that sum to 1: what waits is in the cash asset, or else left out."""
    held, n = account.held, len(shown)
    for i in range(n):
        shown[i] = held[i]
    if account.waiting == 0.0:
        return
    if account.cash != NONE:
        shown[account.cash] = max(shown[account.cash] + account.waiting, 0.0)
    total, size = 0.0, 0
    for i in range(n):
        total += shown[i]
        size += account.previous_universe[i]
    for i in range(n):
        equal = account.previous_universe[i] / size if size else 1.0 / n
        shown[i] = shown[i] / total if total > 0.0 else equal


@allocating
def _is_shown(account: Account, weights: Floats) -> bool:
    _show_holdings(account, account.target)
    changes = 0
    for i in range(len(weights)):
        changes += weights[i] != account.target[i]
    return changes == 0


@allocating
def _note_decision(account: Account, weights: Floats, is_order: bool) -> None:
    decisions, n = account.decisions, len(weights)
    slot, total = account.t % len(decisions), 0.0
    for i in range(n):
        total += weights[i] if weights[i] > 0.0 else 0.0
    scale = 1.0 if account.kind >= PARTIAL and total < 1.0 - WEIGHT_TOLERANCE else 1.0 / total
    for i in range(n):
        decisions[slot, i] = weights[i] * scale if weights[i] > 0.0 else 0.0
    if account.fits_decisions and is_order and account.kind in (PROPORTIONAL, PARTIAL):
        account.limits.fit(decisions[slot], account.kind)

    verdict = ORDER if is_order else NO_TRADE
    if is_order and account.band > 0.0:
        _aim(account, decisions[slot])
        is_coming = account.newest > account.filled
        for i in range(n if account.owes and account.newest != NONE else 0):
            is_coming |= account.owed[i] == _OWED
        expected = account.on_its_way if is_coming else account.held
        if distance(account.target, expected) <= account.band:
            verdict = WITHIN_BAND
        else:
            account.newest = account.t
            for i in range(n):
                account.on_its_way[i] = account.target[i]
    account.verdicts[slot] = verdict


@allocating
def _take_order(account: Account, event: int) -> None:
    """Make the decision that has waited out the lag the one that is due, if it is an order."""
    decisions = account.decisions
    made = account.t if event & AT_ONCE else account.t - account.lag
    # Until the first decisions arrive, a strategy that trades is kept at its starting weights.
    slot, newest = max(made, 0) % len(decisions), account.t % len(decisions)
    is_order = account.verdicts[slot if made > 0 else newest] == ORDER
    if event & OPENS:
        is_order |= account.due == account.filled or account.verdicts[slot] == WITHIN_BAND
    if is_order:
        account.due = max(made, 0)
        account.filled = min(account.filled, account.due - 1)
        for i in range(len(account.order)):
            account.order[i] = decisions[slot, i]


@allocating
def _settle_owed(account: Account) -> bool:
    """Whether an asset that a trade missed has opened."""
    owed, has_opened, account.owes = account.owed, False, False
    for i in range(len(owed)):
        if owed[i] == _AWAITED and account.t > account.deadlines[i]:
            owed[i] = _SETTLED
        if owed[i] == _AWAITED and account.universe[i]:
            owed[i] = _OWED
        if owed[i] == _OWED and not account.closed[i]:
            has_opened |= account.tradable[i]
            owed[i] = _SETTLED
        account.owes |= owed[i] != _SETTLED
    return has_opened


@allocating
def _owe_what_is_closed(account: Account) -> None:
    account.owes = False
    for i in range(0 if account.are_all_open else len(account.owed)):
        is_awaited = not account.universe[i] and account.t <= account.deadlines[i]
        account.owed[i] = _OWED if account.closed[i] else _AWAITED if is_awaited else _SETTLED
        account.owes |= account.owed[i] != _SETTLED


@allocating
def _aim(account: Account, weights: Floats) -> None:
    """Set `target` to what these weights may hold now."""
    target, kind = account.target, account.kind
    if account.are_all_open and kind != BUY_AND_HOLD:
        for i in range(len(target)):
            target[i] = weights[i]
    else:
        flags = account.universe, account.tradable, account.bought
        within_universe(kind, weights, account.held, flags[0], flags[1], flags[2], target)
    if account.has_limits:
        account.limits.fit(target, kind)


@allocating
def _aim_at_order(account: Account) -> bool:
    """False if buy and hold has nothing to buy."""
    if account.kind != BUY_AND_HOLD:
        _aim(account, account.order)
        return True
    news = int(account.waiting != 0.0)
    for i in range(len(account.held)):
        news += account.tradable[i] & ~account.bought[i]
        news += ~account.universe[i] & (account.held[i] > 0.0)
    if news:
        _aim(account, account.order)
        mark_bought(account.bought, account.universe, account.tradable)
    return news > 0


@allocating
def _aim_at_limits(account: Account) -> bool:
    """Whether the holdings have drifted past a limit. A band tolerates that too."""
    if not account.has_limits or account.band > 0.0:
        return False
    for i in range(len(account.held)):
        account.target[i] = account.held[i] if account.universe[i] else 0.0
    return account.limits.fit(account.target, PROPORTIONAL)


@allocating
def _trade(account: Account, row: int) -> None:
    """Take each open asset to its `target` share of the wealth that the costs leave."""
    held, target, closed = account.held, account.target, account.closed
    wealth, cost = 1.0, 0.0
    if account.has_costs or not account.are_all_open:
        wealth, cost = size_trade(target, held, closed, account.rates)
    if account.has_limits and not account.are_all_open:
        for _ in range(100):  # A cut changes the costs a little, and so the closed shares.
            if not account.limits.cut(target, held, ~closed, 1.0 - cost):
                break
            wealth, cost = size_trade(target, held, closed, account.rates)
    _move(account, row, wealth, cost)


@allocating
def _sell_what_has_left(account: Account, row: int) -> None:
    held, cost, sold = account.held, 0.0, 0.0
    for i in range(len(held)):
        sold += 0.0 if account.universe[i] else held[i]
        cost += 0.0 if account.universe[i] else account.rates[i] * held[i]
    if sold > 0.0:
        for i in range(len(held)):
            account.target[i] = held[i] if account.universe[i] else 0.0
        _move(account, row, 1.0, cost)


@allocating
def _move(account: Account, row: int, wealth: float, cost: float) -> None:
    """Give each open asset its `target` share of `wealth`, pay `cost`, and record that."""
    held, target, closed, cash = account.held, account.target, account.closed, account.cash
    n, invested, traded = len(held), 0.0, 0.0
    for i in range(n):
        target[i] = held[i] if closed[i] else wealth * target[i]
    for i in range(n):
        invested += target[i]
        traded += 0.0 if i == cash else abs(target[i] - held[i])
    waiting = 1.0 - cost - invested
    waiting = waiting if abs(waiting) > ROUNDING else 0.0
    if len(account.trades):
        for i in range(n):
            account.trades[row, i] = target[i] - held[i]
        if cash != NONE:
            account.trades[row, cash] += waiting - account.waiting
    scale = 1.0 / (invested + waiting)
    for i in range(n):
        held[i] = target[i] * scale
    account.waiting = waiting * scale
    account.cost[row], account.turnover[row] = cost, traded
