"""From a list of tickers to a market."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from portfolio.arrays import Floats
from portfolio.errors import InputError, listing
from portfolio.market import calendar
from portfolio.market.datasets import YAHOO
from portfolio.market.market import Market
from portfolio.market.panels import HIGH_PRICES, LOW_PRICES, OPEN_PRICES, VOLUME
from portfolio.market.yahoo.currency import Converter
from portfolio.market.yahoo.history import INDEX, Bars, PriceHistory, within
from portfolio.market.yahoo.impossible import without_impossible
from portfolio.market.yahoo.library import Library
from portfolio.market.yahoo.repairs import repaired
from portfolio.market.yahoo.snapshot import Snapshot
from portfolio.market.yahoo.tickers import symbols_of
from portfolio.market.yahoo.units import major, stated_currency
from portfolio.settings.commands import Tickers
from portfolio.settings.data import Bound


def download(
    tickers: str | Iterable[str],
    start: Bound = None,
    end: Bound = None,
    *,
    currency: str | None = None,
    refresh: bool = False,
    no_repair: bool = False,
) -> Market:
    """Adjusted daily bars from Yahoo Finance, in the order asked.

    Args:
        tickers: Such as `["AAPL", "SAP.DE"]`, `"AAPL,KO"` or `"@tickers.txt"`.
        start: The first close to use; by default the earliest there is.
        end: The last close to use; by default the latest finished one.
        currency: What to convert every price to; by default the first ticker's currency.
        refresh: Downloads again, whatever the cache holds.
        no_repair: Keeps Yahoo's bad dividends, splits and units.

    Returns:
        A `Market`. Its `warnings` list any repairs.

    Raises:
        InputError: If a ticker is unknown or has no closes in the span, or Yahoo cannot be
            reached.

    >>> import portfolio as pf
    >>> market = pf.download(["AAPL", "MSFT"])
    >>> market.assets
    ('AAPL', 'MSFT')
    """
    wanted = Tickers(
        tickers=symbols_of(tickers),
        start=start,
        end=end,
        currency=currency,
        refresh=refresh,
        no_repair=no_repair,
    )
    market = replace(snapshot(wanted).market(), read_with=(("no_repair", True),) * no_repair)
    return market.between(start, end)


def download_benchmark(
    ticker: str, market: Market, *, refresh: bool = False, no_repair: bool = False
) -> Market:
    """A ticker's whole history in `market`'s currency. Only `market`'s span need be sound."""
    if market.dates is None:
        raise InputError(
            f"The benchmark {ticker} is not in {market.source}, which has no dates by which to "
            "match a ticker. Name one of its assets."
        )
    start, end = market.dates.date[[0, -1]]
    wanted = Tickers(
        tickers=[ticker],
        start=start,
        end=end,
        currency=market.currency or None,
        refresh=refresh,
        no_repair=no_repair,
    )
    try:
        return snapshot(wanted, must_overlap=False).market()
    except InputError as error:
        if market.source == YAHOO:
            raise
        raise InputError(
            f"The benchmark {ticker} is not in {market.source}. {error.message}"
        ) from error


def snapshot(wanted: Tickers, must_overlap: bool = True) -> Snapshot:
    span, repair = calendar.limits(wanted.start, wanted.end), not wanted.no_repair
    target = wanted.currency and stated_currency(wanted.currency)
    library = Library(wanted.refresh, repair, span[1])
    histories = library.get(symbols_of(wanted.tickers or []))
    converter = Converter(target or major(histories[0].currency)[0], library, histories, span)

    converted = []
    for history in histories:
        bars, changes = repaired(history, span) if repair else (history.finished, [])
        if must_overlap and not within(bars.dates, span).any():
            raise _out_of_range(history, wanted)
        library.warnings += changes
        bars = without_impossible(bars, span, history, repair)
        converted.append(_adjusted(bars, history, converter.factor(history, bars.dates)))

    if raw := [history.symbol for history in histories if not history.is_adjusted]:
        library.warnings.append(
            f"Yahoo has no adjusted close for {listing(raw)}, so dividends are missing."
        )
    opens, highs, lows, traded, adjusted, volume = _tables(converted, histories)
    has_bars = not any(history.is_closes_only for history in histories)
    indices = tuple(history.symbol for history in histories if history.instrument == INDEX)
    return Snapshot(
        adjusted,
        {OPEN_PRICES: opens, HIGH_PRICES: highs, LOW_PRICES: lows, VOLUME: volume}
        if has_bars
        else {},
        traded,
        wanted.start,
        wanted.end,
        converter.target,
        indices,
        (*_notes(histories, converter.target, indices), *library.notes),
        tuple(dict.fromkeys(library.warnings)),
    )


def _out_of_range(history: PriceHistory, wanted: Tickers) -> InputError:
    first, last = history.finished.dates[[0, -1]]
    return InputError(
        f"{history.symbol} has no prices in the range {wanted.start or 'its start'} to "
        f"{wanted.end or 'today'}. Yahoo has it from {first} to {last}: "
        "change --start or --end, or leave it out."
    )


def _adjusted(bars: Bars, history: PriceHistory, factor: Floats) -> Bars:
    """All but `close` on the basis of `adjusted`, which times the volume is the money traded."""
    with np.errstate(all="ignore"):
        dividends = bars.adjusted / bars.close
        dividends[~((dividends > 0) & (dividends < np.inf))] = np.nan
        opens, highs, lows = (prices * dividends * factor for prices in bars[1:4])
        volume = _units_traded(bars, history.instrument) / dividends
        whole = Bars(
            bars.dates, opens, highs, lows, bars.close * factor, bars.adjusted * factor, volume
        )
    return whole.rows(~np.isnan(whole.adjusted))


def _units_traded(bars: Bars, instrument: str) -> Floats:
    if instrument == "CRYPTOCURRENCY":  # Yahoo gives its volume in money.
        return bars.volume / bars.close
    # Neither an index's shares nor a future's contracts are worth its price each.
    return bars.volume * np.nan if instrument in (INDEX, "FUTURE") else bars.volume


def _tables(assets: Sequence[Bars], histories: Sequence[PriceHistory]) -> list[pd.DataFrame]:
    """A table of dates by symbols for each field of the bars."""
    days = np.unique(np.concatenate([bars.dates.view(np.int64) for bars in assets]))
    fields = np.full((len(Bars._fields) - 1, len(assets), len(days)), np.nan)
    for at, bars in enumerate(assets):
        fields[:, at, days.searchsorted(bars.dates.view(np.int64))] = bars.values
    dates = pd.DatetimeIndex(days.view("datetime64[D]"))
    symbols = pd.Index([history.symbol for history in histories])
    return [pd.DataFrame(field.T, dates, symbols, copy=False) for field in fields]


def _notes(histories: Sequence[PriceHistory], currency: str, indices: Sequence[str]) -> list[str]:
    notes = [f"Read Yahoo's Adj Close, in {currency or 'an unstated currency'}."]
    if foreign := [f"{h.symbol} ({h.currency})" for h in histories if h.currency != currency]:
        notes.append(f"Converted {listing(foreign)} to {currency}.")
    if indices:
        caveat = "an index cannot be bought, and a price index leaves out dividends"
        notes.append(f"{listing(indices)}: {caveat}.")
    return notes
