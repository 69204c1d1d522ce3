"""Asking Yahoo, through yfinance, and naming what went wrong.

yfinance raises the same errors for an unknown symbol and for an outage, so its session here
records the HTTP status of each answer.
"""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote

import pandas as pd
import yfinance
from curl_cffi import requests
from yfinance.data import YfData
from yfinance.exceptions import YFPricesMissingError, YFRateLimitError, YFTzMissingError

from portfolio import progress
from portfolio.market.yahoo.failures import UnavailableError, UnknownSymbolError
from portfolio.market.yahoo.history import PriceHistory

BACKOFF_SECONDS = (1, 2, 4)
_FRESH_SECONDS = 12 * 3600
_ALTERNATIVES = "Or use --prices FILE, or --dataset sample, which need no network."


class _Session(requests.Session):  # type: ignore[type-arg]
    def __init__(self) -> None:
        super().__init__(impersonate="chrome")
        self.answers: dict[str, requests.Response] = {}

    def request(self, method: Any, url: str, *args: Any, **kwargs: Any) -> Any:
        response = super().request(method, url, *args, **kwargs)
        if "/finance/chart/" in url:
            self.answers[unquote(url.rpartition("/")[2])] = response
        return response


_session = cache(_Session)


@cache
def _private_folder() -> TemporaryDirectory[str]:
    """yfinance's own databases go where no other run can lock or damage them."""
    folder = TemporaryDirectory(ignore_cleanup_errors=True)
    yfinance.set_tz_cache_location(folder.name)
    return folder


@contextmanager
def connected() -> Iterator[None]:
    """Within this, yfinance raises its errors and does not log them."""
    _private_folder()
    _session()
    logger = logging.getLogger("yfinance")
    before = yfinance.config.debug.hide_exceptions, logger.disabled
    yfinance.config.debug.hide_exceptions, logger.disabled = False, True
    try:
        yield
    finally:
        yfinance.config.debug.hide_exceptions, logger.disabled = before


def fetch(symbol: str) -> PriceHistory:
    for pause in BACKOFF_SECONDS:
        try:
            return _attempt(symbol)
        except UnavailableError as error:
            if not error.may_pass:
                raise
            progress.say(f"Yahoo did not serve {symbol}; trying again in {pause:g} s...")
            time.sleep(pause)
    return _attempt(symbol)


def _attempt(symbol: str) -> PriceHistory:
    session = _session()
    session.answers.pop(symbol, None)
    YfData.cache_get.cache_clear()  # It remembers failed answers too.
    try:
        ticker = yfinance.Ticker(symbol, session=session)
        bars = ticker.history(period="max", auto_adjust=False, actions=False)
        metadata = ticker.history_metadata
        currency, trading_hours = metadata["currency"], metadata.get("currentTradingPeriod")
    except Exception as error:
        raise _diagnose(symbol, error, session.answers.pop(symbol, None)) from error
    is_adjusted = b'"adjclose"' in session.answers.pop(symbol).content

    now = pd.Timestamp.now(bars.index.tz)
    closing = (
        trading_hours["regular"]["end"] if trading_hours else now.normalize() + pd.Timedelta(days=1)
    )
    bars = bars.tz_localize(None).dropna(subset="Adj Close")
    expires = now.timestamp() + _FRESH_SECONDS
    if now < closing:
        bars = bars[bars.index < pd.Timestamp((closing - pd.Timedelta(seconds=1)).date())]
        expires = min(expires, closing.timestamp())
    if bars.empty:
        raise UnknownSymbolError(symbol)
    closes = bars["Adj Close"].astype(float), bars["Close"].astype(float)
    return PriceHistory(symbol, *closes, currency or "", is_adjusted, now.timestamp(), expires)


def _diagnose(symbol: str, error: Exception, answer: requests.Response | None) -> Exception:
    status = None if answer is None else answer.status_code
    if isinstance(error, YFRateLimitError) or status == 429:
        return UnavailableError(
            f"Yahoo is limiting the rate of requests (HTTP 429 for {symbol}). Wait a few minutes "
            "and run again; what has arrived is cached.",
            may_pass=True,
        )
    is_missing = isinstance(error, YFPricesMissingError | YFTzMissingError)
    if status in (400, 404) or (status == 200 and is_missing):
        return UnknownSymbolError(symbol)
    if isinstance(error, OSError) and not isinstance(error, ValueError) and status in (None, 200):
        return UnavailableError(
            f"Yahoo cannot be reached for {symbol}: there seems to be no network. Check the "
            f"connection. {_ALTERNATIVES}",
            may_pass=False,
        )
    if status in (401, 403):
        return UnavailableError(
            f"Yahoo refused the request for {symbol} (HTTP {status}). Try later, or upgrade "
            f"yfinance. {_ALTERNATIVES}",
            may_pass=False,
        )
    sign = f"HTTP {status}" if status and status >= 400 else "an unreadable answer"
    return UnavailableError(
        f"Yahoo has an outage ({sign} for {symbol}). Try again later. {_ALTERNATIVES}",
        may_pass=True,
    )
