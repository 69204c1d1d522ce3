"""Dates as people write them. The whole column decides the order of day and month."""

import re
from typing import get_args

import numpy as np
import pandas as pd

from portfolio.errors import InputError
from portfolio.settings.data import DateOrder

# How month names begin in English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTHS = {
    "jan": "jan|jän|ene|gen",
    "feb": "feb|f[eé]v",
    "mar": "m[aä]r|mrz|mrt|maa",
    "apr": "apr|avr|abr",
    "may": "ma[yig]|mei",
    "jun": "jun|juin|giu",
    "jul": "jul|juil|lug",
    "aug": "aug|ao[uû]|ago",
    "sep": "se[pt]",
    "oct": "o[ckut]t",
    "nov": "nov",
    "dec": "d[eéi][cz]",
}
_CLOCK = re.compile(
    r"(?:[t,\s]+(?:at )?(?P<h>\d{1,2}):(?P<m>\d\d)(?::(?P<s>\d\d(?:\.\d+)?))?\s*(?P<half>[ap]m)?"
    r"\s*(?P<zone>z|utc|gmt|[a-z]{1,4}t)?\s*(?:(?P<oh>[+-]\d\d):?(?P<om>\d\d)?)?)$"
)
_FILLER = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:of|de)\b|\.0+$"
_SHORT, _YEAR, _NAME = r"\d\d?", r"(?:1[6-9]|2[01])\d\d", "[a-z]{3}"
_FORMATS = {
    f"{_YEAR}-{_SHORT}-{_SHORT}": "%Y-%m-%d",
    rf"{_YEAR}[01]\d[0-3]\d": "%Y%m%d",
    f"{_SHORT}-{_NAME}-{_YEAR}": "%d-%b-%Y",
    f"{_NAME}-{_SHORT}-{_YEAR}": "%b-%d-%Y",
    f"{_YEAR}-{_NAME}-{_SHORT}": "%Y-%b-%d",
    rf"{_SHORT}-{_NAME}-\d\d": "%d-%b-%y",
    rf"{_NAME}-{_SHORT}-\d\d": "%b-%d-%y",
    f"{_YEAR}-{_SHORT}": "%Y-%m",
    f"{_SHORT}-{_YEAR}": "%m-%Y",
    f"{_NAME}-{_YEAR}": "%b-%Y",
    f"{_YEAR}-{_NAME}": "%Y-%b",
    rf"{_NAME}-\d\d": "%b-%y",
    rf"{_YEAR}[01]\d": "%Y%m",
    rf"{_YEAR}[01]\d[0-3]\d[0-2]\d{{3}}": "%Y%m%d%H%M",
    rf"{_YEAR}[01]\d[0-3]\d-?[0-2]\d{{5}}": "%Y%m%d%H%M%S",
    _YEAR: "%Y",
}
_LONG_YEAR, _SHORT_YEAR = f"{_SHORT}-{_SHORT}-{_YEAR}", f"{_SHORT}-{_SHORT}-{_SHORT}"
_ORDERED: dict[DateOrder, dict[str, str]] = {
    "dmy": {_LONG_YEAR: "%d-%m-%Y", _SHORT_YEAR: "%d-%m-%y"},
    "mdy": {_LONG_YEAR: "%m-%d-%Y", _SHORT_YEAR: "%m-%d-%y"},
    "ymd": {_SHORT_YEAR: "%y-%m-%d"},
}
# Counts of time, told apart by their digits: Excel's days, and Unix seconds to nanoseconds.
_COUNTS = {
    r"[1-7]\d{4}(?:\.\d+)?": ("1899-12-30", 86_400e6),
    r"\d{9,10}(?:\.\d+)?": ("1970", 1e6),
    r"\d{12,13}(?:\.0)?": ("1970", 1e3),
    r"\d{15,16}": ("1970", 1),
    r"\d{18,19}": ("1970", 1e-3),
}
_LOOKS_LIKE_A_DATE = re.compile(
    rf"([a-z]+,? )?\d{{1,4}}([-/]|\. ?)\d\d?\2\d{{1,4}}(?![\d,])"
    rf"|{_YEAR}[-/]\d\d?$|\d\d?[-/]{_YEAR}$"
    rf"|{_YEAR}(0[1-9]|1[0-2])[0-3]\d($|[ t])|\d{{4}} ?[年년]|{_YEAR}[- ]?[qm]\d|q[1-4][- ]{_YEAR}"
    rf"|(\w+,? )?(\d{{1,4}}\w{{0,2}}[-/. ]*(de )?)?({'|'.join(_MONTHS.values())})[^\W\d]*"
    r"([-/., ]+(de )?\d\d?\w{0,2})?[-/., ]*(de )?\d{2}(\d\d)?($|[ ,t])"
)


class BadDateError(Exception):
    def __init__(self, position: int, problem: str) -> None:
        super().__init__(problem)
        self.position = position


class AmbiguousDatesError(InputError):
    """Another file of the same folder may still settle the order."""


def looks_like_date(cell: str) -> bool:
    text = cell.strip().lower()
    is_grouped_number = re.fullmatch(r"\d{1,3}(\.\d{3})+", text)
    return len(text) > 5 and not is_grouped_number and bool(_LOOKS_LIKE_A_DATE.match(text))


def read_dates(
    stamps: pd.Index, stated: DateOrder | None, source: str
) -> tuple[pd.DatetimeIndex, DateOrder | None]:
    """The dates of a column's distinct cells, and the order of day and month that they prove."""
    cells = pd.Series(stamps)
    if pd.api.types.is_datetime64_any_dtype(cells):
        return local_time(pd.DatetimeIndex(cells)), None
    text = cells = cells.astype(str).str.strip()
    if text.str.fullmatch(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?").all():
        return _checked(text, pd.to_datetime(text, format="ISO8601", errors="coerce")), None

    text = text.str.lower()
    clock = text.astype(object).str.extract(_CLOCK)
    day = text.astype(object).str.replace(_CLOCK, "", regex=True)
    codes, distinct = pd.factorize(day)
    readings = _readings(pd.Series(distinct, dtype=object), stated)
    fewest = min(reading.isna().sum() for reading in readings.values())
    readings = {order: days for order, days in readings.items() if days.isna().sum() == fewest}
    order, days = next(iter(readings.items()))
    _checked(cells, days.iloc[codes])
    if not all(days.equals(other) for other in readings.values()):
        order = _likeliest_order(source, cells, readings)
    moments = pd.DatetimeIndex(readings[order].iloc[codes])
    return _with_clock(moments, clock), order if len(readings) == 1 else None


def local_time(moments: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Without a zone: each exchange's own dates, but UTC within the day, where clocks differ."""
    if moments.tz is None:
        return moments
    local = moments.tz_localize(None)
    return moments.tz_convert(None) if _is_intraday(local) else local


def _is_intraday(moments: pd.DatetimeIndex) -> bool:
    distinct = moments.unique()
    return (
        len(distinct) > 1.5 * distinct.normalize().nunique()
        and not (distinct == distinct.normalize()).all()
    )


def _readings(days: pd.Series, stated: DateOrder | None) -> dict[DateOrder, pd.Series]:
    """The dates under each possible order, with NaT where a cell fits no format."""
    plain = days.str.replace(_FILLER, "", regex=True)
    plain = plain.str.replace(r"^q([1-4])\W(\d{4})$", r"\2q\1", regex=True)
    plain = plain.str.replace(r"(?<=\d{4})\W?q([1-4])$", lambda q: f"-{3 * int(q[1])}", regex=True)
    if plain.str.contains("[^\\W\\d]{3}").any():
        for month, beginnings in _MONTHS.items():
            named = rf"(?<![^\W\d])(?:{beginnings})[^\W\d]*"
            plain = plain.str.replace(named, f"-{month}-", regex=True)
    plain = plain.str.replace(
        r"(?:[\W年月日년월일]|(?<=\d)[mt](?=\d))+", "-", regex=True
    ).str.strip("-")

    known = _parse(plain, _FORMATS)
    if known.isna().all():
        for pattern, (origin, microseconds) in _COUNTS.items():
            counts = days.where(days.str.fullmatch(pattern)).astype(float) * microseconds
            elapsed = pd.to_timedelta(counts.round(-3), unit="us")
            known = known.fillna((pd.Timestamp(origin) + elapsed).astype(known.dtype))
    orders = [stated] if stated else get_args(DateOrder)
    return {order: known.fillna(_parse(plain, _ORDERED[order])) for order in orders}


def _parse(plain: pd.Series, formats: dict[str, str]) -> pd.Series:
    days = pd.Series(pd.NaT, plain.index, "datetime64[us]")
    for pattern, form in formats.items():
        if (fits := days.isna() & plain.str.fullmatch(pattern)).any():
            text = plain[fits] if "-" in form else plain[fits].str.replace("-", "")
            parsed = pd.to_datetime(text, format=form, errors="coerce")
            if "%y" in form:  # A two-digit year is the latest that is not in the future.
                future = parsed.dt.year > pd.Timestamp.now().year + 1
                parsed = parsed.mask(future, parsed - pd.DateOffset(years=100))
            days[fits] = parsed
        if days.notna().all():
            break
    return days


def _likeliest_order(
    source: str, cells: pd.Series, readings: dict[DateOrder, pd.Series]
) -> DateOrder:
    if "dmy" in readings and cells.str.match(r"\s*\d\d?\. ?\d\d?\.").all():
        return "dmy"  # No country that writes dots puts the month first.
    steady = [order for order, days in readings.items() if _is_steady(days)]
    if len(steady) == 1:
        return steady[0]
    first, second, *_ = readings.values()
    at = int((first != second).argmax())
    choices = " or ".join(f"{days.iloc[at]:%Y-%m-%d} ({order})" for order, days in readings.items())
    raise AmbiguousDatesError(
        f"{source}: the dates do not show which is the day and which the month. "
        f"{cells.iloc[at]!r} could be {choices}. Add --date-order {' or '.join(readings)}."
    )


def _is_steady(days: pd.Series) -> bool:
    """Enough dates to judge, and evenly spaced. A wrong order bunches or scatters them."""
    steps = np.diff(days.to_numpy()) / np.timedelta64(1, "D")
    one_way = (steps >= 0).all() or (steps <= 0).all()
    return (
        len(days) > 12
        and bool(one_way)
        and bool(np.abs(steps).max() <= 10 * np.median(np.abs(steps)))
    )


def _with_clock(days: pd.DatetimeIndex, clock: pd.DataFrame) -> pd.DatetimeIndex:
    parts = clock[["h", "m", "s", "oh", "om"]].astype(float).fillna(0)
    hours = parts["h"].where(clock["half"].isna(), parts["h"] % 12 + 12 * (clock["half"] == "pm"))
    seconds = 3600 * hours + 60 * parts["m"] + parts["s"]
    local = days + pd.to_timedelta(seconds.to_numpy(), unit="s")
    offsets = 60 * parts["oh"] + np.copysign(parts["om"], parts["oh"])
    # Several exchanges' closes of one day are not intraday data, so judge each zone alone.
    if offsets.any() and _is_intraday(local[(offsets == offsets.iloc[0]).to_numpy()]):
        return local - pd.to_timedelta(offsets.to_numpy(), unit="min")
    return local


def _checked(cells: pd.Series, days: pd.Series) -> pd.DatetimeIndex:
    if days.hasnans:
        at = int(days.isna().argmax())
        raise BadDateError(
            at,
            f"{cells.iloc[at]!r} is not a date, or not written like the other dates. "
            "Correct it; the form 2024-03-31 always works.",
        )
    return pd.DatetimeIndex(days)
