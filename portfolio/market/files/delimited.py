"""CSV and its relatives: the separator, where the data starts, and the fastest way to read it."""

import csv
import io
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow

from portfolio.errors import InputError
from portfolio.market import limits
from portfolio.market.files import numbers, vocabulary
from portfolio.market.files.content import Content, decode
from portfolio.market.files.outline import HEAD_ROWS, Nature, first_data_row, nature
from portfolio.market.files.table import Row, Table
from portfolio.settings.data import Hints, Mark

_NULLS = ["", "NA", "N/A", "NaN", "nan", "null", "NULL", "None", "#N/A", "#N/A N/A", ".", "-"]
_PLAIN = re.compile(r"(?! *(1[6-9]|20)\d\d[01]\d{3}$) *-?\d*[.,]?\d+(e-\d+)? *")  # And no date.


def delimiter_of(lines: list[str], among: str = "\t;|,") -> str:
    """The first that most lines have. The comma comes late, since numbers may have commas."""
    for delimiter in among:
        if 2 * sum(delimiter in line.strip("\r\n ") for line in lines) >= max(len(lines), 1):
            return delimiter
    return ","


def split(lines: Iterable[str], delimiter: str, source: object) -> dict[int, Row]:
    """The rows, each under the number of the line on which it ends."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        return {reader.line_num: row or [""] for row in reader}  # noqa: B035
    except csv.Error as error:
        raise InputError(f"Cannot read {source} as a table: {error}.") from error


def read_delimited(content: Content, source: str, title: str, hints: Hints) -> Table:
    is_ascii = not hints.encoding and np.frombuffer(content, np.uint8).max(initial=0) < 128
    utf8 = content if is_ascii else decode(content, hints.encoding).encode()
    top = [line[0] for line in islice(re.finditer(rb"[^\r\n]*(\r\n?|\n|$)", utf8), HEAD_ROWS)]
    lines = [line.decode() for line in top]
    with_numbers = (line for line in reversed(lines) if re.search(r"\d.*\d", line[:80]))
    delimiter = delimiter_of(list(islice(with_numbers, 36)), "\t;|, ")
    numbered = split(lines, delimiter, source)
    head = [] if b"\0" in utf8[:1000] else list(numbered.values())
    start = first_data_row(head, source)
    limits.check_shape(0, len(head[start]) - 1, source)

    header, sample, skipped = head[:start], head[start : start + 12], [0, *numbered][start]
    if delimiter == " ":  # Spaces split titles too, and cannot show a blank heading.
        header = [row for row in header if re.search(r"\w", "".join(row))][-1:]
        header = [[""] * (len(row) == len(sample[0]) - 1) + row for row in header]
    cells = (cell for row in sample for cell in row if cell and nature(cell) is Nature.NUMBER)
    mark = hints.decimal or numbers.evident_mark(islice(cells, 500))
    data = memoryview(utf8)[sum(map(len, top[:skipped])) :]
    are_numbers = [bool(mark) and fits for fits in _number_columns(header, sample, hints)]
    is_quoted = utf8.find(b'"', len(utf8) - len(data)) >= 0
    body = _regular_body(data, delimiter, are_numbers, mark, is_quoted)
    if body is None and not is_quoted:
        padded = _padded(data, delimiter, len(are_numbers))
        body = _regular_body(padded, delimiter, are_numbers, mark, is_quoted)
    if body is None:
        rows = split(io.StringIO(str(data, "utf-8"), newline=""), delimiter, source).values()
        whole = (r if delimiter != " " or r[0][:1].isdigit() else r[: len(sample[0])] for r in rows)
        body = pd.DataFrame(dict(enumerate(zip_longest(*whole, fillvalue=""))), dtype=str)
    body.index, body.columns = body.index + skipped + 1, pd.RangeIndex(body.shape[1])
    return Table(source, title, header, body, mark)


def _number_columns(header: list[Row], sample: list[Row], hints: Hints) -> list[bool]:
    """Which columns can be read straight as numbers. Names and dates must stay as written."""
    stated = [hint for hint in (hints.date_column, hints.asset_column) if hint]
    keys = vocabulary.KEYS | set(map(vocabulary.key, stated))
    named = {at for row in header for at, cell in enumerate(row) if vocabulary.key(cell) in keys}
    named |= {0, *(int(hint) - 1 for hint in stated if hint.isdecimal())}
    columns = [set(cells) - set(_NULLS) for cells in zip_longest(*sample[:3], fillvalue="")]
    return [at not in named and all(map(_PLAIN.fullmatch, c)) for at, c in enumerate(columns)]


def _padded(data: memoryview, delimiter: str, columns: int) -> memoryview:
    """With empty cells after each short row, such as a footer."""
    sep = delimiter.encode()
    lines = (line + sep * (columns - 1 - line.count(sep)) for line in bytes(data).splitlines())
    return memoryview(b"\n".join(lines))


def _regular_body(
    data: memoryview, sep: str, are_numbers: list[bool], mark: Mark | None, quoted: bool
) -> pd.DataFrame | None:
    """The fast way, for equal rows of plain numbers. None if the data is anything else."""
    text = pa.dictionary(pa.int32(), pa.string())
    types = {str(at): pa.float64() if fits else text for at, fits in enumerate(are_numbers)}
    names = arrow.ReadOptions(column_names=list(types), block_size=2**22)
    rows = arrow.ParseOptions(delimiter=sep, ignore_empty_lines=False, newlines_in_values=quoted)
    cells = arrow.ConvertOptions(column_types=types, null_values=_NULLS, decimal_point=mark or ".")
    cells.check_utf8 = False  # It has been decoded already.
    with suppress(pa.ArrowInvalid):
        if sep != " ":  # Arrow would take each of a run of spaces for a separator.
            body = arrow.read_csv(pa.BufferReader(pa.py_buffer(data)), names, rows, cells)
            return pd.DataFrame(body.to_pandas(split_blocks=len(types) < 20))
    return None
