"""CSV and its relatives: the separator, where the data starts, and the fastest way to read it."""

import csv
import io
from contextlib import suppress
from itertools import zip_longest

import numpy as np
import pandas as pd

from portfolio.errors import InputError
from portfolio.market import limits
from portfolio.market.files import numbers, vocabulary
from portfolio.market.files.content import Content, decode
from portfolio.market.files.outline import HEAD_ROWS, Cell, Row, first_data_row, nature, no_data
from portfolio.market.files.table import Table
from portfolio.settings.data import Hints, Mark

_SAMPLE_ROWS = 12


def read_delimited(content: Content, source: str, title: str, hints: Hints) -> Table:
    is_ascii = np.frombuffer(content, np.uint8).max(initial=0) < 128
    utf8 = content if is_ascii else decode(content).encode()
    raw_lines = _first_lines(utf8)
    lines = [line.decode() for line in raw_lines]
    delimiter = _delimiter(lines)
    try:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        head, line_ends = [], [0]
        for row in reader:
            head.append(row or [""])
            line_ends.append(reader.line_num)
    except csv.Error as error:
        raise InputError(f"Cannot read {source} as a table: {error}.") from error
    if b"\0" in utf8[:1000] or (start := first_data_row(head)) is None:
        raise no_data(source)
    limits.check_shape(0, len(head[start]) - 1, source)

    header, sample = head[:start], head[start : start + _SAMPLE_ROWS]
    cells = (cell for row in sample for cell in row[:40] if nature(cell) is Cell.NUMBER)
    mark = hints.decimal or numbers.evident_mark(cells)
    data = memoryview(utf8)[sum(map(len, raw_lines[: line_ends[start]])) :]
    body = _regular_body(
        data, delimiter, _number_columns(header, sample, hints), mark, utf8.find(b'"') >= 0
    )
    if body is None:
        body = _ragged_body(data, delimiter, source, line_ends[start])
    return Table(source, title, header, body.set_axis(body.index + line_ends[start] + 1), mark)


def _first_lines(utf8: Content) -> list[bytes]:
    size = 2**16
    while len(lines := utf8[:size].splitlines(keepends=True)) <= HEAD_ROWS and size < len(utf8):
        size *= 4
    return lines[:HEAD_ROWS]


def _delimiter(lines: list[str]) -> str:
    """The comma comes late, since files with another separator have commas in their numbers."""
    with_numbers = [line for line in lines if sum(map(str.isdigit, line[:80])) > 1]
    sample = with_numbers[-_SAMPLE_ROWS * 3 :]
    for delimiter in "\t;|, ":
        if 2 * sum(delimiter in line.strip("\r\n ") for line in sample) >= max(len(sample), 1):
            return delimiter
    return ","


def _number_columns(header: list[Row], sample: list[Row], hints: Hints) -> list[bool]:
    """Which columns can be read straight as numbers. Names and dates must stay as written."""
    stated = [hint for hint in (hints.date_column, hints.asset_column) if hint]
    keys = vocabulary.KEYS | set(map(vocabulary.key, stated))
    named = {at for row in header for at, cell in enumerate(row) if vocabulary.key(cell) in keys}
    return [
        at > 0
        and at not in named
        and all(_is_plain(row[at]) for row in sample[:3] if at < len(row))
        for at in range(len(sample[0]))
    ]


def _is_plain(cell: str) -> bool:
    bare = cell.strip().lstrip("-").replace(",", ".").replace(".", "", 1).replace("e-", "")
    return cell in numbers.MISSING_WORDS or (bare.isdigit() and nature(cell[:9]) is not Cell.DATE)


def _regular_body(
    data: memoryview, delimiter: str, is_number: list[bool], mark: Mark | None, quoted: bool
) -> pd.DataFrame | None:
    """The fast way, for equal rows of plain numbers. None if the data is anything else."""
    if delimiter == " ":  # Arrow would take each of a run of spaces for a separator.
        return None
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    text = pa.dictionary(pa.int32(), pa.string())
    types = {
        str(at): pa.float64() if mark and plain else text for at, plain in enumerate(is_number)
    }
    with suppress(pa.ArrowInvalid):
        body = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)),
            arrow_csv.ReadOptions(column_names=list(types), block_size=2**22),
            arrow_csv.ParseOptions(
                delimiter=delimiter, ignore_empty_lines=False, newlines_in_values=quoted
            ),
            arrow_csv.ConvertOptions(
                column_types=types, null_values=numbers.MISSING_WORDS, decimal_point=mark or "."
            ),
        )
        frame: pd.DataFrame = body.to_pandas(split_blocks=len(types) < 20)
        return frame.set_axis(range(len(types)), axis=1)
    return None


def _ragged_body(data: memoryview, delimiter: str, source: str, skipped: int) -> pd.DataFrame:
    reader = csv.reader(
        io.StringIO(str(data, "utf-8"), newline=""), delimiter=delimiter, skipinitialspace=True
    )
    try:
        columns = list(zip_longest(*reader, fillvalue=""))
    except csv.Error as error:
        raise InputError(f"{source}, line {skipped + reader.line_num}: {error}.") from error
    return pd.DataFrame(dict(enumerate(columns)), dtype=str)
