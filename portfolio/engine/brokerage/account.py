"""The account for runs that need more than costs in proportion. Other runs never compile it."""

import numpy as np

from portfolio.arrays import Floats
from portfolio.engine.account import Account, show_as_portfolio
from portfolio.engine.brokerage import fills, signed
from portfolio.engine.brokerage.charges import ITEMS, Fee, Financing, Impact, Proportional
from portfolio.engine.feed import Feed
from portfolio.engine.pending import NONE
from portfolio.engine.target import NoLimits, OrderTerms, write_portfolio
from portfolio.settings.money import NEXT_OPEN
from portfolio.settings.trading import Trading


def is_needed(feed: Feed, trading: Trading, is_signed: bool) -> bool:
    has_money_rules = trading.contribute or trading.fee or trading.min_trade or trading.impact
    only_buys = feed.statement is not None and not feed.statement.may_sell
    shapes_orders = trading.max_turnover or trading.fill == NEXT_OPEN or only_buys
    return bool(is_signed or has_money_rules or shapes_orders)


class Brokerage(Account, compiled=True):
    """Its `balances`, `flows`, `paid` and `trades` are in money. Without capital it starts with 1.

    If it `is_signed`, the cash asset holds nothing of its own, and all cash, or the loan, waits.
    """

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
        super().__init__(feed, trading, terms, rates, limits, cash, keeps_trades)
        rows, n = feed.relatives.shape
        self.securities, self.opens = n - (cash != NONE), feed.opens
        self.proportional, self.fee = Proportional(rates), Fee(trading.fee)
        self.impact = Impact(trading.impact, feed.illiquidity, n)
        self.financing = Financing(feed.financing)
        self.is_signed = isinstance(limits, signed.SignedLimits)
        if self.is_signed:
            self.statement = np.where(np.arange(n) == cash, 0.0, self.statement)
        self.leverage, self.may_short = trading.leverage, trading.short
        self.capital, self.contribution = trading.capital or 1.0, trading.contribute
        self.min_trade, self.max_turnover = trading.min_trade, trading.max_turnover or np.inf
        self.sells = feed.statement is None or feed.statement.may_sell

        # This period so far: its event and flow, what costs have left, and the value traded.
        self.balance, self.event, self.flow, self.kept, self.traded = 0.0, 0, 0.0, 1.0, 0.0
        self.is_first_purchase = self.keeps_weights = self.awaits_open = False
        # The trade in hand. What is `shut` cannot be traded, and what is `frozen` will not be.
        self.least_order, self.allowance, self.may_sell = 0.0, np.inf, True
        self.shut, self.frozen = np.zeros(n, bool), np.zeros(n, bool)
        self.asked, self.after, self.moves = np.zeros(n), np.zeros(n), np.zeros(n)
        self.orders, self.floor_of_trade, self.step, self.start = np.zeros((4, self.securities))
        self.gaps, self.has_no_open = np.ones(n), np.zeros(n, bool)

        self.balances, self.flows = np.zeros(rows + 1), np.zeros(rows + 1)
        self.paid = np.zeros((rows + 1, len(ITEMS)))
        self.overnight = np.zeros((len(self.opens), self.securities))

    def accept(self, slot: int, weights: Floats) -> bool:
        if self.is_signed:
            return signed.accept(self, slot, weights)
        return write_portfolio(self.decisions, slot, weights, self.kind)

    def show(self, shown: Floats) -> None:
        if self.is_signed:
            signed.show(self, shown)
        else:
            show_as_portfolio(self, shown)

    def execute(self, row: int, outcome: int) -> int:
        return fills.execute(self, row, outcome)

    def move_prices(self, row: int) -> None:
        fills.move_prices(self, row)
