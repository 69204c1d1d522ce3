"""Small files with named columns, such as holdings and group limits."""

import csv
from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

from portfolio.errors import InputError
from portfolio.market.files import numbers, vocabulary
from portfolio.market.files.content import text_of
from portfolio.market.files.outline import is_comment
from portfolio.market.files.table import Table


class Records:
    """`headings` gives, for each role, the names that its column may have."""

    def __init__(
        self,
        path: Path,
        headings: Mapping[str, tuple[str, ...]],
        required: tuple[str, ...],
        may_be_blank: tuple[str, ...] = (),
    ) -> None:
        self._table = Table(str(path), "", [], pd.DataFrame())
        self.error = self._table.error
        lines = text_of(path).splitlines()
        for self._separator in ",;\t|":
            try:
                table = list(csv.reader(lines, delimiter=self._separator, skipinitialspace=True))
            except csv.Error as error:
                raise InputError(f"Cannot read {path} as a table: {error}.") from error
            for at, row in enumerate(table[:50]):
                found = {role: vocabulary.preferred(row, names) for role, names in headings.items()}
                if all(found[role] for role in required):
                    self._columns = {role: places[0] for role, places in found.items() if places}
                    self._width = len(row)
                    self._required = [role for role in required if role not in may_be_blank]
                    self._rows = list(enumerate(table[at + 1 :], start=at + 2))
                    return
        raise InputError(f"{path} needs a row of headings such as: {','.join(headings)}")

    def rows(self, spill: str | None = None) -> Iterator[tuple[int, dict[str, str]]]:
        """Each line number and its cells by role. Cells past the headings join `spill`."""
        for line, cells in self._rows:
            if not "".join(cells).strip() or is_comment(cells[0]):
                continue
            padded = [cell.strip() for cell in cells] + [""] * self._width
            row = {role: padded[at] for role, at in self._columns.items()}
            if extra := " ".join(padded[self._width :]).strip():
                if spill is None or self._columns[spill] != self._width - 1:
                    raise self.error(line, "there are more cells than headings. Quote any commas.")
                row[spill] += f" {extra}"
            if blank := [role for role in self._required if not row[role]]:
                raise self.error(line, f"the cell for {blank[0]} is empty.")
            yield line, row

    def number(self, line: int, cell: str) -> float:
        """A cell's number, where 30% is 0.3."""
        marks = numbers.marks_that_fit(cell)
        if len(marks) == 2 and self._separator != "," and {".", ","} & set(cell):
            evident = numbers.evident_mark(cell for _, cells in self._rows for cell in cells)
            if evident is None:
                raise self.error(
                    line,
                    f"{cell!r} could have decimals or thousands. "
                    "Write it without thousands marks, or with a fourth decimal.",
                )
            marks = {evident}
        if not marks:
            raise self.error(line, f"{cell!r} is not a number.")
        cells = pd.Series([cell], [line], "string[pyarrow]")
        value = numbers.read_numbers(self._table, cells, "", "." if "." in marks else ",")[0]
        return float(value) / (100 if "%" in cell else 1)
