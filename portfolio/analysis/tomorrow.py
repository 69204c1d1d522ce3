"""What to hold next: the backtest's last close, played for the user's own account."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from portfolio.analysis import remarks
from portfolio.analysis.experiment import Experiment
from portfolio.arrays import Codes, Floats
from portfolio.engine import schedule
from portfolio.engine.backtest import Backtest, Replay
from portfolio.engine.feed import Statement
from portfolio.engine.pending import NOT_DUE, TRADED
from portfolio.engine.schedule import AT_ONCE, CANCELS, FLOWS, FUNDED, OPENS, RESTATED, SCHEDULED
from portfolio.engine.strategy import Strategy
from portfolio.engine.target import FIXED, OrderTerms
from portfolio.errors import InputError, counted
from portfolio.market import calendar, quotes
from portfolio.market.market import Market
from portfolio.market.periods import is_shared_day
from portfolio.market.states import CLOSED, GRACE_CLOSES, OPEN
from portfolio.settings.money import NEXT_OPEN
from portfolio.settings.trading import NEVER, Span, Trading
from portfolio.settings.wording import worded
from portfolio.strategies.parts.nesting import is_all_built_in

_NOUNS = {"daily": "day", "weekly": "week", "monthly": "month", "quarterly": "quarter"}


class Position(NamedTuple):
    """The user's account at the last close."""

    values: Floats
    """Of each security."""
    cash: float
    new_money: float
    may_sell: bool

    @property
    def wealth(self) -> float:
        return float(self.values.sum() + self.cash + self.new_money)


class Decision(NamedTuple):
    date: str
    """Of the close at which it was made."""
    weights: pd.Series
    cost: float
    """Of the trade that reaches them, as a fraction of wealth."""
    is_due: bool
    trades: bool
    """False if no rebalance is due, or the strategy leaves the holdings as they are."""
    trade_on: str | None
    """With a lag, the close at which to trade, holidays aside."""
    note: str
    """When to trade, or why not. Empty if the answer is simply now."""
    warnings: list[str]


def with_recent_closes_open(market: Market) -> Market:
    """An asset that has been closed for up to a week is planned for as if it were open."""
    states, last = market.states.copy(), quotes.last_closes(market)
    is_recent = market.periods - last <= GRACE_CLOSES
    if market.dates is not None:
        days = calendar.days_from_first(market.dates)
        is_recent = days[-1] - days[last] <= market.grace_days
    states[-1, (states[-1] == CLOSED) & (last >= 0) & is_recent] = OPEN
    return market.with_values(states=states) if (states[-1] != market.states[-1]).any() else market


def decide(
    strategy: Strategy,
    experiment: Experiment,
    position: Position | None = None,
    now: bool = False,
) -> Decision:
    """What to hold after the last close: for this position, or else the backtest's own account."""
    market, trading = experiment.unsampled, experiment.trading
    resample = experiment.settings.resample
    is_new = position is not None and not position.values.any()
    now = now or is_new
    planned = with_recent_closes_open(market)
    market, is_fresh = _finished_spans(market, planned, resample) if resample else (planned, True)
    opening = schedule.opening_close(market, trading)
    is_scheduled, trade_date = _is_scheduled(market, trading, opening)

    events = schedule.events_of(market, trading, opening)
    flow, statement = events[-1] & FLOWS, None
    is_scheduled |= bool(flow)
    events[-1] = AT_ONCE | SCHEDULED * (is_scheduled or now or trading.lag > 0)
    if position is None:
        events[-1] |= flow
    else:
        events &= ~(FUNDED | FLOWS)  # The history is on paper.
        deposit = 0.0 if is_new else position.new_money
        trading = replace(trading, capital=position.wealth - deposit, contribute=deposit)
        statement = _statement(position, market, position.wealth - deposit)
        if not events[-1] & SCHEDULED and _makes_up(market, trading, events):
            events[-1] |= SCHEDULED
        # A user's class that makes no trade may still mean the order that it made before.
        restated = RESTATED | CANCELS * is_all_built_in(strategy) | FLOWS * bool(deposit)
        events[-1] |= FUNDED | (OPENS if is_new else restated)
    track = Backtest(strategy, market, trading, events, statement).run()
    account = track.account

    is_made_up = not trading.lag and account.outcomes[-1] != NOT_DUE
    is_due = now or (is_fresh and (is_scheduled or bool(is_made_up)))
    trades = is_due and bool(account.outcomes[-1] == TRADED)
    trade_on = calendar.spell(trade_date) if trading.lag and is_due and trade_date else None
    if not is_due:
        later = _next_rebalance(market, trading, opening, resample, is_fresh)
        note = worded(f"No rebalance is due. {later} --now trades anyway.")
    elif not trades:
        note = "The strategy leaves the holdings as they are."
    elif trading.lag:
        expected = f", expected on {trade_on}" if trade_on else ""
        note = (
            f"Trade this decision {counted(trading.lag, _period_noun(resample))} later{expected}."
        )
    else:
        note = ""
    if trades and trading.fill == NEXT_OPEN:
        note = f"{note} Trade at the open after that." if note else "Trade at the next open."
    weights = pd.Series(account.weights[-1], market.assets, copy=True)
    date, cost = market.when(market.periods), float(account.cost[-1])
    warnings = list(remarks.on_unfilled_windows({strategy.label: track}, counts_last=True))
    return Decision(date, weights, cost, is_due, trades, trade_on, note, warnings)


def _statement(position: Position, market: Market, wealth: float) -> Statement:
    holdings = np.r_[position.values, max(position.cash, 0.0)][: len(market.assets)]
    return Statement(holdings / wealth, position.may_sell)


def _makes_up(market: Market, trading: Trading, events: Codes) -> bool:
    """Whether an asset that the last rebalance missed opens now, for an account that always trades.

    The strategy's own backtest may have had no trade to make then, while the user's account had.
    """
    if not market.states.any():
        return False
    equal = Replay(np.full(market.universe.shape, 1 / len(market.assets)), OrderTerms(FIXED))
    track = Backtest(equal, market, Trading(trade_from=trading.trade_from), events).run()
    return bool(track.account.outcomes[-1] != NOT_DUE)


def _finished_spans(market: Market, planned: Market, span: Span) -> tuple[Market, bool]:
    """The spans that have ended, with today's universe; and whether the last has only just."""
    sampled, index = market.resample(span), pd.DatetimeIndex(market.index)
    is_shared = is_shared_day(market.dates, market.states, market.listing.status)
    shared = index[is_shared] if is_shared.sum() > 1 else index

    def ends_its_span(dates: pd.DatetimeIndex) -> bool:
        pair = pd.DatetimeIndex([dates[-1], calendar.expected(dates, 1)])
        return bool(calendar.opens_span(pair, span, "--resample")[-1])

    is_fresh = ends_its_span(shared)
    if not is_fresh:
        if sampled.periods < 2:
            raise InputError(f"--resample {span} leaves no finished period. Start earlier.")
        sampled = sampled.rows(slice(-1))
        # After a holiday at its end, only the next close shows that a span has finished.
        is_fresh = shared[-2] == sampled.index[-1] and not ends_its_span(shared[:-1])
    today = {
        name: np.vstack([panel.values[:-1], planned.panels[name].values[-1:]])
        for name, panel in sampled.panels.items()
        if panel.is_standing
    }
    return sampled.with_values(**today), is_fresh


def _is_scheduled(
    market: Market, trading: Trading, opening: int
) -> tuple[bool, pd.Timestamp | None]:
    """Whether the schedule has a trade at the close that the lag leads to; and its date."""
    closes, dates = market.periods - opening + trading.lag + np.array([-1, 0]), market.dates
    if dates is not None:
        try:
            later = [calendar.expected(known, trading.lag) for known in (dates[:-1], dates)]
        except (OverflowError, ValueError):
            raise InputError(f"--lag {trading.lag} reaches past any date.") from None
        dates = pd.DatetimeIndex(later)
    is_scheduled = bool(schedule.scheduled(trading.rebalance, dates, closes)[-1])
    return is_scheduled, None if dates is None else dates[-1]


def _period_noun(resample: Span | None) -> str:
    return _NOUNS.get(resample, "year") if resample else "close"


def _next_rebalance(
    market: Market, trading: Trading, opening: int, resample: Span | None, is_fresh: bool
) -> str:
    noun = _period_noun(resample)
    if trading.rebalance == NEVER:
        return "The schedule has no more."
    if not is_fresh and trading.rebalance in (1, "daily", resample):
        return f"The next is at the last close of this {noun}."
    if isinstance(trading.rebalance, int):
        closes = trading.rebalance - (market.periods - opening + trading.lag) % trading.rebalance
        return f"The next is due in {counted(closes, noun)}."
    date = pd.DatetimeIndex([calendar.expected(pd.DatetimeIndex(market.index), trading.lag)])
    start = (calendar.spans_of(date, trading.rebalance, "--rebalance")[0] + 1).start_time
    decided = f", and is decided {counted(trading.lag, noun)} before" if trading.lag else ""
    close = f"last close of the first {noun} to end" if resample else "first close"
    return f"The next is at the {close} on or after {calendar.spell(start)}{decided}."
