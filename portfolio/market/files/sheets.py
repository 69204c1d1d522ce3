"""From a file, a stream or a DataFrame to tables."""

import io
from pathlib import Path
from typing import Any

import pandas as pd

from portfolio.errors import InputError, unknown
from portfolio.market import limits
from portfolio.market.files.content import STANDARD_INPUT, Content, content_of
from portfolio.market.files.delimited import read_delimited
from portfolio.market.files.outline import HEAD_ROWS, Cell, first_data_row, nature, no_data
from portfolio.market.files.table import Table
from portfolio.settings.data import Hints

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".gz", ".parquet", ".pq", *WORKBOOKS)


def tables_in(path: Path, hints: Hints) -> list[Table]:
    is_stream = str(path) == STANDARD_INPUT
    source = "standard input" if is_stream else str(path)
    title = "price" if is_stream else Path(path.name.removesuffix(".gz")).stem
    content = content_of(path, source)
    if content[:4] == b"PAR1":
        return [table_of_frame(_parquet(content, source), source, title)]
    if content[:4] in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return _workbook(content, source, title, hints)
    return [read_delimited(content, source, title, hints)]


def table_of_frame(frame: pd.DataFrame, source: str, title: str) -> Table:
    limits.check_shape(0, frame.shape[1], source)
    levels = range(frame.columns.nlevels)
    header = [[str(name) for name in frame.columns.get_level_values(k).tolist()] for k in levels]
    keys = frame.index.to_frame(index=False, name=_level_numbers(frame.index))
    for level, row in enumerate(header):
        above = [str(frame.columns.names[level] or "")] * keys.shape[1]
        row[:0] = [str(name or "") for name in frame.index.names] if row is header[-1] else above
    body = pd.concat([keys, frame.reset_index(drop=True)], axis=1, ignore_index=True)
    is_numbered = frame.index.names == [None] and pd.api.types.is_integer_dtype(frame.index)
    if is_numbered and not frame.index.min() > 190_000:  # Row labels, and not dates in digits.
        body[0] = range(len(frame))
    return Table(source, title, header, body.set_axis(body.index + 1), decimal=".")


def _level_numbers(index: pd.Index) -> Any:
    return list(range(index.nlevels)) if isinstance(index, pd.MultiIndex) else 0


def _parquet(content: Content, source: str) -> pd.DataFrame:
    from pyarrow import ArrowException, parquet

    try:
        shape = parquet.read_metadata(io.BytesIO(content))
        limits.check_bytes(8 * shape.num_rows * shape.num_columns, source)
        return pd.read_parquet(io.BytesIO(content))
    except (ArrowException, OSError) as error:
        raise InputError(f"Cannot read {source} as Parquet: {error}") from error


def _workbook(content: Content, source: str, title: str, hints: Hints) -> list[Table]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if hints.sheet not in (None, *book.sheet_names):
            raise unknown("sheet", str(hints.sheet), book.sheet_names)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(False)
            for name in ([hints.sheet] if hints.sheet else book.sheet_names)
        }
    except CalamineError as error:
        raise InputError(
            f"Cannot read {source} as a workbook: {error}. If it is an archive, unpack it."
        ) from error
    tables = []
    for name, cells in sheets.items():
        rows = [[_cell_text(cell) for cell in row] for row in cells]
        if (start := first_data_row(rows[:HEAD_ROWS])) is not None:
            body = pd.DataFrame(rows[start:], range(start + 1, len(rows) + 1), dtype=str)
            tables.append(Table(f"{source}, sheet {name}", name, rows[:start], body))
    dated = [table for table in tables if Cell.DATE in map(nature, table.body.iloc[0])]
    tables = dated or tables  # A sheet of remarks may hold a number or two.
    if not tables:
        raise no_data(source)
    if len(tables) == 1:
        tables[0].source, tables[0].title = source, title
    return tables


def _cell_text(cell: object) -> str:
    """A stored number is written so that its point cannot be taken to group thousands."""
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    return text + "0" if text[-4:-3] == "." and "e" not in text else text
