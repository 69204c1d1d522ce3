"""Putting closes into one currency, at the latest rate known on each date."""

import re
from dataclasses import dataclass, field

import pandas as pd

from portfolio.errors import InputError, counted
from portfolio.market.yahoo.failures import UnknownSymbolError
from portfolio.market.yahoo.history import PriceHistory, cached
from portfolio.market.yahoo.library import Library

# Letter case matters: GBp is a hundredth of GBP.
_MINOR_UNITS = {
    "GBp": ("GBP", 100),
    "GBX": ("GBP", 100),
    "ZAc": ("ZAR", 100),
    "ILA": ("ILS", 100),
    "KWF": ("KWD", 1000),
}
_QUOTED_IN_DOLLARS = ("EUR", "GBP", "AUD", "NZD")
_OLDEST_RATE = pd.Timedelta(days=10)


def major(currency: str) -> tuple[str, int]:
    """The main unit, and how many of this one make it."""
    return _MINOR_UNITS.get(currency, (currency, 1))


def stated_currency(text: str) -> str:
    if not re.fullmatch("[A-Za-z]{3}", text):
        raise InputError(f"--currency takes a three-letter code such as USD or EUR, not {text!r}.")
    return major(text)[0].upper()


@dataclass
class Converter:
    """Rates go through the dollar, whose pairs have the longest and finest histories."""

    target: str
    library: Library
    _dollars: dict[str, pd.Series] = field(default_factory=dict)

    def factor(self, history: PriceHistory, needed: pd.Index) -> pd.Series:
        """What one quoted unit is worth on each date; NaN where no rate is known."""
        (currency, units), dates = major(history.currency), history.adjusted.index
        factor = pd.Series(1 / units, dates)
        if currency == self.target:
            return factor
        if not currency or not self.target:
            raise InputError(
                f"{history.symbol} cannot be converted: Yahoo states no currency for some tickers."
            )
        factor = factor * self._in_dollars(currency, dates) / self._in_dollars(self.target, dates)
        unknown = needed[factor[needed].isna()]
        if len(unknown) == len(needed):
            raise InputError(
                f"Yahoo has no rate from {currency} to {self.target} for the dates of "
                f"{history.symbol}. Choose a later --start, or tickers in one currency."
            )
        if len(unknown):
            self.library.warnings.append(
                f"{history.symbol}: {counted(len(unknown), 'close')} left out, up to "
                f"{unknown[-1]:%Y-%m-%d}, for lack of an exchange rate."
            )
        return factor

    def _in_dollars(self, currency: str, dates: pd.Index) -> pd.Series | float:
        if currency == "USD":
            return 1.0
        if currency not in self._dollars:
            self._dollars[currency] = self._rates(currency)
        return self._dollars[currency].reindex(dates, method="ffill", tolerance=_OLDEST_RATE)

    def _rates(self, currency: str) -> pd.Series:
        direct = f"{currency}USD=X"
        symbols = [f"{currency}=X", f"USD{currency}=X"]
        symbols.insert(0 if currency in _QUOTED_IN_DOLLARS else 2, direct)
        for symbol in sorted(symbols, key=lambda symbol: cached(symbol) is None):
            try:
                rates = self.library.get([symbol])[0].traded
            except UnknownSymbolError:
                continue
            rates = rates[rates.between(0, float("inf"), inclusive="neither")]
            return rates if symbol == direct else 1 / rates
        raise InputError(
            f"Yahoo has no exchange rate for {currency} ({symbols[0]}). Check --currency."
        )
