"""From a list of tickers to a market."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from portfolio.errors import InputError, listing
from portfolio.market import calendar
from portfolio.market.closes import market_from
from portfolio.market.datasets import YAHOO
from portfolio.market.market import Market
from portfolio.market.yahoo.currency import Converter, major, stated_currency
from portfolio.market.yahoo.library import Library
from portfolio.market.yahoo.tickers import symbols_of
from portfolio.settings.data import Bound


class Snapshot(NamedTuple):
    """The tables hold whole histories, which tell a holiday at `start` from a late listing."""

    adjusted: pd.DataFrame
    traded: pd.DataFrame
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    currency: str

    def between(self, start: Bound, end: Bound) -> tuple[pd.DataFrame, list[str]]:
        """The adjusted closes to save, from far enough back to show who is closed at the start."""
        first, last = calendar.limits(start, end)
        table = self.adjusted.loc[first:last]
        before = self.adjusted.loc[: table.index[0], table.iloc[0].isna()].dropna(how="all", axis=1)
        if before.empty:
            return table, []
        earliest = pd.Series([closes.dropna().index[-1] for _, closes in before.items()]).min()
        closed = listing(before.columns.tolist())
        note = (
            f"It begins on {calendar.spell(earliest)}, since {closed} had no close "
            f"at the start. To repeat a run exactly, give it --start {start} too."
        )
        return self.adjusted.loc[earliest:last], [note]


def download(
    tickers: str | Iterable[str],
    start: Bound = None,
    end: Bound = None,
    *,
    currency: str | None = None,
    refresh: bool = False,
) -> Market:
    """Adjusted daily closes from Yahoo Finance, in the order asked.

    Args:
        tickers: Such as `["AAPL", "SAP.DE"]`, `"AAPL,KO"` or `"@tickers.txt"`.
        start: The first close to use; by default the earliest there is.
        end: The last close to use; by default the latest finished one.
        currency: What to convert every price to; by default the first ticker's currency.
        refresh: Downloads again, whatever the cache holds.
    """
    taken = snapshot(tickers, start, end, currency, refresh)
    remarks = taken.notes, taken.warnings
    market = market_from(taken.adjusted, YAHOO, "prices", *remarks, start, end)
    # Yahoo follows a ticker whatever its index, so a long gap is a halt.
    market = replace(market, long_gaps="halt", traded=(taken.traded,), currency=taken.currency)
    return market.between(start, end)


def snapshot(
    tickers: str | Iterable[str], start: Bound, end: Bound, currency: str | None, refresh: bool
) -> Snapshot:
    first, last = calendar.limits(start, end)
    target = currency and stated_currency(currency)
    library = Library(refresh, last)
    histories = library.get(symbols_of(tickers))
    converter = Converter(target or major(histories[0].currency)[0], library)

    adjusted, traded = {}, {}
    for history in histories:
        dates = history.adjusted.loc[first:last].index
        if dates.empty:
            known = history.adjusted.index
            raise InputError(
                f"{history.symbol} has no prices in the range {start or 'its start'} to "
                f"{end or 'today'}. Yahoo has it from {known[0]:%Y-%m-%d} to {known[-1]:%Y-%m-%d}: "
                "change --start or --end, or leave it out."
            )
        factor = converter.factor(history, dates)
        adjusted[history.symbol] = history.adjusted * factor
        traded[history.symbol] = history.traded * factor

    notes = [f"Read Yahoo's Adj Close, in {converter.target or 'an unstated currency'}."]
    if foreign := [
        f"{h.symbol} ({h.currency})" for h in histories if h.currency != converter.target
    ]:
        notes.append(f"Converted {listing(foreign)} to {converter.target}.")
    if raw := [history.symbol for history in histories if not history.is_adjusted]:
        library.warnings.append(
            f"Yahoo has no adjusted close for {listing(raw)}, so dividends are missing."
        )
    adjusted_table, traded_table = (pd.concat(c, axis=1, sort=True) for c in (adjusted, traded))
    warnings = tuple(dict.fromkeys(library.warnings))
    return Snapshot(
        adjusted_table.dropna(how="all"),
        traded_table,
        (*notes, *library.notes),
        warnings,
        converter.target,
    )
