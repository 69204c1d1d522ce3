"""Telling a table's data from the titles, remarks, footers and other tables around it."""

import re
from collections.abc import Callable
from enum import Enum
from functools import lru_cache

import numpy as np
import pandas as pd

from portfolio.arrays import Flags, Ints
from portfolio.errors import InputError
from portfolio.market.files import dates, numbers, vocabulary
from portfolio.market.files.table import Row, Table

Nature = Enum("Nature", "EMPTY DATE NUMBER TEXT")
HEAD_ROWS = 200
_GLANCE = 40  # Enough columns to tell a row's nature, however wide the file.
_SUMMARY = re.compile(r"(?i)(grand )?(total|sum|summe|gesamt|average|mean|median|count|rows)s?:?")


@lru_cache(maxsize=4096)
def nature(cell: str) -> Nature:
    if re.fullmatch(r"\d{1,7}(\.\d+)?", cell):
        return Nature.NUMBER
    if re.fullmatch(numbers.MISSING, cell.strip()):
        return Nature.EMPTY
    if dates.LOOKS_LIKE_A_DATE.match(cell.strip().lower()):
        return Nature.DATE
    return Nature.NUMBER if numbers.readings(cell) else Nature.TEXT


def is_comment(first_cell: str) -> bool:
    """It starts with #, but is no spreadsheet error such as #N/A; or it is a Markdown fence."""
    return re.match(r"\s*(#(?![A-Z/0]+[!?]|N/A|#+$)|```)", first_cell) is not None


def coded(column: pd.Series) -> tuple[Ints, pd.Index]:
    """Each row's position among the column's distinct cells, or -1 for none, and those cells."""
    if isinstance(cells := column.array, pd.Categorical) and cells.codes[:1].tolist() == [0]:
        peaks = np.maximum.accumulate(cells.codes)
        if np.diff(peaks).max(initial=0) < 2:  # They are numbered as they appear, as Arrow does.
            return cells.codes, cells.categories[: int(peaks[-1]) + 1]
    codes, distinct = pd.factorize(cells)
    return codes, pd.Index(np.asarray(distinct) if column.dtype == "category" else distinct)


def is_blank(column: pd.Series) -> Flags:
    return ~_where(column, bool)


def first_data_row(rows: list[Row], source: str) -> int:
    places = [at for at, row in enumerate(rows[:HEAD_ROWS]) if any(map(str.strip, row))]
    filled = [rows[at] for at in places]
    for at, row in enumerate(filled):
        if is_comment(row[0]) or Nature.NUMBER not in map(nature, row):
            continue
        if at + 1 == len(filled) or _opens_data(row, filled[at + 1]):
            while at and _is_data_too(filled[at - 1], filled[at], filled[at - 2] if at > 1 else []):
                at -= 1
            return places[at]
    raise InputError(
        f"No table of prices was found in the first {HEAD_ROWS} rows of {source}. It needs a row "
        "of headings, such as Date,AAPL,KO, and then rows of numbers."
    )


def keep_data(table: Table, date: int | None, values: list[int], is_wide: bool) -> None:
    """Drop the rows of `table.body` that are not data. One with numbers never goes in silence."""
    body, key = table.body, values[0] if date is None else date
    if date is None:
        is_data = _where(body[key], lambda cell: nature(cell) is Nature.NUMBER)
    else:  # Reading the dates will report a stamp that is none.
        is_data = _where(
            body[key], lambda c: (c[:1] + c[-1:]).isdigit() or nature(c) is Nature.DATE
        )
    if is_data.all():
        return
    doubtful, last = np.flatnonzero(~is_data).tolist(), np.flatnonzero(is_data).max(initial=-1)
    headings = [[cell.strip() for cell in row if cell.strip()] for row in table.header]
    for at, row in zip(doubtful, body.iloc[doubtful].to_numpy(object, na_value=""), strict=True):
        line, cells = body.index[at], [str(cell).strip() for cell in row]
        if not any(cells) or is_comment(cells[0]):
            continue
        natures = {nature(cells[column]) for column in values}
        is_footer = date is not None and Nature.EMPTY in natures and cells[key]
        if at > last and (is_footer or any(map(_SUMMARY.fullmatch, cells))):
            if Nature.NUMBER in natures:
                table.warnings.append(f"The closing line {line} ({cells[0]}) was left out.")
        elif list(filter(None, cells)) in headings and natures != {Nature.EMPTY}:
            continue  # Files that were joined end to end.
        elif date is None:  # Reading its numbers will report a row that is mistyped.
            is_data[at] = at < last or Nature.NUMBER in natures
        elif Nature.NUMBER in natures:
            raise table.error(line, f"{cells[key]!r} is not a date. Correct that row.")
        elif at < last and is_wide and _starts_again(body[key][is_data], is_data[:at].sum()):
            found = f"{table.source} has another table from line {line}."
            table.warnings.append(f"{found} Only the first was read.")
            is_data[at:] = False
            break
        elif at < last and natures == {Nature.TEXT} and len(values) > 1:
            raise table.error(line, "the headings change. Save each table on its own.")
    table.body = body[is_data]


def _where(column: pd.Series, test: Callable[[str], bool]) -> Flags:
    """The cells that hold a number, a timestamp, or text that passes the test."""
    if column.dtype.kind != "O":
        return column.notna().to_numpy(copy=True)
    distinct = (cells := pd.Categorical(column)).categories.tolist()
    passes = [test(str(cell).strip()) for cell in distinct]
    return cells.codes >= 0 if all(passes) else np.array([*passes, False])[cells.codes]


def _starts_again(stamps: pd.Series, at: int) -> bool:
    """Whether the dates from this one on begin anew, or turn from months to years."""
    first, following = str(stamps.iloc[0]).strip(), str(stamps.iloc[at]).strip()
    return at > 0 and (following == first or len(following) == 4 < len(first))


def _natures(row: Row, following: Row) -> set[tuple[Nature, Nature]]:
    return set(zip(map(nature, row[:_GLANCE]), map(nature, following), strict=False))


def _has_heading(row: Row) -> bool:
    return any(len(cell) > 3 and vocabulary.key(cell) in vocabulary.KEYS for cell in row[:3])


def _opens_data(row: Row, following: Row) -> bool:
    if (Nature.DATE, Nature.DATE) in (pairs := _natures(row, following)):
        return True
    if _has_heading(row) or Nature.DATE in map(nature, following[:_GLANCE]):
        return False
    clashes = {
        (Nature.TEXT, Nature.NUMBER),
        (Nature.NUMBER, Nature.TEXT),
        (Nature.DATE, Nature.TEXT),
    }
    is_prose = len(row) != len(following) and (len(row) == 1 or (Nature.NUMBER,) * 2 not in pairs)
    return not (clashes & pairs or is_prose or _are_codes(row, following))


def _are_codes(row: Row, following: Row) -> bool:
    """Headings such as 0, 1, 2 or 7203, 6758, above numbers that are nothing like them."""
    names = [cell.strip() for cell in row if cell.strip()]
    if not all(name.isascii() and name.isdigit() for name in names):
        return False
    counting = [str(number) for number in range(len(names) + 1)]
    if names == counting[:-1] or (names == counting[1:] and len(names) > 2):
        return True
    if (following[0].strip() and not row[0].strip()) or any(re.match(r"0\d", n) for n in names):
        return True
    digits = [len(re.split("[.,]", cell.strip())[0]) for cell in following]
    differ = (abs(len(name) - below) > 1 for name, below in zip(row, digits, strict=False))
    return len(set(names)) == len(names) and all(differ)


def _is_data_too(row: Row, following: Row, above: Row) -> bool:
    """Whether a row just before the data belongs to it, with blank or mistyped cells."""
    is_headed = len(above) == len(row) > 1 and set(map(nature, above[1:_GLANCE])) == {Nature.TEXT}
    has_number = Nature.NUMBER in map(nature, row[:_GLANCE]) and not _has_heading(row)
    return (Nature.DATE, Nature.DATE) in _natures(row, following) or (is_headed and has_number)
