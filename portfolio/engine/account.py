"""The account: its positions and record, and what happens to them at each close.

Holdings are fractions of current wealth, and each period records only its own growth, so
nothing here can overflow.
"""

import numpy as np

from portfolio.arrays import Floats
from portfolio.engine import trade
from portfolio.engine.day import DayFields
from portfolio.engine.feed import Feed
from portfolio.engine.pending import (
    DUE,
    NO_TRADE,
    NONE,
    NOT_DUE,
    ORDER,
    SETTLED,
    TRADED,
    WITHIN_BAND,
    aim,
    aim_at_limits,
    has_news,
    is_within_band,
    owe_what_is_closed,
    settle_owed,
    take_order,
)
from portfolio.engine.schedule import CANCELS, OPENS, RESTATED, SCHEDULED, is_every_close
from portfolio.engine.target import (
    BUY_AND_HOLD,
    PARTIAL,
    PROPORTIONAL,
    ROUNDING,
    NoLimits,
    OrderTerms,
    write_portfolio,
)
from portfolio.jit import Part, allocating, in_place, inner, kernel, prefetch_row
from portfolio.market.listing import OUTSIDE
from portfolio.market.states import CLOSED, OPEN
from portfolio.settings.trading import Trading
from portfolio.solvers.vectors import copy_into, total_of

# Even unclipped, no ratio is below this, so that its logarithm and reciprocal exist.
LEAST_RATIO = 1e-50
METHODS = "accept", "show", "execute", "move_prices"
"""Those of an account that the kernels here call."""


def floor_of(trading: Trading) -> float:
    """The least ratio that a strategy is shown."""
    return max(1 / trading.clip, LEAST_RATIO)


class Account(Part, compiled=True):
    """`held` has each asset's share of wealth. The rest, `waiting`, earns what `cash` does.

    A day's arrays are the account's own, so code that may keep or change them needs copies.
    """

    lends_arrays = True

    def __init__(
        self,
        feed: Feed,
        trading: Trading,
        terms: OrderTerms,
        rates: Floats,
        limits: NoLimits,
        cash: int,
        keeps_trades: bool,
    ) -> None:
        rows, n = feed.relatives.shape
        self.relatives, self.status, self.events, self.deadlines = feed[:4]
        self.statement = np.zeros(n) if feed.statement is None else feed.statement.holdings
        self.rates, self.cash, self.lag = rates, cash, trading.lag
        self.floor = floor_of(trading)
        self.kind, self.band = terms.kind, float(terms.band)
        self.limits, self.has_limits = limits, type(limits) is not NoLimits
        self.has_costs = bool(rates.any())
        # Among assets that never change, a decision needs fitting only once, however it is booked.
        is_projected = self.has_limits and self.kind in (PROPORTIONAL, PARTIAL)
        is_whole_run = rows > 1 and not (self.events[1:] & OPENS).any()
        worst = self.status.max() if rows > 1 else OUTSIDE
        self.fits_decisions = is_projected and is_whole_run and bool(worst < OUTSIDE)
        self.is_always_open = bool(worst == OPEN)
        self.buys_as_decided = (
            type(self) is Account and self.kind == PROPORTIONAL and not keeps_trades
        ) and (self.fits_decisions or not self.has_limits)

        self.t, self.ratios, self.shown = 0, np.empty(n), np.empty(n)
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

        # If every decision is held at once, one table is the record of both.
        is_prompt = not (self.lag or self.band) and is_every_close(self.events)
        self.has_one_table = self.buys_as_decided and self.is_always_open and is_prompt
        self.weights = self.decisions if self.has_one_table else np.empty((rows + 1, n))
        self.waited, self.growth = np.zeros(rows + 1), np.empty(rows)
        self.cost, self.turnover = np.zeros(rows + 1), np.zeros(rows + 1)
        self.decided = np.zeros(rows + 1, np.int64)
        self.outcomes = np.zeros(rows + 1, np.int8)
        self.keeps_trades, self.trades = keeps_trades, np.zeros(((rows + 1) * keeps_trades, n))

    def accept(self, slot: int, weights: Floats) -> bool:
        """Store a decision. False if it is invalid."""
        return write_portfolio(self.decisions, slot, weights, self.kind)

    def show(self, shown: Floats) -> None:
        """Fill in the holdings as the strategy sees them."""
        show_as_portfolio(self, shown)

    def execute(self, row: int, outcome: int) -> int:
        """Carry out and record what this close calls for, and return the outcome."""
        trade.execute(self, row, outcome)
        return outcome

    def move_prices(self, row: int) -> None:
        """From this row's close to the next."""
        trade.move_prices(self, row, self.held)


@kernel
def mark_to_market(account: Account, row: int) -> DayFields:
    """Let prices move from this row's close to the next, and describe that close."""
    shown, status = account.held, account.status
    n = len(shown)
    account.move_prices(row)
    account.t += 1

    changes = np.int8(0)
    for i in range(0 if account.is_always_open else n):
        changes = np.int8(changes | (status[row, i] ^ status[row + 1, i]))
    if changes or account.has_just_changed:
        _read_status(account, row + 1)
    if account.events[row + 1] & RESTATED:
        _restate(account, account.events[row + 1])

    if account.waiting != 0.0:
        shown = account.shown
        account.show(shown)
    _clip(account, row, account.ratios)
    universes = account.universe, account.previous_universe
    return (account.t, account.ratios, shown, account.tradable, *universes)


@kernel
def submit(account: Account, row: int, weights: Floats, is_held_array: bool) -> bool:
    """Take the decision made at this row's close, and trade what is due. False if it is invalid.

    Handing back `day.held` unchanged is no order, so it causes no trade even after a lag.
    """
    decisions, event = account.decisions, account.events[row]
    t, kind = account.t, account.kind
    slot = t if t < len(decisions) else t % len(decisions)
    if t == 0:
        _read_status(account, row)
    if not account.accept(slot, weights):
        return False
    is_order = kind == BUY_AND_HOLD or not (is_held_array and _is_shown(account, weights))
    if event & OPENS:
        _start_in_cash(account)
    if account.fits_decisions and is_order:
        account.limits.fit(decisions[slot], kind)
    is_near = is_order and account.band > 0.0 and is_within_band(account, decisions[slot])
    account.verdicts[slot] = WITHIN_BAND if is_near else ORDER if is_order else NO_TRADE
    take_order(account, event, slot)

    is_scheduled, is_made_up = (event & SCHEDULED) != 0, account.owes and settle_owed(account)
    outcome = DUE if is_scheduled or is_made_up else NOT_DUE
    is_filled = account.due != NONE and (is_made_up or (is_scheduled and account.is_pending))
    if is_filled:
        account.filled, account.is_pending = account.due, False
        if is_scheduled and not account.are_all_open:
            owe_what_is_closed(account, (event & OPENS) != 0)
    account.decided[row] = account.filled
    if is_filled and account.buys_as_decided and account.are_all_open:
        trade.rebalance(account, row, decisions[slot] if account.has_one_table else account.order)
        account.outcomes[row] = TRADED
        return True
    if is_filled and (kind != BUY_AND_HOLD or has_news(account)):
        aim(account, account.order)
        outcome = TRADED
    elif outcome == DUE and account.has_limits and aim_at_limits(account):
        outcome = TRADED
    account.outcomes[row] = account.execute(row, outcome)
    return True


@in_place
def roll(account: Account, row: int, weights: Floats) -> bool:
    """`submit` and then `mark_to_market`, in the day's own arrays, for an order held at once.

    False, with nothing done, unless the account has one table and the close is a usual one.
    """
    t, decisions = account.t, account.decisions
    is_usual = account.has_one_table and account.events[row] == SCHEDULED
    if not (is_usual and write_portfolio(decisions, t, weights, PROPORTIONAL)):
        return False
    if account.fits_decisions:
        account.limits.fit(decisions[t], PROPORTIONAL)
    account.verdicts[t], account.outcomes[row] = ORDER, TRADED
    account.due = account.filled = account.decided[row] = t
    prefetch_row(account.relatives, row)
    trade.pay_for(account, row, decisions[t])
    trade.move_prices(account, row, decisions[t])
    account.t += 1
    _clip(account, row, account.ratios)
    prefetch_row(decisions, t + 1)
    return True


@kernel
def periods_played(account: Account) -> int:
    return account.t


@inner
def _clip(account: Account, row: int, ratios: Floats) -> None:
    relatives, floor = account.relatives, account.floor
    for i in range(len(ratios)):
        ratios[i] = relatives[row, i] if relatives[row, i] > floor else floor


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


@inner
def _restate(account: Account, event: int) -> None:
    account.waiting = 1.0
    for i in range(len(account.held)):
        account.held[i] = account.statement[i]
        account.waiting -= account.statement[i]
    if abs(account.waiting) < ROUNDING:
        account.waiting = 0.0
    if event & CANCELS:
        account.newest, account.due, account.is_pending = NONE, NONE, False


@inner
def _start_in_cash(account: Account) -> None:
    for i in range(len(account.held)):
        account.held[i], account.bought[i], account.owed[i] = 0.0, False, SETTLED
    account.waiting, account.newest, account.owes = 1.0, NONE, False


@inner
def show_as_portfolio(account: Account, shown: Floats) -> None:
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


@inner
def _is_shown(account: Account, weights: Floats) -> bool:
    shown, changes = account.held, 0
    if account.waiting != 0.0:
        shown = account.target
        account.show(shown)
    for i in range(len(weights)):
        changes += weights[i] != shown[i]
    return changes == 0
