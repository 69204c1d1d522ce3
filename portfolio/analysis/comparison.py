"""Several strategies' runs on one market, beside the best that hindsight allows."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from portfolio.analysis import foresight, hindsight, history, metrics, money, remarks, switching
from portfolio.analysis.benchmark import Benchmark
from portfolio.analysis.candidates import candidates_of
from portfolio.analysis.capacity import without_volume
from portfolio.analysis.costs import Costs
from portfolio.analysis.experiment import Experiment
from portfolio.analysis.guarantee import LearnersMarket
from portfolio.analysis.hindsight import Comparator, Hindsight, wealth_of
from portfolio.analysis.intervals import Intervals
from portfolio.analysis.reality import RealityCheck
from portfolio.analysis.regret import best_so_far
from portfolio.arrays import Floats
from portfolio.engine.backtest import Track, log_wealth_of
from portfolio.engine.theorem import Guarantee
from portfolio.errors import MOST_LISTED, unknown
from portfolio.market.audit import Audit
from portfolio.market.market import Market
from portfolio.market.rates import Annual
from portfolio.settings.money import Exposure
from portfolio.settings.trading import Trading

BCRP, BEST_ASSET, BEST_SWITCHING = "best CRP", "best asset", "best switching"
BENCHMARK = "benchmark"
RESERVED_NAMES = BCRP, BEST_ASSET, BEST_SWITCHING, BENCHMARK


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Every figure of a backtest. Each is computed when first asked for."""

    experiment: Experiment
    tracks: dict[str, Track]
    remarks: tuple[str, ...] = ()
    """Notes on the run, as opposed to the data."""

    @property
    def market(self) -> Market:
        return self.experiment.market

    @property
    def trading(self) -> Trading:
        return self.experiment.trading

    @property
    def benchmark(self) -> Benchmark | None:
        return self.experiment.benchmark

    @property
    def periods_per_year(self) -> float:
        return self.experiment.periods_per_year

    @property
    def risk_free(self) -> Annual:
        return self.experiment.risk_free

    @cached_property
    def log_wealth(self) -> pd.DataFrame:
        """A row a close and a column a strategy, starting at 0."""
        return self._by_strategy([track.log_wealth for track in self.tracks.values()])

    @cached_property
    def wealth(self) -> pd.DataFrame:
        """A row a close and a column a strategy, starting at 1."""
        return self._by_strategy([wealth_of(track.log_wealth) for track in self.tracks.values()])

    def _by_strategy(self, paths: list[Floats]) -> pd.DataFrame:
        names = _index_of(tuple(self.tracks)).view()
        return pd.DataFrame(np.array(paths).T, self.market.index, names, copy=False)

    @property
    def final_wealth(self) -> dict[str, float]:
        return {name: float(wealth_of(t.log_wealth[-1])) for name, t in self.tracks.items()}

    @cached_property
    def balance(self) -> pd.DataFrame:
        """A row a close and a column a strategy: the account in money, with that close's flow."""
        balances = {name: track.balance for name, track in self.tracks.items()}
        return pd.DataFrame(balances, self.market.index)

    @cached_property
    def paid(self) -> pd.DataFrame:
        """A row a strategy and a column a kind of cost, in the units of `balance`."""
        totals = {name: money.costs_of(track) for name, track in self.tracks.items()}
        return pd.DataFrame.from_dict(totals, orient="index").rename_axis("strategy")

    @cached_property
    def weights(self) -> dict[str, pd.DataFrame]:
        """For each strategy, what it held from each close to the next."""
        opening = self.market.index[:-1]
        return {
            name: pd.DataFrame(track.weights, opening, list(self.market.assets))
            for name, track in self.tracks.items()
        }

    @property
    def next_weights(self) -> dict[str, pd.Series]:
        """For each strategy, what a backtest one period longer would hold in that period."""
        assets = list(self.market.assets)
        return {
            name: pd.Series(t.next_weights, assets, copy=True) for name, t in self.tracks.items()
        }

    @cached_property
    def bcrp(self) -> Hindsight:
        """The best constant rebalanced portfolio, with its certificate."""
        return hindsight.best_crp(self.market, self.experiment.limits, self.trading)

    @cached_property
    def best_asset(self) -> Hindsight:
        return hindsight.best_asset(self.market)

    @cached_property
    def intervals(self) -> Intervals:
        """The grid on which `best_switching` and `worst_intervals` are exact."""
        return Intervals.finest(candidates_of(self.market, self.experiment.limits, self.trading))

    @cached_property
    def best_switching(self) -> switching.Switching | None:
        """The best sequence of `switches + 1` CRPs. None without that setting."""
        if (switches := self.experiment.settings.switches) is None:
            return None
        return switching.best_switching(self.market, self.intervals, switches)

    @cached_property
    def worst_intervals(self) -> dict[str, switching.WorstInterval]:
        """For each strategy, where it most trailed the best CRP of the same interval."""
        return {
            name: switching.worst_interval(self.market, self.intervals, track.log_wealth)
            for name, track in self.tracks.items()
        }

    @property
    def hindsight(self) -> dict[str, Comparator]:
        lines: dict[str, Comparator] = {BCRP: self.bcrp, BEST_ASSET: self.best_asset}
        return lines | ({BEST_SWITCHING: self.best_switching} if self.best_switching else {})

    @cached_property
    def regret_curve(self) -> pd.DataFrame:
        """At about 250 closes t, regret against the best CRP of periods 1 to t."""
        closes, best = best_so_far(self.market, self.experiment.limits, self.trading)
        return self.log_wealth.iloc[closes].rsub(best, axis=0)

    @cached_property
    def _theorems(self) -> dict[str, Guarantee | str | None]:
        learners = LearnersMarket(self.experiment)
        return {name: learners.guarantee(track) for name, track in self.tracks.items()}

    @property
    def guarantees(self) -> dict[str, Guarantee]:
        """For each strategy that has a regret theorem whose premises held."""
        return {name: g for name, g in self._theorems.items() if isinstance(g, Guarantee)}

    @property
    def failed_premises(self) -> dict[str, str]:
        """For each strategy whose regret theorem does not apply to this run, why."""
        return {name: why for name, why in self._theorems.items() if isinstance(why, str)}

    @cached_property
    def costs(self) -> Costs:
        return Costs(self.experiment)

    @cached_property
    def growth(self) -> dict[str, Floats]:
        """Each period's growth: for the strategies, any benchmark, then the best in hindsight."""
        lines = {name: track.growth for name, track in self.tracks.items()}
        if self.benchmark:
            lines[BENCHMARK] = self.benchmark.growth
        return lines | {name: best.growth for name, best in self.hindsight.items()}

    @cached_property
    def paths(self) -> dict[str, Floats]:
        """Log-wealth at each close, for everything in `growth`."""
        return {name: log_wealth_of(growth) for name, growth in self.growth.items()}

    @property
    def investable(self) -> list[str]:
        """The strategies and any benchmark, which need no hindsight."""
        return [name for name in self.growth if name not in self.hindsight]

    @property
    def ranking(self) -> list[str]:
        """The strategies, richest first."""
        return sorted(self.tracks, key=lambda name: -self.tracks[name].log_wealth[-1])

    @property
    def winners(self) -> list[str]:
        """The richest strategies, which are several in a tie and none if all were ruined."""
        finals = {name: self.tracks[name].log_wealth[-1] for name in self.ranking}
        return [name for name, final in finals.items() if final > max(finals.values()) - 1e-9]

    @property
    def ruined(self) -> list[str]:
        return [name for name, track in self.tracks.items() if not track.growth.all()]

    def strategy_named(self, name: str) -> str:
        if name not in self.tracks:
            raise unknown("strategy", name, self.tracks)
        return name

    @cached_property
    def reality(self) -> RealityCheck:
        """Results at other costs and with more lag, and leads over uniform CRP."""
        return RealityCheck(self.experiment, self.tracks, self.costs)

    @cached_property
    def bcrp_traded(self) -> Track:
        """The best CRP under the run's own costs and schedule."""
        return self.bcrp.traded(self.market, self.trading)

    @cached_property
    def drawdowns(self) -> dict[str, list[history.Drawdown]]:
        """The five worst, for each of `investable`."""
        return {name: history.worst_drawdowns(self.paths[name], 5) for name in self.investable}

    @property
    def rolling_window(self) -> int | None:
        return history.rolling_window(self.market.periods, self.periods_per_year)

    @cached_property
    def rolling(self) -> dict[str, pd.DataFrame]:
        """For each of `investable`: return, volatility and Sharpe ratio over `rolling_window`."""
        if (window := self.rolling_window) is None:
            return {}
        year = self.periods_per_year, self.risk_free
        return {name: history.rolling(self.growth[name], window, *year) for name in self.investable}

    @cached_property
    def yearly_returns(self) -> pd.DataFrame:
        """A row a calendar year; empty if the data is undated."""
        if (dates := self.market.dates) is None:
            return pd.DataFrame()
        years = {n: history.calendar_returns(self.growth[n], dates, "Y") for n in self.investable}
        table = pd.DataFrame(years)
        return table.set_axis(pd.PeriodIndex(table.index).year)

    @property
    def audit(self) -> Audit:
        return self.experiment.audit

    @property
    def notes(self) -> list[str]:
        """How the data was read, which money waited, and which guarantees do not apply."""
        return self.notes_naming(MOST_LISTED)

    def notes_naming(self, most: int) -> list[str]:
        """The notes, each with at most so many strategies."""
        notes = self.experiment.notes
        if self.market.dates is None:
            year = f"{self.periods_per_year:g} periods"
            notes.append(f"The data has no dates, so a year is taken as {year}.")
        notes += remarks.on_waiting(self.tracks, most)
        notes += remarks.on_premises(self.failed_premises, most)
        return [*notes, *remarks.on_money(self.tracks, most), *self.remarks]

    @cached_property
    def warnings(self) -> list[str]:
        silent = without_volume(self.experiment.whole) if self.trading.impact else []
        on_runs = *foresight.on_tables(self.tracks), *remarks.on_unfilled_windows(self.tracks)
        return [*self.experiment.warnings, *silent, *on_runs]

    def summary(self) -> pd.DataFrame:
        """A row of metrics for each strategy, any benchmark, and the best in hindsight."""
        table = pd.DataFrame.from_dict(self.figures, orient="index").rename_axis("strategy")
        return table.assign(hindsight=[name in self.hindsight for name in table.index])

    @cached_property
    def figures(self) -> dict[str, dict[str, float]]:
        """The numbers of `summary`, by name and then by metric."""
        turnover = {name: track.turnover for name, track in self.tracks.items()}
        free = Trading.among(vars(self.trading.only(Exposure)))
        for name, best in self.hindsight.items():
            turnover[name] = best.traded(self.market, free).turnover
        year = self.periods_per_year, self.risk_free
        figures = {}
        for name, growth in self.growth.items():
            row = figures[name] = metrics.measure(growth, turnover.get(name, np.zeros(1)), *year)
            if self.benchmark and name == BENCHMARK:
                row |= self.benchmark.measure(*year)
            row["regret"] = self.bcrp.log_wealth - row["log_wealth"]
            if self.best_switching:
                row["switching_regret"] = self.best_switching.log_wealth - row["log_wealth"]
            if track := self.tracks.get(name):
                if self.best_switching:
                    row["interval_regret"] = self.worst_intervals[name].regret
                row["costs_paid"] = 1 - float(np.prod(1 - track.cost))
                row["break_even_bps"] = self.costs.break_even(track)
                row |= money.figures(track, self.periods_per_year)
                if self.trading.impact:
                    row["capacity"] = self.reality.capacity[name]
            if self.benchmark:
                row |= self.benchmark.compare(growth, *year)
        return figures


@lru_cache(maxsize=64)
def _index_of(names: tuple[str, ...]) -> pd.Index:
    """pandas takes longer over a column's name than over the rest of a table."""
    return pd.Index(list(names))
