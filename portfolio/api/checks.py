"""A conformance check that any strategy can be put through."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from portfolio import progress
from portfolio.analysis import foresight
from portfolio.api import carried, invented
from portfolio.api.preparing import prepare
from portfolio.api.stream import Stream
from portfolio.arrays import Floats
from portfolio.engine.backtest import Backtest, Track, prepared
from portfolio.engine.players import started_copy
from portfolio.engine.strategy import Strategy
from portfolio.errors import InputError, StrategyError, listing
from portfolio.market.market import Market
from portfolio.market.names import unused_name
from portfolio.market.panels import Panel
from portfolio.market.universe import with_universe
from portfolio.settings.data import Universe
from portfolio.settings.declaring import with_keywords
from portfolio.settings.money import Exposure
from portfolio.settings.trading import BacktestSettings, CheckSettings, Trading
from portfolio.settings.wording import NAMES_OPTIONS
from portfolio.strategies.adapters.table import WeightsTable
from portfolio.strategies.catalogue import Specification, build
from portfolio.strategies.parts.nesting import is_all_built_in

_CUTS = (0.01, 0.3, 0.9)
_ROUNDING = 1e-6
_VALID, _OUTSIDERS = "valid weights", "columns outside the universe"
LIMIT = "No check can catch every use of the future, such as a parameter chosen with hindsight."


class Verdict(NamedTuple):
    check: str
    problem: str | None
    is_required: bool = True

    @property
    def fails(self) -> bool:
        return self.is_required and self.problem is not None


class DoubtError(StrategyError):
    """A check found something that may be harmless."""


@with_keywords
def check_strategy(
    strategy: Specification,
    assets: Sequence[str] | None = None,
    market: Market | pd.DataFrame | None = None,
    *,
    settings: CheckSettings,
) -> list[str]:
    """Check that a strategy's weights are valid, repeatable and blind to the future.

    Args:
        strategy: As `pf.backtest` takes one.
        assets: Names for the invented assets, if the strategy needs its own. Default: A to E.
        market: Your own, in place of the invented ones.

    Returns:
        The names of the checks that were run.

    Raises:
        StrategyError: If any fails. The message names each.
        InputError: If the strategy, the market or a setting cannot be used.

    >>> import portfolio as pf
    >>> pf.check_strategy("ogd")[:2]
    ['valid weights', 'same result twice']
    """
    built = build(strategy)
    results = list(verdicts(built, assets, market, settings))
    if failed := [f"{one.check}: {one.problem}" for one in results if one.fails]:
        raise StrategyError("\n".join([f"{built.label} fails its checks.", *failed]))
    for one in (one for one in results if one.problem):
        progress.say(f"Note on {built.label}: {one.problem}")
    return [one.check for one in results]


def verdicts(
    strategy: Strategy,
    assets: Sequence[str] | None,
    market: Market | pd.DataFrame | None,
    settings: CheckSettings,
) -> Iterator[Verdict]:
    if market is None and (settings.features or isinstance(strategy, WeightsTable)):
        raise InputError(
            "Features and tables of weights are checked on your own market. Give that too."
        )
    closes = invented.closes(list(assets or "ABCDE"))
    trial = _Examination(strategy, invented.market(closes) if market is None else market, settings)
    checks: dict[str, Callable[[], object] | None] = {
        _VALID: lambda: trial.baseline,
        "same result twice": trial.twice,
        "the future cut off": None if isinstance(strategy, WeightsTable) else trial.cut_off,
        "the future shocked": trial.shocked,
        "no dated data of its own": trial.carries_nothing,
        "no foresight": trial.foresees_nothing,
        "compiled equals plain": trial.uncompiled if strategy.compiled else None,
    }
    if market is None:
        checks |= {
            "stepwise equals whole": partial(trial.stepwise, closes),
            "one asset": None if assets else lambda: trial.run(closes.iloc[:, :1]),
            "flat prices": lambda: trial.run(closes * 0 + 100),
            "crashes": lambda: trial.run(invented.crashed(closes)),
            "gaps and late listings": lambda: trial.run(invented.ragged(closes)),
            _OUTSIDERS: partial(trial.with_outsiders, invented.ragged(closes)),
        }
    for check, run in checks.items():
        try:
            if run:
                run()
                yield Verdict(check, None)
        except StrategyError as error:
            yield Verdict(check, str(error), not isinstance(error, DoubtError))
            if check == _VALID:
                return  # Every other check would repeat it.


class _Examination:
    def __init__(self, strategy: Strategy, data: Market | pd.DataFrame, settings: CheckSettings):
        self._strategy, self._random = strategy, np.random.default_rng(1991)
        self._rules = vars(settings.only(Exposure))
        self.market = prepare(data, settings.only(BacktestSettings)).whole
        self._cuts = sorted({max(round(share * self.market.periods), 2) for share in _CUTS})

    def run(self, data: Market | pd.DataFrame, may_compile: bool = True) -> Track:
        return self._backtest(data).run(may_compile)

    def _backtest(self, data: Market | pd.DataFrame) -> Backtest:
        market = data if isinstance(data, Market) else invented.market(data)
        return Backtest(self._strategy, market, Trading(**self._rules))

    @cached_property
    def baseline(self) -> Track:
        return self.run(self.market)

    def twice(self) -> None:
        advice = "Create all state in start(), not on the class or module, and seed any randomness."
        self._expect_same(self.run(self.market).decisions, f"in a second run. {advice}")

    def cut_off(self) -> None:
        for cut in self._cuts:
            self._expect_same(
                self.run(self.market.rows(slice(cut))).decisions, "when later closes go."
            )

    def shocked(self) -> None:
        """Prices, bars and features alike."""
        for cut in self._cuts:
            shocked = self.market.with_each(partial(Panel.shocked, first=cut, random=self._random))
            self._expect_same(self.run(shocked).decisions[:cut], "when later data changes.")

    def carries_nothing(self) -> None:
        if isinstance(self._strategy, WeightsTable):
            raise DoubtError("A table's rows were made elsewhere, so only foresight shows a leak.")
        if is_all_built_in(self._strategy):
            return
        setup = prepared(self._backtest(self.market))[0]
        started, _ = started_copy(self._strategy, setup)
        found, closes = carried.data_in(started), self.market.periods + 1
        option = "--feature" if NAMES_OPTIONS.get() else "features="
        advice = f"Give it with {option}, which hands over only what was known."
        if dated := [one.place for one in found if one.is_dated or abs(one.rows - closes) <= 2]:
            raise StrategyError(f"It carries data by date, in {listing(dated)}. {advice}")
        if long := [f"{one.place} ({one.rows:,} rows)" for one in found]:
            raise DoubtError(f"It carries {listing(long)}. If those are periods: {advice.lower()}")

    def foresees_nothing(self) -> None:
        is_ours = is_all_built_in(self._strategy) and not isinstance(self._strategy, WeightsTable)
        if not is_ours and (doubt := foresight.suspicion(self.baseline)):
            raise StrategyError(f"It looks as though it saw the next period: {doubt}.")

    def stepwise(self, closes: pd.DataFrame) -> None:
        stream, bars = Stream(self._strategy, closes.columns, **self._rules), invented.bars(closes)
        keywords: Iterator[dict[str, Any]] = (
            {f"{name}s": table.loc[date] for name, table in bars.items()}
            for date in closes.index[:-1]
        )
        fed = np.array([stream.push(**row) for row in keywords])
        self._compare(self.baseline.weights, fed, "when closes come one at a time.")

    def uncompiled(self) -> None:
        plain = self.run(self.market, may_compile=False).decisions
        self._compare(self.baseline.decisions, plain, "without compilation.", _ROUNDING)

    def with_outsiders(self, closes: pd.DataFrame) -> None:
        """Adds an asset that lists late, and one that is never a member."""
        late, stranger = (unused_name(name, closes.columns) for name in ("LATE", "STRANGER"))
        wider, listed = closes.copy(), self._cuts[-1]
        for name in (late, stranger):
            wider.insert(0, name, self._random.lognormal(4, 0.1, len(closes)))
        wider.iloc[:listed, 1] = np.nan
        members = pd.DataFrame(True, closes.index[:1], [late, *closes.columns])
        weights = self.run(with_universe(invented.market(wider), Universe(members=members))).weights
        when = (
            "when assets that list later, or are never members, are added. To be free of them, "
            "use only the assets in day.universe."
        )
        # Users' classes see every column, so they may depend on them.
        fault = StrategyError if is_all_built_in(self._strategy) else DoubtError
        self._compare(self.run(closes).weights, weights[:listed, 2:], when, 1e-9, fault)

    def _expect_same(self, decisions: Floats, when: str) -> None:
        self._compare(self.baseline.decisions, decisions, when)

    def _compare(
        self,
        first: Floats,
        second: Floats,
        when: str,
        tolerance: float = 1e-12,
        fault: type[StrategyError] = StrategyError,
    ) -> None:
        differences = np.abs(first[: len(second)] - second).max(axis=1)
        for close in np.flatnonzero(differences > tolerance).tolist():
            date = self.market.when(close)
            raise fault(f"The weights of {date} differ by {differences[close]:.2g} {when}")
