"""Users' own data: files, folders and DataFrames."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from portfolio import progress
from portfolio.errors import InputError, counted, listing
from portfolio.market import kinds, limits
from portfolio.market.closes import market_from
from portfolio.market.files import sheets, vocabulary
from portfolio.market.files.content import STANDARD_INPUT, text_of
from portfolio.market.files.dates import AmbiguousDatesError, BadDateError, check_order, local_time
from portfolio.market.files.delimited import delimiter_of, split
from portfolio.market.files.outline import Nature, nature
from portfolio.market.files.shapes import quotes_in
from portfolio.market.files.table import Need, Quotes, Table
from portfolio.market.joining import join
from portfolio.market.market import Market
from portfolio.market.names import find_assets
from portfolio.market.universe import with_universe
from portfolio.settings.data import Dates, Hints, Universe
from portfolio.settings.declaring import with_keywords

PathName = str | PathLike[str]


@with_keywords
def load(
    source: PathName | Sequence[PathName] | pd.DataFrame | pd.Series | np.ndarray,
    assets: Iterable[str] | None = None,
    *,
    dates: Dates,
    hints: Hints,
    universe: Universe,
) -> Market:
    """Read prices that are wide, long, or one file an asset.

    Args:
        source: A file, a folder, several of them, `"-"` for standard input, or a table in memory.
        assets: Keeps only these, in this order. Faults in the others do not matter.

    Returns:
        A `Market`. Its `notes` say how the source was read.

    Raises:
        InputError: If the source cannot be read, is ambiguous, or has under two closes.

    >>> import pandas as pd
    >>> import portfolio as pf
    >>> pf.load(pd.DataFrame({"A": [100, 110], "B": [50, 40]})).relatives
    array([[1.1, 0.8]])
    """
    wanted = None if assets is None else [assets] if isinstance(assets, str) else list(assets)
    folded = None if wanted is None else {str(asset).strip().casefold() for asset in wanted}
    need = Need(folded, (dates.start, dates.end))
    tables: list[Table] = []
    read_with = dates.changed() | hints.changed()
    if isinstance(source, pd.DataFrame | pd.Series | np.ndarray):
        name = "the array" if isinstance(source, np.ndarray) else "the DataFrame"
        frame = sheets.frame_of_array(source, name) if isinstance(source, np.ndarray) else source
        frame = frame.to_frame() if isinstance(frame, pd.Series) else frame
        if frame.columns.empty:
            raise InputError(f"{name} has no column of prices.")
        if (plain := _plainly_wide(frame, hints)) is not None:
            found = [Quotes(plain, hints.kind)]
        else:
            tables = [sheets.table_of_frame(frame, name, "price")]
            found = quotes_in(tables[0], hints, need)
    elif isinstance(source, str | PathLike | list | tuple):
        places = [source] if isinstance(source, str | PathLike) else source
        if not all(isinstance(place, str | PathLike) for place in places):
            raise InputError("Cannot load a list of numbers. Make it an array or a DataFrame.")
        paths = [Path(place).expanduser() for place in places]
        name = listing([str(p) if str(p) != STANDARD_INPUT else "standard input" for p in paths], 2)
        files = list(dict.fromkeys(file for path in paths for file in _files_at(path)))
        found = _read_files(files, hints, need, tables)
        read_with["files"] = list(map(str, paths))
    else:
        raise InputError(f"Cannot load a {type(source).__name__}. Give a path or a DataFrame.")

    if len({quotes.kind for quotes in found}) != 1:
        raise InputError(
            f"{name} must hold prices or returns, but has {'both' if found else 'none'}."
        )
    values, bars, warnings = join(found, name)
    if wanted is not None:
        known = tuple(str(column).strip() for column in values.columns)
        values = values.iloc[:, list(dict.fromkeys(find_assets(wanted, known)))]
    kinds.check_kind(values, found[0].kind, name)
    notes = dict.fromkeys([*_field_notes(found), *(note for t in tables for note in t.notes)])
    warnings += tuple(dict.fromkeys(warning for table in tables for warning in table.warnings))
    market = market_from(
        values,
        name,
        found[0].kind or "prices",
        tuple(notes),
        warnings,
        dates.start,
        dates.end,
        bars,
    )
    labelled = ((q.traded, q.values.index, q.values.columns) for q in found if q.traded is not None)
    traded = (pd.DataFrame(*parts, copy=False) for parts in labelled)
    market = replace(market, traded=(*traded, *market.traded), read_with=tuple(read_with.items()))
    return with_universe(market, universe).between(dates.start, dates.end)


def _plainly_wide(frame: pd.DataFrame, hints: Hints) -> pd.DataFrame | None:
    """The frame, if there is nothing to work out: prices only, under names that mean no more."""
    is_simple = (
        hints.changed().keys() <= {"kind"}
        and hints.kind not in ("returns", "percent")
        and isinstance(frame.index, pd.DatetimeIndex | pd.RangeIndex)
        and frame.columns.nlevels == 1
        and frame.index.is_unique
        and all(dtype.kind in "fiu" for dtype in frame.dtypes.tolist())
    )
    names = [str(name) for name in frame.columns.tolist()]
    if not is_simple or any(map(vocabulary.may_be_field, names)):
        return None
    values = frame.to_numpy(np.float64, na_value=np.nan)
    # T is a ticker, unless its column counts the rows.
    keys = [at for at, name in enumerate(names) if vocabulary.key(name) in vocabulary.KEYS]
    if keys and not (np.modf(values[:50, keys])[0] > 0).any(axis=0).all():
        return None
    # Tickers in a program's own table are taken at their word, and numbered names nearly so.
    are_numbered = len({name.rstrip("0123456789") for name in names}) == 1
    exceptions = len(names) // 3 if len(names) > 30 else 0
    is_sure = hints.kind is not None or vocabulary.could_be_tickers(names, exceptions)
    if not is_sure and kinds.oddities(values, are_numbered):
        return None
    rows: pd.Index = pd.RangeIndex(len(frame))
    if isinstance(frame.index, pd.DatetimeIndex):
        try:
            check_order(rows := local_time(frame.index))
        except BadDateError:
            return None
    if values.flags.writeable:  # pandas had to gather the columns, which need not be done again.
        return pd.DataFrame(values, rows, frame.columns, copy=False)
    return frame.set_axis(rows)


def _files_at(path: Path) -> list[Path]:
    try:
        if not path.is_dir():
            return [path]
        files = sorted(
            file
            for file in path.iterdir()
            if file.is_file()
            and file.suffix.lower() in sheets.SUFFIXES
            and not file.name.lower().startswith((".", "~$", "readme", "licen"))
        )
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if not files:
        raise InputError(f"The folder {path} has no price files ({', '.join(sheets.SUFFIXES)}).")
    limits.check_shape(0, len(files), str(path))
    # An archive is often left beside the files that came out of it.
    return [file for file in files if file.suffix.lower() not in sheets.PACKED] or files


def _read_files(files: list[Path], hints: Hints, need: Need, tables: list[Table]) -> list[Quotes]:
    """Also adds the tables, emptied of their data, to `tables`."""
    found: dict[Path, list[Quotes]] = {}
    failed: dict[Path, InputError] = {}
    held: dict[Path, list[Table]] = {}

    def read(file: Path, hints: Hints) -> None:
        try:
            held[file] = held.get(file) or sheets.tables_in(file, hints)
            found[file] = [q for table in held[file] for q in quotes_in(table, hints, need)]
        except InputError as error:
            failed[file] = error
        else:
            for table in held[file]:
                table.body = pd.DataFrame()

    with progress.task(f"Reading {counted(len(files), 'file')}", len(files)) as report:
        for done, file in enumerate(files, start=1):
            read(file, hints)
            report(done)
    if len(orders := {q.date_order for each in found.values() for q in each} - {None}) == 1:
        for file in [file for file in failed if isinstance(failed[file], AmbiguousDatesError)]:
            del failed[file]
            read(file, replace(hints, date_order=next(iter(orders))))

    lists = _lists_of_names(files, found)
    # If each asset asked for has a file of its name, the other files do not matter.
    has_own_files = need.assets and need.assets <= {file.stem.casefold() for file in files}
    for file, error in failed.items():
        if file not in lists and (need.covers(file.stem) or not has_own_files or not found):
            raise error
    kept = [file for file in files if file in found and file not in lists]
    tables += [table for file in kept for table in held[file]]
    if lists:
        tables[0].notes.append(f"Left out {listing([f.name for f in lists])}: a list of names.")
    return [quotes for file in kept for quotes in found[file]]


def _lists_of_names(files: list[Path], found: dict[Path, list[Quotes]]) -> list[Path]:
    """The files that hold no history, and only list the assets of the others."""
    if len(files) == 1:
        return []
    sound = {file for file in found if all(map(_is_history, found[file]))}
    names = {str(n).casefold() for file in sound for q in found[file] for n in (q.title, *q.values)}
    others = (file for file in files if file not in sound and file.stem.casefold() not in names)
    return [file for file in others if names and file.is_file() and _lists(file, names)]


def _is_history(quotes: Quotes) -> bool:
    most_closes = np.isfinite(quotes.values.to_numpy()).sum(axis=0).max()
    return isinstance(quotes.values.index, pd.DatetimeIndex) and most_closes != 1


def _lists(file: Path, names: set[str]) -> bool:
    """Whether it gives some of the names once each, and is no table of their prices."""
    with suppress(InputError):
        lines = text_of(file).casefold().splitlines()
        rows = split(lines, delimiter_of(lines[:9]), file).values()
        listed = [row for row in rows if names & {*row, *" ".join(row).split()}]
        # Each member may have a date of its own. One date for all of them is a day's prices.
        days = {cell for row in listed for cell in row if nature(cell) is Nature.DATE}
        is_heading = len(listed) == 1 and any(
            nature(c) is Nature.NUMBER for r in rows for c in r[1:]
        )
        return 0 < len(listed) <= len(names) and len(days) != 1 and not is_heading
    return False


def _field_notes(found: list[Quotes]) -> Iterator[str]:
    for field in dict.fromkeys(quotes.heading for quotes in found if quotes.heading):
        users = [str(name) for quotes in found if quotes.heading == field for name in quotes.values]
        whose = "" if all(q.heading == field for q in found) else f" for {listing(users, 4)}"
        is_total = vocabulary.key(field) in vocabulary.ADJUSTED + vocabulary.RETURNS
        caveat = "" if is_total else " Splits and dividends count only if it is adjusted for them."
        yield f"Read the column {field}{whose}.{caveat}"
