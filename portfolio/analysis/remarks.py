"""What a reader should be told about a finished run, beyond its figures."""

from collections.abc import Iterator, Mapping

import numpy as np

from portfolio.arrays import Floats
from portfolio.engine.backtest import Track
from portfolio.engine.brokerage.account import Brokerage
from portfolio.engine.pending import NO_TRADE
from portfolio.errors import counted, listing
from portfolio.strategies.parts.nesting import is_all_built_in

_NOTICEABLE = 0.0005


def waiting_of(track: Track) -> Floats:
    """The share that waited in each period: 0 on margin, where cash is a position."""
    return track.waiting * (not _is_signed(track))


def _is_signed(track: Track) -> bool:
    return isinstance(track.account, Brokerage) and track.account.is_signed


def on_money(tracks: Mapping[str, Track], most: int) -> Iterator[str]:
    spent, unused, trading = [], [], next(iter(tracks.values())).backtest.trading
    for name, track in tracks.items():
        market = track.backtest.market
        if trading.contribute < 0 and track.growth.all() and not track.balance[-1]:
            spent.append(f"{name} on {market.when(track.opening + int(track.balance.argmin()))}")
        if _is_signed(track) and not is_all_built_in(track.strategy):
            is_plain = track.decisions.min() >= 0 and track.decisions.sum(axis=1).max() < 1 + 1e-9
            unused += [name] * (is_plain and not track.strategy.learns_corners)
    if trading.margin_rate and trading.leverage == 1:
        yield "Without leverage nothing is borrowed, so the margin rate does not apply."
    if trading.leverage > 1 and trading.margin_rate is None and market.cash_rate is None:
        yield "Borrowed cash is free here, as no broker's is. Give a margin rate to charge for it."
    if trading.borrow_rate and not trading.short:
        yield "Shorts are not allowed, so the borrow rate does not apply."
    if spent:
        names = listing(spent, most)
        yield f"Withdrawals emptied the account of {names}. Wealth goes on, on paper."
    if unused:
        yield (
            f"{listing(unused, most)} never borrowed or sold short. A class of your own can return "
            "signed weights, or say `learns_corners = True`."
        )


def on_waiting(tracks: Mapping[str, Track], most: int) -> Iterator[str]:
    shares = {name: waiting_of(track) for name, track in tracks.items()}
    waited = [
        f"{name} {share.mean():.1%} (at most {share.max():.1%})"
        for name, share in sorted(shares.items(), key=lambda item: -item[1].mean())
        if share.mean() >= _NOTICEABLE
    ]
    if waited:
        yield f"Money that waited uninvested, on average: {listing(waited, most)}."


def on_premises(failed: Mapping[str, str], most: int) -> Iterator[str]:
    for why in dict.fromkeys(failed.values()):
        names = [name for name, reason in failed.items() if reason == why]
        yield f"No regret guarantee applies to {listing(names, most)}: {why}."


def on_unfilled_windows(tracks: Mapping[str, Track], counts_last: bool = False) -> Iterator[str]:
    """A warning for each strategy whose window is longer than the data.

    `counts_last` is for `next`, which trades the last close's decision. A backtest does not.
    """
    for name, track in tracks.items():
        needed, periods = track.strategy.periods_to_learn(), track.backtest.market.periods
        if needed >= periods + counts_last and _never_moved(track, periods + counts_last):
            least = counted(needed if counts_last else needed + 1, "period")
            yield (
                f"{name} never left its starting weights, because its window never filled: it "
                f"needs {least}, and the data has {periods:,}."
            )


def _never_moved(track: Track, closes: int) -> bool:
    """Whether each of these decisions is no trade, or the first over that day's universe."""
    asked, universe = track.decisions[:closes], track.backtest.market.universe[:closes]
    now, first = (rows * universe for rows in (asked, asked[0]))
    differences = now * first.sum(axis=1, keepdims=True) - first * now.sum(axis=1, keepdims=True)
    is_order = track.account.verdicts[: len(asked)] != NO_TRADE
    return bool(np.abs(differences[is_order]).max() < 1e-9)
