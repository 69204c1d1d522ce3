"""Getting histories: from the cache where it will do, and otherwise from Yahoo, in parallel."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import pandas as pd

from portfolio import progress
from portfolio.errors import InputError, counted, listing
from portfolio.market.yahoo.failures import UnavailableError, UnknownSymbolError
from portfolio.market.yahoo.history import PriceHistory, cached

_AT_ONCE = 6


@dataclass
class Library:
    refresh: bool
    end: pd.Timestamp | None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    _outage: UnavailableError | None = None

    def get(self, symbols: Sequence[str]) -> list[PriceHistory]:
        stored = {} if self.refresh else {s: old for s in symbols if (old := cached(s))}
        found = {symbol: old for symbol, old in stored.items() if self._is_current(old)}
        if found:
            self.notes.append(f"{_describe(list(found.values()))}. --refresh renews it.")
        answers = self._download([symbol for symbol in symbols if symbol not in found])
        found |= {symbol: new for symbol, new in answers.items() if isinstance(new, PriceHistory)}

        lacking = {s: answers[s] for s in symbols if s not in found and s not in stored}
        if unknown := [s for s, error in lacking.items() if isinstance(error, UnknownSymbolError)]:
            raise UnknownSymbolError(*unknown)
        if lacking and self._outage:
            others = f" Missing: {listing(list(lacking))}." if len(symbols) > 1 else ""
            raise UnavailableError(f"{self._outage.message}{others}")
        if stale := [stored[symbol] for symbol in symbols if symbol not in found]:
            self.warnings.append(f"{_describe(stale)}, since Yahoo did not serve newer prices.")
        return [found.get(symbol) or stored[symbol] for symbol in symbols]

    def _is_current(self, history: PriceHistory) -> bool:
        covers_span = self.end is not None and history.adjusted.index[-1] >= self.end.normalize()
        return covers_span or time.time() < history.expires

    def _download(self, symbols: list[str]) -> dict[str, PriceHistory | InputError]:
        if not symbols:
            return {}
        from portfolio.market.yahoo import client

        def fetch(symbol: str) -> PriceHistory | InputError:
            try:
                return self._outage or self._saved(client.fetch(symbol))
            except UnknownSymbolError as error:
                return error
            except UnavailableError as error:
                self._outage = error  # The rest would only wait for the same answer.
                return error

        answers: dict[str, PriceHistory | InputError] = {}
        progress.say(f"Downloading {listing(symbols, 4)} from Yahoo...")
        pool = ThreadPoolExecutor(_AT_ONCE)
        with client.connected(), progress.task("Still downloading", len(symbols)) as report:
            try:
                for symbol, answer in zip(symbols, pool.map(fetch, symbols), strict=True):
                    answers[symbol] = answer
                    report(len(answers))
            finally:
                pool.shutdown(cancel_futures=True)
        return answers

    def _saved(self, history: PriceHistory) -> PriceHistory:
        try:
            history.save()
        except InputError:
            self.warnings.append(
                "The downloads could not be cached. Set PORTFOLIO_CACHE to a writable folder."
            )
        return history


def _describe(histories: list[PriceHistory]) -> str:
    minutes = int(time.time() - min(history.fetched for history in histories)) // 60
    size, unit = (
        (1440, "day") if minutes >= 2880 else (60, "hour") if minutes >= 120 else (1, "minute")
    )
    symbols = listing([history.symbol for history in histories], 4)
    return f"Data for {symbols} is from the cache, {counted(minutes // size, unit)} old"
