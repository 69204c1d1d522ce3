"""One symbol's whole history, and its place in the disk cache."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from portfolio import output
from portfolio.market.datasets import cache_folder


@dataclass(frozen=True, eq=False)
class PriceHistory:
    symbol: str
    adjusted: pd.Series
    """Closes by the exchange's own dates, without the bar of a session still open."""
    traded: pd.Series
    currency: str
    is_adjusted: bool
    fetched: float
    expires: float
    """Like `fetched`, in Unix seconds."""

    def save(self) -> None:
        """Replace the whole entry, since each dividend restates all earlier closes."""
        with output.replacing(_entry(self.symbol)) as draft:
            np.savez(
                draft,
                dates=self.adjusted.index.to_numpy("datetime64[D]"),
                closes=np.array([self.adjusted, self.traded]),
                currency=self.currency,
                is_adjusted=self.is_adjusted,
                times=[self.fetched, self.expires],
            )


def cached(symbol: str) -> PriceHistory | None:
    """None if there is no entry, or it is damaged, which its checksums reveal."""
    try:
        with _entry(symbol).open("rb") as file, np.load(file) as entry:
            dates = pd.DatetimeIndex(entry["dates"])
            adjusted, traded = (pd.Series(closes, dates) for closes in entry["closes"])
            currency, is_adjusted = str(entry["currency"]), bool(entry["is_adjusted"])
            return PriceHistory(
                symbol, adjusted, traded, currency, is_adjusted, *entry["times"].tolist()
            )
    except (OSError, ValueError, KeyError, EOFError, BadZipFile, NotImplementedError, RuntimeError):
        return None


def _entry(symbol: str) -> Path:
    return cache_folder() / "yahoo" / f"v1-{quote(symbol, safe='')}.npz"
