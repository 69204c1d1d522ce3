"""A run as CSV or Parquet files, complete enough to rebuild its wealth from."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from portfolio import output
from portfolio.analysis.comparison import Comparison
from portfolio.analysis.document import document_of
from portfolio.analysis.hindsight import wealth_of
from portfolio.analysis.holdings import is_trade_due
from portfolio.analysis.money import is_itemised
from portfolio.arrays import Floats
from portfolio.engine.brokerage.charges import ON_ORDERS
from portfolio.errors import InputError
from portfolio.market.panels import OPEN_PRICES
from portfolio.report import reproduce
from portfolio.report.table_files import Block, write_csv, write_parquet
from portfolio.settings import config
from portfolio.settings.commands import TableFormat
from portfolio.settings.money import NEXT_OPEN
from portfolio.settings.trading import BacktestSettings
from portfolio.text import printable
from portfolio.version import __version__

FORMAT = 1
_MANIFEST, _CONFIG = "run.json", "run.toml"
_TABLES = ("wealth", "log_wealth", "weights", "trades", "relatives", "metrics")
_EXTRAS = "balance", "costs", "opens", "switching", "next_weights"


def tables_for(settings: BacktestSettings) -> list[str]:
    """The names of the tables of a run under these rules."""
    extras = {
        "balance": settings.capital is not None,
        "costs": is_itemised(settings),
        "opens": settings.fill == NEXT_OPEN,
        "switching": settings.switches is not None,
        "next_weights": True,
    }
    return [*_TABLES, *(name for name, is_wanted in extras.items() if is_wanted)]


def _earlier_files(folder: Path) -> list[Path]:
    """The tables of the export that is there now, if there is one."""
    manifest = folder / _MANIFEST
    if not (manifest.is_file() and b'"export_format"' in manifest.read_bytes()):
        return []
    listed = re.search(rb'"tables": \[([^]]*)]', manifest.read_bytes())
    extras = (name for name in _EXTRAS if listed and f'"{name}"'.encode() in listed[1])
    suffix = "parquet" if b'"table_format": "parquet"' in manifest.read_bytes() else "csv"
    return [folder / f"{name}.{suffix}" for name in (*_TABLES, *extras)]


def check_folder(folder: Path, run: BacktestSettings, suffix: TableFormat) -> None:
    """An earlier export may be replaced. Other files of the same names may not."""
    earlier, paths = _earlier_files(folder), [folder / f"{n}.{suffix}" for n in tables_for(run)]
    for path in (manifest := folder / _MANIFEST, *paths, settings := folder / _CONFIG):
        output.check_writable(path)
    taken = [manifest] * (manifest.exists() and not earlier)
    taken += [path for path in paths if path.exists() and path not in earlier]
    if settings.exists() and not settings.read_bytes().startswith(config.HEADER.strip().encode()):
        taken.append(settings)
    if taken:
        raise InputError(
            f"{taken[0]} is not from an export, and would be lost. Choose another folder."
        )


def write(
    result: Comparison, folder: Path, suffix: TableFormat, typed: Mapping[str, object] | None = None
) -> Path:
    """`typed` has the source and strategies as the command line named them."""
    check_folder(folder, result.experiment.settings, suffix)
    exporter, tables = _Exporter(result, suffix == "csv"), tables_for(result.experiment.settings)
    paths = {name: folder / f"{name}.{suffix}" for name in tables}
    outdated = [path for path in _earlier_files(folder) if path not in paths.values()]
    described = {
        "export_format": FORMAT,
        "version": __version__,
        "data_sha256": result.market.digest(),
        "tables": tables,
        "table_format": suffix,
    }
    with ExitStack() as drafts:  # No file takes its place until all are written.
        manifest = drafts.enter_context(output.replacing(folder / _MANIFEST))
        manifest.write_text(json.dumps(described | document_of(result), indent=2), "utf-8")
        settings = config.text_of(reproduce.config_of(result, typed or {}), folder)
        draft = drafts.enter_context(output.replacing(folder / _CONFIG))
        draft.write_text(settings, "utf-8", "backslashreplace")
        for name, path in paths.items():
            draft, blocks = drafts.enter_context(output.replacing(path)), getattr(exporter, name)()
            if suffix == "csv":
                write_csv(draft, blocks, inert)
            else:
                write_parquet(draft, blocks)
    for path in outdated:
        path.unlink(missing_ok=True)
    return folder


def inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula, nor a terminal obey.

    >>> inert("=1+1"), inert("BRK-B")
    ("'=1+1", 'BRK-B')
    """
    return "'" * bool(re.match(r"\s*[=+\-@]", text)) + printable(text)


class _Exporter:
    """Each method yields the blocks of rows of the file that it is named for."""

    def __init__(self, result: Comparison, is_text: bool) -> None:
        self._result, self._market = result, result.market
        self._shown: Callable[[str], str] = inert if is_text else str
        index, is_dated = result.experiment.whole.index, self._market.dates is not None
        self._all_closes = np.asarray(index.astype(str) if is_text and is_dated else index)
        self._closes = self._all_closes[-len(self._market.index) :]

    def log_wealth(self) -> Iterator[Block]:
        yield [("date", self._closes), *self._result.paths.items()]

    def wealth(self) -> Iterator[Block]:
        paths = ((name, wealth_of(path)) for name, path in self._result.paths.items())
        yield [("date", self._closes), *paths]

    def relatives(self) -> Iterator[Block]:
        yield [*self._period(), *self._by_asset(self._market.relatives)]

    def weights(self) -> Iterator[Block]:
        for name, track in self._result.tracks.items():
            decided = ("decision_date", self._all_closes[track.decided[:-1]])
            yield [self._named(name), decided, *self._period(), *self._by_asset(track.weights)]

    def next_weights(self) -> Iterator[Block]:
        for name, track in self._result.tracks.items():
            when = ("date", self._closes[-1:]), ("trade_is_due", [is_trade_due(track)])
            yield [self._named(name, 1), *when, *self._by_asset(track.next_weights[None])]

    def trades(self) -> Iterator[Block]:
        for name, track in self._result.tracks.items():
            cost = sum(track.paid[item] for item in ON_ORDERS)
            columns = [self._named(name), ("date", self._closes[:-1]), ("cost", np.asarray(cost))]
            trades = track.trades()
            made = (track.turnover > 0) | (np.arange(len(trades)) == 0)
            if self._result.trading.contribute:
                made |= track.flows[:-1] != 0
            yield [(heading, one[made]) for heading, one in (*columns, *self._by_asset(trades))]

    def balance(self) -> Iterator[Block]:
        for name, track in self._result.tracks.items():
            amounts = ("flow", track.flows), ("balance", track.balance)
            yield [self._named(name, len(self._closes)), ("date", self._closes), *amounts]

    def costs(self) -> Iterator[Block]:
        for name, track in self._result.tracks.items():
            yield [self._named(name), *self._period(), *track.paid.items()]

    def opens(self) -> Iterator[Block]:
        opens = self._market.panels[OPEN_PRICES].values[1:]
        yield [*self._period(), (self._market.securities, opens)]

    def switching(self) -> Iterator[Block]:
        if best := self._result.best_switching:
            ends, wealth = self._closes[best.closes], [crp.wealth for crp in best.crps]
            weights = ((str(name), column.to_numpy()) for name, column in best.weights.items())
            yield [("start", ends[:-1]), ("end", ends[1:]), ("wealth", wealth), *weights]

    def metrics(self) -> Iterator[Block]:
        summary = self._result.summary()
        names = ("strategy", [self._shown(name) for name in summary.index])
        yield [names, *((str(key), column.to_numpy()) for key, column in summary.items())]

    def _named(self, name: str, rows: int | None = None) -> tuple[str, np.ndarray]:
        return "strategy", np.full(rows or self._market.periods, self._shown(name), object)

    def _period(self) -> list[tuple[str, np.ndarray]]:
        return [("period_start", self._closes[:-1]), ("period_end", self._closes[1:])]

    def _by_asset(self, values: Floats) -> Block:
        return [(self._market.assets, values)]
