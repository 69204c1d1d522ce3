"""The table that papers print: final wealth, by strategy and data set."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from portfolio.analysis import hindsight
from portfolio.analysis.comparison import BCRP, BEST_ASSET, RESERVED_NAMES, strict
from portfolio.engine.backtest import Backtest
from portfolio.engine.parallel import run_all
from portfolio.errors import InputError
from portfolio.market.datasets import CLASSICS, dataset
from portfolio.parameters import show
from portfolio.report import words
from portfolio.report.table import FOOTNOTE
from portfolio.report.text_table import TextTable
from portfolio.settings.trading import Trading
from portfolio.strategies.catalogue import EVERYTHING
from portfolio.strategies.lineup import Lineup, Strategies


@dataclass(frozen=True, eq=False, repr=False)
class LiteratureTable:
    log_wealth: pd.DataFrame
    """A row a strategy, then the two of hindsight; a column for each cost and data set."""
    notes: list[str]

    @property
    def wealth(self) -> pd.DataFrame:
        return self.log_wealth.transform(hindsight.wealth_of)

    def grids(self) -> list[TextTable]:
        """One for each cost."""
        made = []
        for cost in self.log_wealth.columns.unique("cost_bps"):
            block = self.log_wealth.xs(cost, axis=1)
            rows = [[name, *map(words.wealth, row)] for name, *row in block.itertuples()]
            made.append(TextTable([f"At {show(cost)} bp", *block], rows[:-2], rows[-2:], FOOTNOTE))
        return made

    def to_markdown(self) -> str:
        return "\n".join(grid.markdown() for grid in self.grids())

    def to_latex(self) -> str:
        return "\n".join(grid.latex() for grid in self.grids())

    def _repr_html_(self) -> str:
        return "".join(grid.html() for grid in self.grids())

    def to_dict(self) -> dict[str, object]:
        stacked = self.wealth.rename_axis("name").melt(ignore_index=False, value_name="wealth")
        cells = stacked.reset_index().to_dict("records")
        return {"cells": strict(cells), "notes": self.notes}


def literature_table(
    strategies: Strategies = EVERYTHING,
    datasets: Sequence[str] = CLASSICS,
    cost_bps: Sequence[float | str] = (0, 10),
) -> LiteratureTable:
    """Backtest each strategy on each named data set, at each one-way cost.

    >>> literature_table("ucrp", ["sample"]).wealth.loc["ucrp"].round(2).tolist()
    [248.42, 224.67]
    """
    lineup = Lineup.of(strategies, RESERVED_NAMES)
    rules = {(rule := Trading(cost_bps=cost)).cost_bps: rule for cost in cost_bps}  # type: ignore[arg-type]
    markets = {market.source: market for market in map(dataset, datasets)}
    if not (rules and markets):
        raise InputError("The table needs at least one data set and one cost.")
    lineup, notes = lineup.fitted_to(max(markets.values(), key=lambda m: m.moves.size * m.periods))
    best = {
        name: [hindsight.best_crp(market, None).log_wealth, hindsight.best_asset(market).log_wealth]
        for name, market in markets.items()
    }
    columns = {}
    for cost, trading in rules.items():
        for name, market in markets.items():
            tracks = run_all([Backtest(one, market, trading) for one in lineup.named.values()])
            columns[cost, name] = [*(track.log_wealth[-1] for track in tracks), *best[name]]
    table = pd.DataFrame(columns, [*lineup.named, BCRP, BEST_ASSET])
    return LiteratureTable(table.rename_axis(columns=["cost_bps", "dataset"]), notes)
