"""The comparison as a table, in each form that it is shown in."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from portfolio.analysis.comparison import BENCHMARK, BEST_ASSET, Comparison
from portfolio.report.text_table import TextTable
from portfolio.report.words import basis_points, number, percent, wealth


class Column(NamedTuple):
    key: str
    title: str
    show: Callable[[float], str]
    meaning: str


_ALL = (
    Column("log_wealth", "Wealth", wealth, "What 1 grew to, after costs."),
    Column("cagr", "CAGR", percent, "Compound growth a year."),
    Column(
        "regret",
        "Regret",
        lambda value: number(value, 3),
        "The best CRP's log-wealth minus this line's. Lower is better.",
    ),
    Column(
        "volatility", "Vol.", percent, "Volatility: the standard deviation of returns, annualised."
    ),
    Column(
        "sharpe", "Sharpe", number, "Mean return over the risk-free rate, per unit of volatility."
    ),
    Column("sortino", "Sortino", number, "Like Sharpe, but only shortfalls count as risk."),
    Column("calmar", "Calmar", number, "CAGR over the maximum drawdown."),
    Column("max_drawdown", "Max DD", percent, "Maximum drawdown: the deepest fall from a peak."),
    Column(
        "turnover", "Turnover", number, "Value bought plus sold a year, in multiples of wealth."
    ),
    Column("costs_paid", "Costs", percent, "The share of final wealth that trading costs took."),
    Column(
        "break_even_bps",
        "Break-even",
        basis_points,
        "The one-way cost at which it stops beating buy and hold; n/a if it never beats it.",
    ),
    Column("alpha", "Alpha", percent, "The return a year that the benchmark does not explain."),
    Column("beta", "Beta", number, "How much it moves with the benchmark."),
    Column(
        "information_ratio",
        "Info ratio",
        number,
        "Mean return over the benchmark's, per unit of that difference's volatility.",
    ),
)
COLUMNS = {column.key: column for column in _ALL}
FOOTNOTE = "Chosen with hindsight, and traded at no cost."


class Row(NamedTuple):
    name: str
    title: str
    values: list[float]
    cells: list[str]
    hindsight: bool


def columns(result: Comparison, keys: Sequence[str] | None = None) -> list[Column]:
    """Those of `keys`, by default all, that this run has."""
    known = next(iter(result.figures.values()))
    return [COLUMNS[key] for key in keys or COLUMNS if key in known]


def title_of(result: Comparison, name: str) -> str:
    if name == BENCHMARK and result.benchmark:
        return f"{name} ({result.benchmark.name})"
    return f"{name} ({result.best_asset.weights.idxmax()})" if name == BEST_ASSET else name


def rows(result: Comparison, shown: Sequence[Column], ranked: bool = False) -> list[Row]:
    names = dict.fromkeys([*(result.ranking if ranked else ()), *result.figures])
    made = []
    for name in names:
        values = [result.figures[name].get(column.key, math.nan) for column in shown]
        cells = [column.show(value) for column, value in zip(shown, values, strict=True)]
        made.append(Row(name, title_of(result, name), values, cells, name in result.hindsight))
    return made


def grid(result: Comparison, keys: Sequence[str] | None = None) -> TextTable:
    shown = columns(result, keys)
    lines = [[row.title, *row.cells] for row in rows(result, shown)]
    apart = -len(result.hindsight)
    return TextTable(
        ["Strategy", *(c.title for c in shown)], lines[:apart], lines[apart:], FOOTNOTE
    )
