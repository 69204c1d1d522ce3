"""An independent ledger that counts shares and money, to hold the real one to.

It is written from the manual's rules, for daily data, and uses nothing of the package.
"""

import numpy as np
import pandas as pd
from scipy.optimize import brentq

WEEK = pd.Timedelta(days=7)
SPANS = {"daily": "D", "weekly": "W", "monthly": "M", "quarterly": "Q", "yearly": "Y"}


def state(column, date):
    """Of one asset's closes, on a calendar whose every date has some close."""
    known = column.dropna()
    if not (known[:date] > 0).any() or (known[:date] == 0).any():
        return "absent"
    if date in known.index:
        return "open"
    missed = column[known.index[-1] :].index[1:]
    has_ended = len(missed) > 5 and missed[-1] - known.index[-1] > WEEK
    return "delisted" if has_ended and date > known.index[-1] else "closed"


def is_scheduled(dates, t, opening, rebalance):
    if t == opening or rebalance == "never":
        return t == opening
    if rebalance in SPANS:
        return dates[t].to_period(SPANS[rebalance]) != dates[t - 1].to_period(SPANS[rebalance])
    return (t - opening) % rebalance == 0


def wealth_path(
    closes,
    strategy,
    rates,
    *,
    rebalance=1,
    lag=0,
    delisting_return=0.0,
    cash=None,
    members=None,
    opening=0,
):
    """`strategy` is "ucrp", "bah", fixed weights, or a row of weights for each close."""
    dates, n = closes.index, closes.shape[1] + (cash is not None)
    rates = np.r_[rates, 0.0][:n]
    shares, prices, money, path = np.zeros(n), np.ones(n), 1.0, []
    bought, missed, unlisted = np.zeros(n, bool), set(), set()
    for t, date in list(enumerate(dates))[opening:]:
        states = np.array([*(state(closes[name], date) for name in closes), "open"][:n])
        is_member = np.r_[np.ones(n) if members is None else members.loc[date], 1][:n] == 1
        inside = is_member & np.isin(states, ["open", "closed"])
        closed = inside & (states == "closed")

        prices[: closes.shape[1]] = closes[:date].ffill().iloc[-1].fillna(1.0)
        prices[states == "delisted"] *= 1 + delisting_return
        if cash is not None and t > opening:
            interest = (1 + cash) ** ((date - dates[t - 1]).days / 365.25)
            prices[-1], money = prices[-1] * interest, money * interest
        values = shares * prices
        path.append(wealth := money + values.sum())

        bought &= inside
        unlisted = set(np.flatnonzero(~inside)) if t == opening else unlisted
        if date - dates[opening] <= WEEK:
            missed |= unlisted & set(np.flatnonzero(inside))
        unlisted -= set(np.flatnonzero(inside))
        makes_up = any(inside[i] and not closed[i] for i in missed)
        missed = {i for i in missed if closed[i]}
        if scheduled := is_scheduled(dates, t, opening, rebalance):
            missed = set(np.flatnonzero(closed))

        if not (scheduled or makes_up):
            money += (values * (1 - rates))[~inside].sum()
            shares[~inside] = 0
            continue
        if isinstance(strategy, str) and strategy == "bah":
            new, held = inside & ~closed & ~bought, values * inside
            count = new.sum() + np.count_nonzero(held)
            target = (new + np.count_nonzero(held) * held / (held.sum() or 1)) / max(count, 1)
            bought |= new
        elif isinstance(strategy, str):
            target = inside / inside.sum()
        elif strategy.ndim == 1:
            target = strategy * inside
        else:
            target = strategy[max(t - lag, 0)] * inside
            target = target / (target.sum() or 1)

        after, money = _trade(wealth, values, target, rates, ~closed)
        shares = np.divide(after, prices, out=np.zeros(n), where=after > 0)
    return np.array(path)


def _trade(wealth, values, target, rates, free):
    def result(scale):
        after = np.where(free, scale * target, values)
        costs = rates @ np.abs(after - values)
        return after, wealth - costs - after.sum(), costs

    def root(function):
        return brentq(function, 0, 2 * wealth, xtol=1e-300, rtol=1e-15)

    scale = root(lambda m: m + result(m)[2] - wealth)
    if result(scale)[1] < -1e-14 * wealth:
        scale = root(lambda m: result(m)[1]) if result(0)[1] > 0 else 0.0
    return result(scale)[:2]
