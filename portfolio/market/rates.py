"""Annual interest rates: a constant, or a dated series in which each holds until the next."""

import re
from hashlib import sha256
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from portfolio.arrays import Floats
from portfolio.errors import InputError
from portfolio.market import calendar
from portfolio.market.states import GRACE_DAYS

# FRED's and Yahoo's rates are in percent, also in the years when they are under 1.
_IN_PERCENT = re.compile(
    r"(?i)percent|pct|^(DTB|WTB|TB\d|[DW]?GS\d|DFF|FF$|FEDFUNDS|EFFR|OBFR|SOFR|IORB|[DM]PRIME"
    r"|IR3TIB|IRSTCI|IRLTLT|ECB|IUDSOIA|\^?(IRX|FVX|TNX)$)"
)
_HIGHEST_PLAIN_FRACTION, _LEAST_OVERRUN_DAYS, _OVERRUN_STEPS = 0.25, 31.0, 2.5


class RateSeries:
    def __init__(self, given: Any, option: str) -> None:
        """`given` is a file, or a Series by date."""
        self.given, self.option = given, option
        self.name = str(given) if isinstance(given, str | PathLike) else "the Series"
        rates, self.is_percent = _read(given, option)
        self.dates, self.annual = rates.index, rates.to_numpy() / (100 if self.is_percent else 1)
        for at in np.flatnonzero(~(np.isfinite(self.annual) & (self.annual > -1))).tolist():
            when = calendar.spell(self.dates[at])
            raise InputError(f"{option}: {self.name} has the rate {rates.iloc[at]:g} on {when}.")
        self._days = calendar.days_from_first(self.dates)
        self._logs = np.log1p(self.annual)
        self._accrued = np.r_[0.0, np.cumsum(self._logs[:-1] * np.diff(self._days))]
        longest_step = np.diff(self._days).max(initial=0.0)
        self._last_day = self._days[-1] + max(_LEAST_OVERRUN_DAYS, _OVERRUN_STEPS * longest_step)

    def __deepcopy__(self, memo: object) -> "RateSeries":
        return self

    def __repr__(self) -> str:
        content = sha256(f"{self.dates[0]}".encode() + np.r_[self._days, self.annual].tobytes())
        return f"<RateSeries {content.hexdigest()[:16]}>"

    def over(self, dates: pd.DatetimeIndex | None) -> Floats:
        """For each period between these dates, the annual rate that it compounded at."""
        if dates is None:
            raise InputError(f"{self.option} is a dated series, and the prices have no dates.")
        days = np.asarray((dates - self.dates[0]) / pd.Timedelta(days=1))
        if days[0] < -GRACE_DAYS or days[-1] > self._last_day:
            raise InputError(
                f"{self.option}: {self.name} runs from {_span(self.dates)}, and the prices from "
                f"{_span(dates)}. Give rates for all of that, or set --start and --end."
            )
        at = np.maximum(self._days.searchsorted(days, "right") - 1, 0)
        accrued = self._accrued[at] + self._logs[at] * (days - self._days[at])
        mean = np.diff(accrued) / np.diff(days)
        return np.expm1(np.where(np.diff(at) == 0, self._logs[at[:-1]], mean))

    def describe(self, dates: pd.DatetimeIndex | None) -> str:
        rates, unit = self.over(dates), "percent" if self.is_percent else "fractions"
        return (
            f"{self.option.lstrip('-').capitalize()}: {self.name} was read as {unit} a year, from "
            f"{rates.min():.2%} to {rates.max():.2%} in this run."
        )


Rate = float | RateSeries
Annual = Floats | float
"""An annual rate for each period, or one for them all."""


def rate_of(given: Any, option: str) -> Rate | None:
    return given if isinstance(given, Rate | None) else RateSeries(given, option)


def annual(rate: Rate | None, dates: pd.DatetimeIndex | None) -> Annual:
    return rate.over(dates) if isinstance(rate, RateSeries) else rate or 0.0


def growth_at(
    rate: Rate | None, dates: pd.DatetimeIndex | None, periods: int, per_year: float | None = None
) -> Floats:
    """The factor by which it grows money in each period. `per_year` overrides the time passed."""
    if not rate:
        return np.ones(periods)
    if dates is None or per_year:
        years = np.full(periods, 1 / (per_year or calendar.UNDATED_PERIODS_PER_YEAR))
    else:
        years = calendar.years_between(dates)
    return np.asarray((1 + annual(rate, dates)) ** years)


def original(value: object) -> object:
    return value.given if isinstance(value, RateSeries) else value


def _span(dates: Any) -> str:
    return f"{calendar.spell(dates[0])} to {calendar.spell(dates[-1])}"


def _read(given: Any, option: str) -> tuple[pd.Series, bool]:
    """The rates as written, and whether they are in percent."""
    is_file, is_marked = isinstance(given, str | PathLike), False
    if is_file:
        from portfolio.market.series import read_series

        try:
            rates, is_marked = read_series(given)
        except InputError as error:
            raise InputError(
                f"{option} takes a rate such as 0.04, or a file of dated rates. {error.message}"
            ) from error
    else:
        rates = _by_date(
            given.squeeze(axis=1) if isinstance(given, pd.DataFrame) else given, option
        )
    if rates.empty:
        raise InputError(f"{option} was given a series with no rates in it.")
    highest = rates.abs().max()
    if is_marked or highest >= 1 or _IN_PERCENT.search(str(rates.name)):
        return rates, True
    if is_file and highest >= _HIGHEST_PLAIN_FRACTION:
        raise InputError(
            f"{option}: the highest rate in {given} is {highest:g}, which may mean {highest:g}% or "
            f"{highest:.0%}. Write the rates in percent, with % in their heading."
        )
    return rates, False


def _by_date(given: object, option: str) -> pd.Series:
    expected = InputError(
        f"{option} must be a rate such as 0.04, a file, or a Series of numbers with one for each "
        "date."
    )
    if not isinstance(given, pd.Series) or pd.api.types.is_numeric_dtype(given.index):
        raise expected
    index = given.index.to_timestamp() if isinstance(given.index, pd.PeriodIndex) else given.index
    try:
        dates = pd.to_datetime(index, format="ISO8601").tz_localize(None)
        rates = given.astype(float).set_axis(dates)[dates.notna()].dropna().sort_index()
    except (TypeError, ValueError):
        raise expected from None
    if not rates.index.is_unique:
        raise expected
    return rates
