"""A sweep's backtests, described so that any process can run any of them."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, get_args

from portfolio.analysis import metrics, money
from portfolio.analysis.experiment import Experiment
from portfolio.arrays import Floats
from portfolio.engine import faults
from portfolio.engine.backtest import Backtest
from portfolio.engine.feed import from_close
from portfolio.engine.schedule import opening_close
from portfolio.engine.setup import with_files_read
from portfolio.engine.strategy import Strategy
from portfolio.errors import InputError, PortfolioError, unknown
from portfolio.market.market import Market
from portfolio.market.rates import Rate, annual
from portfolio.research.grids import MOST_TRIALS, Grid, values_of
from portfolio.research.reading import noting_files
from portfolio.research.work import IsAbandoned, is_all_compiled, run_quietly
from portfolio.settings import wording
from portfolio.settings.trading import OTHER_ASSETS, Trading
from portfolio.strategies.parts.nesting import InnerStrategies, is_all_built_in, strategies_in

_SETTINGS = {name: one.grid for name, one in Trading.declared().items() if one.grid}
_ALIASES = {"cost": "cost_bps", "costs": "cost_bps", "schedule": "rebalance"}


class Trial(NamedTuple):
    """One backtest: which strategy, what differs from its parameters and from the run's rules."""

    strategy: int
    parameters: Mapping[str, Any] = {}
    settings: Mapping[str, Any] = {}
    assets: tuple[str, ...] | None = None
    first_close: int = 0


class TrialResult(NamedTuple):
    """A trial's growth in each period and its metrics, or else why it failed."""

    growth: Floats | None = None
    figures: Mapping[str, float] = {}
    error: str | None = None
    files: Mapping[str, str] = {}
    """The stamps of those that a user's strategy read."""


@dataclass(frozen=True, eq=False)
class Plan:
    market: Market
    """With any warm-up."""
    strategies: Sequence[Strategy]
    trading: Trading
    periods_per_year: float
    risk_free: Rate
    trials: Sequence[Trial] = field(default=(), repr=False)
    names_options: bool = field(default_factory=wording.NAMES_OPTIONS.get)

    @classmethod
    def of(
        cls, experiment: Experiment, strategies: Iterable[Strategy], trials: Sequence[Trial]
    ) -> Self:
        market = replace(experiment.whole, traded=())  # Only orders need those prices.
        year = experiment.periods_per_year, experiment.safe_rate
        return cls(market, list(strategies), experiment.trading, *year, trials)

    def rules(self, settings: Mapping[str, Any]) -> Trading:
        return with_files_read(replace(self.trading, **settings)) if settings else self.trading

    def backtest(self, trial: Trial) -> Backtest:
        market, trading = self.market, self.rules(trial.settings)
        if trial.first_close and trading.trade_from is not None:
            later = market.index[opening_close(market, trading) + trial.first_close]
            trading = replace(trading, trade_from=later)
        elif trial.first_close:
            market = from_close(market, trial.first_close, trading)
        if trial.assets is not None:
            market = market.select(trial.assets)
            trading = _among(trading, market.assets)
        return Backtest(varied(self.strategies[trial.strategy], trial.parameters), market, trading)

    @property
    def is_compiled(self) -> bool:
        return all(map(is_all_compiled, self.strategies))

    @cached_property
    def is_built_in(self) -> bool:
        return all(map(is_all_built_in, self.strategies))

    def run(self, at: int, is_abandoned: IsAbandoned = bool) -> TrialResult:
        if self.is_built_in:
            return self._outcome(at, is_abandoned)
        with noting_files() as files:
            return self._outcome(at, is_abandoned)._replace(files=files)

    def _outcome(self, at: int, is_abandoned: IsAbandoned) -> TrialResult:
        try:
            track = run_quietly(self.backtest(self.trials[at]), is_abandoned)
        except PortfolioError as error:
            return TrialResult(error=wording.text_of(error, self.names_options))
        except (Exception, SystemExit) as error:
            return TrialResult(error=faults.describe(error))
        dates = track.backtest.market.dates
        safe = annual(self.risk_free, None if dates is None else dates[track.opening :])
        figures = metrics.measure(track.growth, track.turnover, self.periods_per_year, safe)
        return TrialResult(track.growth, figures | money.figures(track, self.periods_per_year))


def _among(trading: Trading, assets: tuple[str, ...]) -> Trading:
    """The same rules for some of the assets, without mention of the others."""
    kept, costs = {OTHER_ASSETS, *map(str.casefold, assets)}, trading.cost_bps
    if isinstance(costs, Mapping):
        costs = {name: rate for name, rate in costs.items() if name.strip().casefold() in kept}
    groups = {
        name: replace(group, assets=members)
        for name, group in (trading.groups or {}).items()
        if (members := [asset for asset in group.assets if asset.strip().casefold() in kept])
    }
    return replace(trading, cost_bps=costs, groups=groups or None)


def trials_of(strategies: Sequence[Strategy], grid: Grid) -> list[Trial]:
    """Every combination, for each strategy, of the grid's settings and of its own parameters."""
    tunable = [_tunable(strategy) for strategy in strategies]
    known = {key: kind for keys in tunable for key, kind in keys.items()}
    parameters: dict[str, list[Any]] = {}
    settings: dict[str, list[Any]] = {}
    for written, given in grid.items():
        key, is_setting = _resolve(str(written), known)
        axes = settings if is_setting else parameters
        if key in axes:
            raise InputError(f"The grid gives {key} twice. List all its values once.")
        kind = _SETTINGS[key] if is_setting else known[key]
        axes[key] = values_of(key, given, (kind, *get_args(kind)))
    own = [{key: parameters[key] for key in parameters if key in keys} for keys in tunable]
    count = sum(math.prod(map(len, [*axes.values(), *settings.values()])) for axes in own)
    if count > MOST_TRIALS:
        raise InputError(f"The grid makes {count:,} trials; the limit is {MOST_TRIALS:,}.")
    rules = _combinations(settings)
    return [
        Trial(at, values, rule)
        for at, axes in enumerate(own)
        for values in _combinations(axes)
        for rule in rules
    ]


def _resolve(written: str, known: Mapping[str, object]) -> tuple[str, bool]:
    """The key's own spelling, and whether it is a setting. A parameter has the first claim."""
    plain = written.strip().lower().replace("-", "_")
    for key in [written] if written in known else known:
        if key == written or key.lower() == plain:
            return key, False
    name = plain.removeprefix("trading.")
    if (setting := _ALIASES.get(name, name)) not in _SETTINGS:
        raise unknown("parameter or setting", written, [*known, *_SETTINGS])
    return setting, True


def _combinations(axes: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def _own_keys(strategy: Strategy) -> dict[str, Any]:
    annotations = {key: parameter.annotation for key, parameter in strategy.parameters.items()}
    return dict.fromkeys(strategy.changed_parameters(), float) | annotations


def _tunable(strategy: Strategy) -> dict[str, Any]:
    """The annotation of each parameter of the strategy, or of those inside it."""
    inner = {key: kind for one in strategies_in(strategy) for key, kind in _tunable(one).items()}
    return inner | _own_keys(strategy)


def varied(strategy: Strategy, values: Mapping[str, Any]) -> Strategy:
    """`strategy` with other parameters. Those that it lacks go to the strategies inside it."""
    keys = _own_keys(strategy)
    own = {key: value for key, value in values.items() if key in keys}
    rest = {key: value for key, value in values.items() if key not in keys}
    for key in strategy.parameters if rest else ():
        if isinstance(inside := getattr(strategy, key), InnerStrategies):
            own.setdefault(key, [varied(one, rest) for one in inside])
    if not own:
        return strategy
    made = strategy.from_text({**strategy.changed_parameters(), **own})
    vars(made).update(vars(strategy) | vars(made))  # Keeps what its owner attached to it.
    return made
