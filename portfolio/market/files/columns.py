"""What each column of a table holds: dates, times, assets' names, or numbers."""

import re

import numpy as np
import pandas as pd

from portfolio.errors import InputError, listing
from portfolio.market.files import vocabulary
from portfolio.market.files.outline import Nature, coded, is_blank, nature
from portfolio.market.files.table import Heading, Row, Table
from portfolio.market.files.vocabulary import key
from portfolio.settings.data import Hints

_YEAR, _MONTH = r"(18|19|20)\d\d", r"(18|19|20)\d\d(0[1-9]|1[0-2])"


class Columns:
    """The roles of a table's columns, each given as a position, or None if no column has it."""

    def __init__(self, table: Table, hints: Hints) -> None:
        self.table, self.hints, self._all = table, hints, range(table.body.shape[1])
        self._samples = _samples(table.body)
        natures = ([*map(nature, cells)] or [Nature.EMPTY] for cells in self._samples)
        self.natures = [max(found, key=found.count) for found in natures]
        header = [[cell.strip() for cell in row] for row in table.header if "".join(row).strip()]
        header = [(row + [""] * len(self._all))[: len(self._all)] for row in header]
        # A lone cell at the left is a title, or below the other rows the heading of the dates.
        self.labels = [row for row in header if any(row[1:]) or len(row) == 1][-4:]
        self._header = self.labels + [row for row in header[-1:] if row not in self.labels]

        self._counter = 0 if (counter := self._counts_rows(0)) else None
        self.date = self._stated(hints.date_column) if hints.date_column else self._date()
        self.is_counted_down = self.date is None and counter and _steps(self._samples[0]) == {-1}
        self.time = self._time()
        self.asset = self._stated(hints.asset_column) if hints.asset_column else self._asset()
        stable = [] if hints.asset_column else self._headed(vocabulary.IDENTIFIER)
        self.identity = stable[0] if stable else self.asset
        roles = (self.date, self.time, self.asset, self.identity, self._counter)
        self.values = [at for at in self._all if at not in roles and self._holds_values(at)]
        if not self.values:
            raise InputError(f"{table.source} has no column of numbers.")

    def heading(self, at: int) -> str:
        return next((row[at] for row in reversed(self._header) if row[at]), "")

    def choices(self, headings: list[Heading]) -> str:
        """By number too, as a heading may be absent or garbled; unless each asset has its own."""
        fields = [*dict.fromkeys(heading.field for heading in headings)]
        numbered = [f"{at + 1} ({self.heading(at)})".removesuffix(" ()") for at, _, _ in headings]
        named = listing(fields if all(fields) and len(fields) < len(headings) else numbered, 16)
        is_garbled = re.search("[\x80-\xff\u0152-\u0192\u2013-\u203a]{3}", named)
        return f"Its columns: {named}." + (" If garbled, add --encoding." if is_garbled else "")

    def numbered(self, name: str) -> int | None:
        """The column with this number, from 1, unless some column has it for a heading."""
        is_number = name.isdecimal() and not any(name in row for row in self._header)
        return int(name) - 1 if is_number and int(name) - 1 in self._all else None

    def _headed(self, names: tuple[str, ...]) -> list[int]:
        """The columns with one of these names in the last rows of the header, best first."""
        return [at for row in self._header[:-4:-1] for at in vocabulary.preferred(row, names)]

    def _stated(self, name: str) -> int:
        cells = (pair for row in reversed(self._header) for pair in enumerate(row))
        found = next((at for at, c in cells if c.lower() == name.lower()), self.numbered(name))
        if found is None:
            choices = self.choices([Heading(at, "") for at in self._all])
            raise InputError(f"{self.table.source} has no column {name!r}. {choices}")
        return found

    def _all_match(self, at: int, pattern: str) -> bool:
        return all(re.fullmatch(pattern, cell) for cell in self._samples[at][:3] or [""])

    def _date(self) -> int | None:
        named = [a for a in self._headed(vocabulary.DATE) if not self._counts_rows(a)]
        if written := [at for at in self._all if self.natures[at] is Nature.DATE]:
            return next((at for at in named if at in written), written[0])
        if self._headed(("year",)) and self._headed(("month",)):
            found = f"{self.table.source} has the year and month in separate columns."
            raise InputError(f"{found} Join them into one column of dates, such as 2024-03-31.")
        for at in named:
            could_be_ticker = at > 0 and self.heading(at).isupper() and len(self.heading(at)) < 5
            if self._all_match(at, r"\d{4,}([.,]\d+)?") and not could_be_ticker:
                return at
        first = self._samples[0]
        if self._all_match(0, rf"{_MONTH}(\d\d)*|1\d{{9}}|1\d{{12}}") or (
            first[4:] and _are_dates(first)
        ):
            return 0
        top = [cell for cells in self._samples for cell in cells[:1]]
        for row in [*self.labels[-1:], top]:
            if len(row) > 2 and _are_dates(last := row[1:][-3:]):
                found = f"The dates of {self.table.source} run across the top ({listing(last)})."
                raise InputError(f"{found} Transpose it, so that each row is a date.")
        # A column headed as dates is read as dates, so that a bad one is reported.
        texts = (
            a for a in named if self.natures[a] is Nature.TEXT or "date" in key(self.heading(a))
        )
        return next((at for at in texts if self._samples[at]), None)

    def _counts_rows(self, at: int) -> bool:
        if not self._all_match(at, r"\d+"):
            return False
        cells, label = self._samples[at], key(self.heading(at)) if self.labels else "none"
        is_counting, is_named = _steps(cells) in (set(), {1}, {-1}), label in vocabulary.COUNTER
        is_from_start = is_counting and int(cells[0]) < 2 and len(self._all) > 1
        if Nature.DATE in self.natures:
            return at == 0 and (is_named or is_from_start)
        is_year = int(cells[0]) > 1600 and label in vocabulary.DATE[: vocabulary.DATE.index("time")]
        return (is_named and is_counting and not is_year) or (is_from_start and len(cells) > 7)

    def _time(self) -> int | None:
        clock = r"\d\d?:\d\d.*"
        found = [a for a in self._headed(vocabulary.TIME) if self._all_match(a, clock + r"|\d{6}")]
        if self.date is not None and ":" not in "".join(self._samples[self.date]):
            found += [at for at in self._all[self.date + 1 :][:1] if self._all_match(at, clock)]
        return next((at for at in found if at != self.date), None)

    def _asset(self) -> int | None:
        if self.date is None:
            return None
        free = [at for at in self._all if at not in (self.date, self.time, self._counter)]
        free = [at for at in free if key(self.heading(at)) not in vocabulary.FIELDS]
        text = [at for at in free if self.natures[at] is Nature.TEXT]
        named = self._headed(vocabulary.ASSET + vocabulary.IDENTIFIER)
        if named and named[0] in text:  # This spares counting the dates.
            return named[0]
        dates, codes = self.table.body[self.date], [a for a in free if self._all_match(a, r"\d+")]
        repeats = bool(text or codes) and (~is_blank(dates)).sum() > 1.3 * len(coded(dates)[1])
        codes = [at for at in codes if repeats or len(set(self._samples[at])) == 1]
        for at in named:
            # Without a column of prices beside it, a STOCK that stays at 100 is itself a price.
            if at in text or (at in codes and (repeats or self._headed(vocabulary.PRICES))):
                return at
        if repeats and self.time is None and len(text) > 1:
            found = f"{self.table.source} has several rows a date. Name the column of assets with"
            raise InputError(f"{found} --asset-column: {listing([*map(self.heading, text)])}?")
        leading = 0 if self.date == 1 and 0 in codes else None
        return text[0] if repeats and self.time is None and text else leading

    def _holds_values(self, at: int) -> bool:
        """Whether the column holds numbers, or is headed and holds nothing yet."""
        heading, found, body = self.heading(at), self.natures[at], self.table.body
        if found is Nature.DATE:
            return vocabulary.may_be_field(heading)
        if self.labels and self._samples[at] and not any(row[at] for row in self.labels):
            raise self.table.error(
                body.index[~is_blank(body[at])][0],
                f"column {at + 1} has a value but no heading. Name the column, or look for a "
                "stray separator, such as the comma of an unquoted 1,234.",
            )
        if key(heading) in vocabulary.CALENDAR and self._all_match(at, r"\d+"):
            return self.date is None or heading == "DAY"  # That one is a ticker.
        if found is not Nature.TEXT or key(heading) in vocabulary.FIELDS:
            return bool(self._samples[at] or heading)
        texts = [str(cell).strip() for cell in body[at].dropna().unique()]
        could_be_names = self.date is None and len(set(self._samples[at])) > 1
        if could_be_names or any(t[:1].isdigit() or nature(t) is Nature.NUMBER for t in texts):
            return True
        if self.asset is None:
            self.table.notes.append(f"The column {heading} holds text, and was left out.")
        return False


def _steps(cells: Row) -> set[int]:
    return set(np.diff([int(cell) for cell in cells if cell.isdecimal()]).tolist())


def _are_dates(cells: Row) -> bool:
    """Whether they are years in a row, or all dates or months."""
    if all(re.fullmatch(_YEAR, cell) for cell in cells):
        return _steps(cells) in ({1}, {-1})
    return all(nature(cell) is Nature.DATE or re.fullmatch(_MONTH, cell) for cell in cells)


def _samples(body: pd.DataFrame) -> list[Row]:
    """Each column's first few cells that hold something."""
    count = 12 if body.shape[1] < 50 else 3
    top = enumerate(body.iloc[:count].to_numpy(object).T.tolist())
    return [_filled(cells) or _filled(_later(body[at], count)) for at, cells in top]


def _later(column: pd.Series, count: int) -> list[object]:
    """For a column that starts empty. Text may say so in several ways before it holds anything."""
    if column.dtype == np.float64:
        values = column.to_numpy()
        return list(values[~np.isnan(values)][:count].tolist())
    return [*column.dropna().unique()[:20]]


def _filled(cells: list[object]) -> Row:
    texts = (str(c).removesuffix(".0") if isinstance(c, float) else str(c).strip() for c in cells)
    return [text for text in texts if nature(text) is not Nature.EMPTY]
