"""Moving an account's holdings: by trades, by forced sales and with prices."""

from typing import TYPE_CHECKING

from portfolio.arrays import Flags, Floats
from portfolio.engine.pending import NONE, TRADED, aim_at_holdings
from portfolio.engine.sizing import size_trade, solve
from portfolio.engine.target import BUY_AND_HOLD, ROUNDING, mark_bought
from portfolio.jit import inner
from portfolio.solvers.vectors import copy_into

if TYPE_CHECKING:
    from portfolio.engine.account import Account


@inner
def move_prices(account: "Account", row: int, start: Floats) -> None:
    """From holding `start`, which is `held` unless an order has only been paid for."""
    held, relatives = account.held, account.relatives
    interest = 1.0 if account.cash == NONE else relatives[row, account.cash]
    growth = account.waiting * interest
    for i in range(len(held)):
        growth += start[i] * relatives[row, i]
    account.growth[row] = growth * (1.0 - account.cost[row])
    if growth > 0.0:
        scale = 1.0 / growth
        for i in range(len(held)):
            held[i] = start[i] * (relatives[row, i] * scale)
        account.waiting *= interest * scale
    else:
        copy_into(held, start)


@inner
def pay_for(account: "Account", row: int, order: Floats) -> None:
    """The usual trade: the order is a whole portfolio and all is open, so it is what is held."""
    held, wealth, traded = account.held, 1.0, 0.0
    if account.has_costs:
        wealth = solve(1.0, 1.0, order, held, None, account.rates, None)
    for i in range(len(held) - (account.cash != NONE)):
        traded += abs(wealth * order[i] - held[i])
    account.cost[row], account.turnover[row], account.waiting = 1.0 - wealth, traded, 0.0


@inner
def rebalance(account: "Account", row: int, order: Floats) -> None:
    pay_for(account, row, order)
    copy_into(account.held, order)
    if not account.has_one_table:
        record_holdings(account, row, order, 0.0)


@inner
def execute(account: "Account", row: int, outcome: int) -> None:
    """Trade to the `target` if that is the outcome, and otherwise sell what has left."""
    held, target, closed = account.held, account.target, account.closed
    wealth, cost, is_forced = 1.0, 0.0, account.has_just_changed and not account.are_all_open
    if outcome == TRADED:
        if account.has_costs or not account.are_all_open:
            wealth, cost = size(account, target, closed, account.are_all_open, None, 1.0, 1.0)
        if account.kind == BUY_AND_HOLD:
            mark_bought(account.bought, account.universe, account.tradable)
    elif is_forced:
        universe, rates = account.universe, account.rates
        for i in range(len(held)):
            cost += 0.0 if universe[i] else rates[i] * held[i]
        aim_at_holdings(account)
    if wealth != 1.0 or (outcome == TRADED and not account.are_all_open):
        for i in range(len(held)):
            target[i] = held[i] if closed[i] else wealth * target[i]
    account.cost[row] = cost
    is_moved = outcome == TRADED or is_forced
    account.turnover[row] = settle(account, row, target, cost, 1.0) if is_moved else 0.0
    record_holdings(account, row, held, account.waiting)


@inner
def size(
    account: "Account",
    target: Floats,
    closed: Flags,
    are_all_open: bool,
    impact: Floats | None,
    budget: float,
    gross: float,
) -> tuple[float, float]:
    """`size_trade`, with the target cut so that the closed positions fit in their groups too."""
    held, rates, wealth, cost = account.held, account.rates, budget, 0.0
    for _ in range(100):
        wealth, cost = size_trade(target, held, closed, are_all_open, rates, impact, budget, gross)
        # A cut changes the costs a little, and with them the closed positions' shares.
        if are_all_open or not (
            account.has_limits and account.limits.cut(target, held, closed, budget - cost)
        ):
            break
    return wealth, cost


@inner
def settle(account: "Account", row: int, after: Floats, spent: float, unit: float) -> float:
    """Move to these positions, with `spent` gone from the account. Returns the value traded.

    All are shares of the wealth before, and trades are recorded in multiples of `unit`.
    """
    held, cash = account.held, account.cash
    invested, traded = 0.0, 0.0
    for i in range(len(held) - (cash != NONE)):
        invested += after[i]
        traded += abs(after[i] - held[i])
    invested += 0.0 if cash == NONE else after[cash]
    waiting = 1.0 - spent - invested
    waiting = waiting if abs(waiting) > ROUNDING else 0.0
    if account.keeps_trades:
        trades = account.trades
        for i in range(len(held)):
            trades[row, i] += unit * (after[i] - held[i])
        if cash != NONE:
            trades[row, cash] += unit * (waiting - account.waiting)
    scale = 1.0 / (invested + waiting)
    for i in range(len(held)):
        held[i] = after[i] * scale
    account.waiting = waiting * scale
    return traded


@inner
def record_holdings(account: "Account", row: int, held: Floats, waiting: float) -> None:
    record = account.weights
    for i in range(len(held)):
        record[row, i] = held[i]
    account.waited[row] = waiting
    if account.cash != NONE:
        record[row, account.cash] += waiting
