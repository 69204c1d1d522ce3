"""An independent ledger that counts shares and money, to hold the real one to.

It is written from the manual's rules, for daily data, and uses nothing of the package.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq

COSTS = "proportional", "fees", "impact", "margin_interest", "borrow_fees"
WEEK = pd.Timedelta(days=7)
SPANS = {"daily": "D", "weekly": "W", "monthly": "M", "quarterly": "Q", "yearly": "Y"}


def states_of(column):
    """At each close of one asset, on a calendar whose every date has some close."""
    closes, dates = column.to_numpy(), column.index
    last = np.flatnonzero(~np.isnan(closes)).max(initial=0)
    has_ended = len(closes) - 1 - last > 5 and dates[-1] - dates[last] > WEEK

    def state(t):
        if not (closes[: t + 1] > 0).any() or (closes[: t + 1] == 0).any():
            return "absent"
        if not np.isnan(closes[t]):
            return "open"
        return "delisted" if has_ended and t > last else "closed"

    return [state(t) for t in range(len(closes))]


def is_scheduled(dates, t, opening, rebalance):
    if t == opening or rebalance == "never":
        return t == opening
    if rebalance in SPANS:
        return dates[t].to_period(SPANS[rebalance]) != dates[t - 1].to_period(SPANS[rebalance])
    return (t - opening) % rebalance == 0


def wealth_path(closes, strategy, rates, **rules):
    return Ledger(closes, strategy, rates, **rules).run()["wealth"].to_numpy()


@dataclass
class Ledger:
    """`strategy` is "ucrp", "bah", fixed weights, or a row of weights for each close."""

    closes: pd.DataFrame
    strategy: object
    rates: np.ndarray
    rebalance: object = 1
    lag: int = 0
    delisting_return: float = 0.0
    cash: object = None
    members: pd.DataFrame = None
    opening: int = 0
    capital: float = 1.0
    contribute: float = 0.0
    fee: float = 0.0
    min_trade: float = 0.0
    impact: float = 0.0
    volumes: pd.DataFrame = None
    opens: pd.DataFrame = None
    """Given only for fills at the next open."""
    max_turnover: float = np.inf
    leverage: float = 1.0
    short: bool = False
    margin_rate: object = None
    borrow_rate: object = 0.0

    def run(self, closes=None):
        """A row a close: one unit's wealth, the balance, and each cost of the period it opens."""
        dates, n = self.closes.index, self.closes.shape[1]
        self.shares, self.prices = np.zeros(n), np.ones(n)
        self.money = self.units = self.capital
        self.parked = 0.0  # The part of the money that the strategy wants in the cash asset.
        self.bought, self.missed, self.unlisted = np.zeros(n + 1, bool), set(), set()
        self.states = np.array([states_of(self.closes[name]) for name in self.closes]).T
        self.last_closes = self.closes.ffill().fillna(1.0).to_numpy()
        rows, waiting_order = [], None
        for t in range(self.opening, len(dates))[:closes]:
            if waiting_order:
                self.fill_at_open(t, *waiting_order)
            if t > self.opening:
                self.pay_interest(dates[t - 1], dates[t])
            self.mark(t)
            self.paid = dict.fromkeys(COSTS, 0.0)
            rows.append(self.paid)
            self.paid["wealth"] = self.worth() / self.units
            is_new_month = t > self.opening and dates[t].month != dates[t - 1].month
            flow = self.contribute * is_new_month
            self.paid["balance"] = self.worth() + flow
            waiting_order = self.at_close(t, flow)
        return pd.DataFrame(rows, dates[self.opening :][:closes])

    def worth(self):
        return self.money + self.shares @ self.prices

    def mark(self, t):
        date, states = self.closes.index[t], self.states[t]
        is_member = True if self.members is None else self.members.loc[date].to_numpy()
        self.inside = is_member & np.isin(states, ["open", "closed"])
        self.closed = self.inside & (states == "closed")
        self.prices = self.last_closes[t].copy()
        self.prices[states == "delisted"] *= 1 + self.delisting_return
        self.shares[self.prices == 0] = 0.0

    def pay_interest(self, start, end):
        earned = growth(0.0 if self.cash is None else self.cash, start, end)
        charged = earned if self.margin_rate is None else growth(self.margin_rate, start, end)
        shorts = -np.minimum(self.shares, 0) @ self.prices
        self.paid["margin_interest"] = max(-self.money, 0) * (max(charged, earned) - 1)
        self.paid["borrow_fees"] = shorts * (growth(self.borrow_rate, start, end) - 1)
        self.money = self.money * earned if self.money > 0 else self.money
        self.money -= self.paid["margin_interest"] + self.paid["borrow_fees"]
        self.parked *= earned

    def at_close(self, t, flow):
        """Returns the order, if that waits for the open."""
        dates, inside, closed = self.closes.index, self.inside, self.closed
        self.bought[:-1] &= inside
        self.unlisted = set(np.flatnonzero(~inside)) if t == self.opening else self.unlisted
        if dates[t] - dates[self.opening] <= WEEK:
            self.missed |= self.unlisted & set(np.flatnonzero(inside))
        self.unlisted -= set(np.flatnonzero(inside))
        makes_up = any(inside[i] and not closed[i] for i in self.missed)
        self.missed = {i for i in self.missed if closed[i]}
        if scheduled := bool(flow) or is_scheduled(dates, t, self.opening, self.rebalance):
            self.missed, self.is_first = set(np.flatnonzero(closed)), t == self.opening
        if flow > 0:
            self.units *= 1 + flow / self.worth()
            self.money += flow
        self.slopes = self.impact_slopes(t)
        trades = bool(flow) or ((scheduled or makes_up) and not self.is_content())
        if trades and self.opens is None:
            return self.trade(self.target(t), closed, flow)
        values = self.shares * self.prices
        if values[~inside].any():
            self.settle(self.affordable(values * inside, closed, 1.0, 0.0), 0.0)
        return (t, scheduled, flow) if trades else None

    def fill_at_open(self, t, decided, scheduled, flow):
        opens = self.opens.iloc[t].to_numpy()
        has_open = (opens > 0) & (self.closes.iloc[t].to_numpy() > 0)
        self.prices, shut = np.where(has_open, opens, self.prices), self.inside & ~has_open
        if scheduled:
            self.missed = set(np.flatnonzero(shut))
        self.trade(self.target(decided, shut), shut, flow)

    def impact_slopes(self, t):
        """For each asset, K sigma / sqrt(V)."""

        def slope(i, close):
            prices, volumes = closes[: close + 1, i], traded[: close + 1, i]
            known, values = prices[~np.isnan(prices)], prices * volumes
            with np.errstate(invalid="ignore", divide="ignore"):
                returns = known[1:] / known[:-1] - 1
                returns, values = returns[~np.isnan(returns)][-21:], values[~np.isnan(values)][-21:]
                sigma = returns.std(ddof=1) if len(returns) > 1 else 0.02
            return sigma / values.mean() ** 0.5 if values.any() else np.nan

        if not self.impact:
            return np.zeros(len(self.shares))
        closes, traded = self.closes.to_numpy(), self.volumes.to_numpy()
        assets = range(len(self.shares))
        then, now = ([slope(i, at) for i in assets] for at in (max(t - self.lag, 0), t))
        return self.impact * np.nan_to_num(np.where(np.isnan(then), now, then))

    def target(self, t, shut=False):
        """A weight for each security, and then that of the cash asset."""
        strategy, inside = self.strategy, np.r_[self.inside, self.cash is not None]
        if isinstance(strategy, str) and strategy == "bah":
            held = np.r_[self.shares * self.prices, self.parked] * inside
            new = inside & ~np.r_[self.closed, False] & ~self.bought & (held == 0)
            self.bought |= inside & ~np.r_[self.closed | shut, False]
            count, kept = new.sum() + np.count_nonzero(held), np.count_nonzero(held)
            return (new + kept * held / (held.sum() or 1)) / max(count, 1)
        if isinstance(strategy, str):
            return inside / inside.sum()
        if strategy.ndim == 1:
            return np.r_[strategy, 0][: len(inside)] * inside
        asked = np.r_[strategy[max(t - self.lag, 0)], 0][: len(inside)]
        sides = np.maximum(asked, 0), np.minimum(asked, 0)
        return sum(side * inside * side.sum() / (side @ inside or 1) for side in sides)

    def is_content(self):
        """Whether this is buy and hold, with nothing to buy or sell and no money waiting."""
        if not (isinstance(self.strategy, str) and self.strategy == "bah"):
            return False
        new = self.inside & ~self.closed & ~self.bought[:-1]
        is_invested = abs(self.money - self.parked) < 1e-13 * self.worth()
        return is_invested and not (new.any() or self.shares[~self.inside].any())

    def charges(self, after):
        sizes = np.abs(after - self.shares * self.prices)
        return self.rates @ sizes, self.fee * np.count_nonzero(sizes), self.slopes @ sizes**1.5

    def trade(self, target, shut, flow):
        values, worth, out = self.shares * self.prices, self.worth(), max(-flow, 0)
        gross, frozen, reserve = max(np.abs(target).sum(), 1), shut.copy(), 0.0
        allowance = np.inf if self.is_first else self.max_turnover * worth + abs(flow)
        allowance = max(allowance - np.abs(values[~self.inside]).sum(), 0)
        while True:
            scale = self.scale(target, frozen, worth - out - reserve, gross)
            after = np.where(frozen, values, scale * target[:-1])
            if (wanted := np.abs(after - values)[self.inside].sum()) > allowance:
                after = (values + (after - values) * allowance / wanted) * self.inside
            small = np.abs(after - values) < max(self.min_trade, 1e-12 * worth)
            small &= self.inside & ~frozen
            has_dropped = (np.abs(after) + np.abs(values))[small].any()
            after, frozen = np.where(small, values, after), frozen | small
            fees = self.charges(after)[1]
            if fees > reserve and (self.is_signed or out):
                reserve = fees
            elif not (has_dropped and self.is_signed):
                break
        self.parked = scale * target[-1]
        self.settle(self.affordable(after, shut, gross, out, target[:-1] * (worth - out)), out)

    @property
    def is_signed(self):
        return (self.leverage > 1 or self.short) and not isinstance(self.strategy, str)

    def scale(self, target, frozen, budget, gross):
        """The wealth of which the assets that can be traded get their weights."""
        values = self.shares * self.prices

        def left(scale):
            proportional, _, impact = self.charges(np.where(frozen, values, scale * target[:-1]))
            return budget - proportional - impact

        def room(scale):
            held = np.abs(np.where(frozen, values, scale * target[:-1])).sum() + scale * target[-1]
            return gross * left(scale) - held

        scale = root(lambda m: left(m) - m, 2 * budget)
        is_overdrawn = room(scale) < -1e-14 * budget and (target * np.r_[~frozen, True]).any()
        return root(room, scale) if is_overdrawn else scale

    def affordable(self, after, shut, gross, out, wanted=0.0):
        """Purchases shrink to what is left, and what is still owed is sold."""
        values, worth = self.shares * self.prices, self.worth()
        gross = max(gross, np.abs(values).sum() / worth * self.is_signed)

        def room(positions, fees=None):
            proportional, own_fees, impact = self.charges(positions)
            left = worth - out - proportional - impact - (own_fees if fees is None else fees)
            return left - np.abs(positions).sum() / gross

        def toward(floor):
            fees = self.charges(after)[1]
            part = root(lambda part: room(floor + part * (after - floor), fees), 1.0)
            return floor + part * (after - floor) if part > 1e-10 else None

        while room(after) < -1e-13 * worth:
            floor, sizes = (
                np.clip(after, np.minimum(values, 0), np.maximum(values, 0)),
                abs(after - values),
            )
            is_loss = (sizes > 0) & (sizes <= self.fee) & self.inside
            if not (may_go := (floor != after) | is_loss).any():
                break
            if (floor != after).any() and (shrunk := toward(floor)) is not None:
                return shrunk
            smallest = np.where(may_go, sizes, np.inf).argmin()
            after[smallest] = (floor if floor[smallest] != after[smallest] else values)[smallest]
        while room(after) < -1e-13 * worth and (may_sell := (after != 0) & ~shut).any():
            i = np.where(may_sell, np.abs(after) - np.abs(wanted), -np.inf).argmax()
            if after[i] == values[i]:
                least = max(self.min_trade, 1e-12 * worth)
                after[i] = np.sign(values[i]) * max(abs(values[i]) - least, 0)
            else:
                floor = after * (np.arange(len(after)) != i)
                after = floor if (sold := toward(floor)) is None else sold
        return after

    def settle(self, after, out):
        charges = self.charges(after)
        for name, amount in zip(COSTS, charges, strict=False):
            self.paid[name] += amount
        self.money = self.worth() - sum(charges) - after.sum()
        self.shares = np.divide(after, self.prices, out=np.zeros(len(after)), where=after != 0)
        self.units *= 1 - out / self.worth()
        self.money -= out
        self.parked = max(min(self.parked, self.money), 0)


def growth(rate, start, end):
    """A day at a time. A Series has the rate from each of its dates on."""
    days = [start + pd.Timedelta(days=day) for day in range((end - start).days)]
    return np.prod(
        [(1 + (rate.asof(day) if np.ndim(rate) else rate)) ** (1 / 365.25) for day in days]
    )


def root(function, high):
    """Of a function that falls, or 0 if it starts below zero."""
    if function(0.0) <= 0 or function(high) >= 0:
        return 0.0 if function(0.0) <= 0 else high
    return brentq(function, 0, high, xtol=1e-300, rtol=1e-15)
