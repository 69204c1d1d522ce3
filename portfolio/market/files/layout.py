"""Where each cell of a table belongs, among dates and assets."""

import unicodedata
from collections import Counter

import numpy as np
import pandas as pd

from portfolio.arrays import Floats, Ints
from portfolio.errors import InputError
from portfolio.market import calendar, limits
from portfolio.market.files import dates, numbers, outline
from portfolio.market.files.columns import Columns
from portfolio.market.files.table import Heading, Need
from portfolio.settings.data import DateOrder


class Layout:
    """Reads columns into grids with a row for each of `index` and a column for each of `assets`."""

    def __init__(self, columns: Columns, closes: list[Heading], need: Need) -> None:
        self._table, self._hints, table = columns.table, columns.hints, columns.table
        outline.keep_data(table, columns.date, [h.column for h in closes], columns.asset is None)
        if table.body.empty:
            raise InputError(f"{table.source} has no rows of prices.")
        table.body = table.body.iloc[::-1] if columns.is_counted_down else table.body
        self.readings: dict[Heading, numbers.Reading] = {}
        self.date_order: DateOrder | None = None
        self.index: pd.Index = pd.RangeIndex(len(table.body))
        self._closes, self.assets = closes, [heading.asset for heading in closes]
        self._cells: Ints | None = None
        """For each row of a long table, its place in the flattened grid."""
        if columns.date is not None:
            distinct, codes = self._read_dates(columns, columns.date)
            is_long = columns.asset is not None
            self.index = self._place_rows(columns, distinct, codes) if is_long else distinct[codes]
        is_named_by_file = need.covers(table.title) and not any(map(need.covers, self.assets))
        if len(self.assets) == 1 and is_named_by_file:
            self.assets = [table.title]
        self.is_used = np.array([is_named_by_file or need.covers(name) for name in self.assets])
        self._span = calendar.limits(*need.span) if columns.date is not None else (None, None)

    def read(self, found: list[Heading]) -> Floats:
        """With NaN for a bad cell, and for an asset that is not used or not `found`."""
        shape = len(self.index), len(self.assets)
        grid = np.full(shape, np.nan, order="F" if self._cells is None else "C")
        places = {heading.asset: at for at, heading in enumerate(self._closes)}
        for at, heading in enumerate(found):
            at = at if found is self._closes else places.get(heading.asset, -1)
            if at >= 0 and (self._cells is not None or self.is_used[at]):
                reading = numbers.read_numbers(self._table, heading, self._hints.decimal)
                if self._cells is None:
                    grid[:, at] = reading.numbers
                else:
                    grid.ravel()[self._cells] = reading.numbers
                self.readings[heading] = reading
        return grid if self.is_used.all() else np.where(self.is_used, grid, np.nan)

    def refuse_faults(self) -> None:
        """Of the cells read so far, unless they belong to other assets or dates than the run's."""
        for heading, reading in self.readings.items():
            for at in np.flatnonzero(reading.faults).tolist():
                row, is_used = at, True
                if self._cells is not None:
                    row, asset = divmod(int(self._cells[at]), len(self.assets))
                    is_used = self.is_used[asset]
                when = self.index[row]
                if is_used and (self._span[0] or when) <= when <= (self._span[1] or when):
                    raise numbers.bad_cell(self._table, heading, at)

    def _read_dates(self, columns: Columns, at: int) -> tuple[pd.DatetimeIndex, Ints]:
        """The distinct dates, and each row's position among them."""
        table, stamps = self._table, self._table.body[at]
        if columns.time is not None:
            stamps = stamps.astype(str) + " " + table.body[columns.time].astype(str).fillna("")
        codes, cells = outline.coded(stamps)
        try:
            found, self.date_order = dates.read_dates(cells, self._hints.date_order, table.source)
            dates.check_order(found)
        except dates.BadDateError as error:
            raise table.error(stamps.index[codes == error.position][0], str(error)) from None
        return found, codes

    def _place_rows(self, columns: Columns, distinct: pd.DatetimeIndex, codes: Ints) -> pd.Index:
        """A long table's index. A row that repeats an asset's date repeats that date in it."""
        positions, index = pd.factorize(distinct, sort=True)
        rows: np.ndarray = positions.astype(np.int32)[codes]  # Half the memory, and so the time.
        self.assets, places = _assets_of_rows(columns, rows)
        limits.check_shape(len(index), len(self.assets), self._table.source)
        cells = rows * len(self.assets) + places
        is_filled = np.zeros(len(index) * len(self.assets), bool)
        is_filled[cells] = True
        if np.count_nonzero(is_filled) < len(cells):
            repeat = pd.Series(cells).groupby(cells).cumcount().to_numpy()
            rows, slots = pd.factorize(repeat * len(index) + rows)
            index = index[slots % len(index)]
            limits.check_shape(len(index), len(self.assets), self._table.source)
            cells = rows * len(self.assets) + places
        self._cells = cells
        return index


def _assets_of_rows(columns: Columns, row_dates: Ints) -> tuple[list[str], np.ndarray]:
    """The names in order, and each row's among them. One with a stable code takes its last name."""
    table, identities = columns.table, columns.table.body[columns.identity]
    if (blank := outline.is_blank(identities)).any():
        raise table.error(table.body.index[blank][0], "the asset's name is missing.")
    codes, distinct = outline.coded(identities)
    names = [str(name).strip().removesuffix(".0") for name in distinct]
    if columns.identity != columns.asset:
        by_date, written = np.argsort(row_dates, kind="stable"), table.body[columns.asset]
        known = written.astype(object).mask(outline.is_blank(written)).iloc[by_date]
        last = [str(name).strip() for name in known.groupby(codes[by_date]).last().fillna("")]
        uses, pairs = Counter(map(_plain, ["", *last])), zip(last, names, strict=True)
        names = [name if uses[_plain(name)] == 1 else f"{name} {n}".strip() for name, n in pairs]
    if len(names) == 1 and names[0].startswith(f"{table.title}."):
        names = [table.title]  # KO.csv, in which the ticker is KO.US.
    assets = sorted({_plain(name): name for name in reversed(names)}.values())
    places = {_plain(name): at for at, name in enumerate(assets)}
    return assets, np.array([places[_plain(name)] for name in names], np.int32)[codes]


def _plain(name: str) -> str:
    """What stays the same when one name is typed in several ways."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")
