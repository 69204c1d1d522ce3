"""From a table of numbers, a column an asset, to a market. Every source passes through here."""

from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from portfolio.arrays import Flags, Floats
from portfolio.errors import InputError, counted, listing
from portfolio.market import calendar, limits, states
from portfolio.market.bars import DELISTING, bar_panels
from portfolio.market.calendar import spell
from portfolio.market.market import Market
from portfolio.market.panels import MOVES, STATES, Panel
from portfolio.market.periods import has_close
from portfolio.settings.data import Bound, Kind
from portfolio.settings.wording import worded

Refuse = Callable[[Flags, str], None]
_BLOCK_CELLS = 2**15


def market_from(
    table: pd.DataFrame,
    source: str,
    kind: Kind = "prices",
    notes: tuple[str, ...] = (),
    warnings: tuple[str, ...] = (),
    start: Bound = None,
    end: Bound = None,
    bars: Mapping[str, pd.DataFrame] | None = None,
) -> Market:
    """The rows are dated if `table` has a DatetimeIndex, and are taken in order if not.

    The market holds all of them. Only from `start` to `end` must every close be possible.
    `bars` has tables labelled like `table`, with no label twice, for `bar_panels`.
    """
    limits.check_shape(*table.shape, source)
    assets = tuple(str(name).strip() for name in table.columns.tolist())
    if not assets:
        raise InputError(f"{source} has no column of prices.")
    if len(set(assets)) < len(assets):
        twice = [name for name, count in Counter(assets).items() if count > 1]
        raise InputError(f"{source} has two columns named {listing(twice)}. Rename or remove one.")
    if isinstance(table.index, pd.DatetimeIndex):
        table, repeats = in_date_order(table, source)
        warnings += repeats
    values = table.to_numpy(np.float64, na_value=np.nan)
    dates = table.index if isinstance(table.index, pd.DatetimeIndex) else None
    if dates is not None and kind == "prices" and (start or end):
        # An impossible close outside the span asked for is no reason to stop.
        outside = np.ones((len(dates), 1), bool)
        outside[dates.slice_indexer(*calendar.limits(start, end))] = False
        values = np.where(outside & ~((values > 0) & (values < np.inf)), np.nan, values)

    def refuse(wrong: Flags, problem: str) -> None:
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            where = f"in row {row + 1} of the data" if dates is None else f"on {spell(dates[row])}"
            value = values[row, column]
            raise InputError(f"{source}: {assets[column]} is {value:g} {where}{problem}")

    if kind == "prices":
        moves = moves_of_closes(values, refuse)
    else:
        moves = _moves_of_returns(values, kind, refuse)
        if dates is not None and not np.isnan(moves[0]).all():
            dates = dates.insert(0, calendar.stepped(dates[0], calendar.usual_step(dates), -1))
            notes += (f"The first return is taken to start on {spell(dates[0])}.",)
        elif dates is not None:
            moves = moves[1:]
    rows = table.index if dates is None else dates
    aligned = {
        name: field.reindex(rows, columns=table.columns).to_numpy(np.float64, na_value=np.nan)
        for name, field in (bars or {}).items()
        if len(rows) == len(moves)  # Undated returns have no row for their first close.
    }
    is_complete = states.is_complete(moves)
    if not is_complete and not (kept := has_close(moves)).all():
        moves, dates = moves[kept], None if dates is None else dates[kept]
        aligned = {name: field[kept] for name, field in aligned.items()}
        if dates is None and kind == "prices":
            table = table[kept].reset_index(drop=True)
    traded = (table.copy(deep=False),) if kind == "prices" else ()
    if is_complete or not len(moves):
        judged = np.zeros(moves.shape, np.int8)
    else:
        judged = states.judge(moves, dates, zero_is_final=kind == "prices")
    if DELISTING in aligned:  # That return is among the moves, and the asset leaves with it.
        judged[np.logical_or.accumulate(aligned[DELISTING] >= -1)] = states.ABSENT
    panels = {
        MOVES: Panel(moves, "product"),
        STATES: Panel(judged, "last"),
        **bar_panels(aligned, moves),
    }
    notes, warnings = tuple(map(worded, notes)), tuple(map(worded, warnings))
    return Market(panels, assets, dates, source, notes, warnings, traded=traded)


def in_date_order(table: pd.DataFrame, source: str) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Sort, and merge rows that repeat a date. Also returns a warning if any did."""
    if table.index.is_monotonic_increasing and table.index.is_unique:
        return table, ()
    dates = pd.DatetimeIndex(table.index)
    if dates.hasnans:
        if table[dates.isna()].notna().any(axis=None):
            raise InputError(f"{source} has a row of prices with no date. Date or remove it.")
        table = table[dates.notna()]
    table = table.sort_index(kind="stable")
    if table.index.is_unique:
        return table, ()
    by_date = table.groupby(level=0)
    low, high = by_date.min(), by_date.max()
    if (clashes := np.argwhere(low.to_numpy() < high.to_numpy())).size:
        row, column = clashes[0]
        asset, when = str(table.columns[column]), spell(low.index[row])
        clash = conflict(source, asset, when, low.iat[row, column], high.iat[row, column])
        if len(clashes) > max(2, low.size / 2):
            raise InputError(
                f"{source} has several rows a date that differ, as on {when}. If they are of "
                "several assets, name the column that tells them apart with --asset-column."
            )
        raise clash
    return low, (repeat_warning(pd.DatetimeIndex(table.index[table.index.duplicated()])),)


def conflict(source: str, asset: str, when: str, one: object, other: object) -> InputError:
    return InputError(
        f"{source}: {asset} has two different values on {when}, {one} and {other}. "
        "Remove the wrong row."
    )


def repeat_warning(dates: pd.DatetimeIndex) -> str:
    spelled = [spell(date) for date in dates.unique()]
    return f"{counted(len(dates), 'repeated row')} counted once ({listing(spelled, 3)})."


def moves_of_closes(closes: Floats, refuse: Refuse) -> Floats:
    least = closes.min(initial=1.0)
    if has_gaps := np.isnan(least):
        least = np.fmin.reduce(closes, None, initial=1.0)
    is_ordinary = least > 1e-150 and np.fmax.reduce(closes, None, initial=1.0) < 1e150
    if not is_ordinary:
        impossible = (closes < 0) | np.isinf(closes)
        refuse(impossible, ", which no price can be. Correct or empty that cell.")
        _refuse_revival(closes, refuse)

    moves = np.empty(closes.shape)
    with np.errstate(invalid="ignore", over="ignore"):
        np.divide(closes[:1], closes[:1], out=moves[:1])
        # pandas keeps columns together. Rows divide fastest in blocks that stay in the cache.
        for first in range(1, len(closes), rows := max(16, _BLOCK_CELLS // closes.shape[1])):
            block = np.ascontiguousarray(closes[first - 1 : first + rows])
            np.divide(block[1:], block[:-1], out=moves[first : first + rows])
        if has_gaps:
            gaps = states.run_table(np.isnan(closes))
            column, first, length = gaps[gaps[:, 1] + gaps[:, 2] < len(closes)].T
            resumed = first + length
            before = closes[np.where(first > 0, first - 1, resumed), column]
            moves[resumed, column] = closes[resumed, column] / before
    if not is_ordinary:
        refuse(np.isinf(moves), ", too far above its previous close to compute with. Correct it.")
        moves[closes == 0] = 0.0
    return moves


def _moves_of_returns(values: Floats, kind: Kind, refuse: Refuse) -> Floats:
    """There is a row more than in `values`, since a return needs a close to start from."""
    if kind == "log-returns":
        with np.errstate(over="ignore"):
            relatives = np.exp(values)
    elif kind == "relatives":
        relatives = values
    else:
        relatives = 1 + values / (100 if kind == "percent" else 1)
    if (impossible := (relatives < 0) | np.isinf(relatives)).any():
        is_percent = kind == "returns" and np.nanmedian(np.abs(values)) > 0.1
        advice = "Is it --kind percent?" if is_percent else "Correct or empty that cell."
        refuse(impossible, f", which is impossible for {kind}. {advice}")
    moves = np.full((len(values) + 1, values.shape[1]), np.nan)
    moves[1:] = relatives
    present = ~np.isnan(moves)
    started = np.flatnonzero(present.any(axis=0))
    moves[present.argmax(axis=0)[started] - 1, started] = 1.0
    return moves


def _refuse_revival(closes: Floats, refuse: Refuse) -> None:
    if (zero := closes == 0).any():
        positive_later = np.logical_or.accumulate(closes[::-1] > 0)[::-1]
        refuse(
            zero & positive_later,
            " but has a price again later. If it did not trade, empty that cell.",
        )
