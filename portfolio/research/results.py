"""Every figure of a sweep."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from portfolio.analysis.comparison import Comparison
from portfolio.analysis.document import strict
from portfolio.analysis.experiment import Experiment
from portfolio.engine.costs import cost_rates
from portfolio.errors import PortfolioError, StrategyError, counted
from portfolio.market.rates import annual
from portfolio.parameters import show
from portfolio.research.selection import (
    UNIFORM,
    WALK_FORWARD,
    WINNER,
    Selection,
    condition_of,
    judge,
)
from portfolio.research.trials import Plan, Trial, TrialResult
from portfolio.research.walk_forward import Choice, Refitting, stitch
from portfolio.settings.money import NEXT_OPEN
from portfolio.settings.wording import worded

UNTUNED = "untuned"


@dataclass(eq=False, repr=False)
class SweepResults:
    experiment: Experiment
    plan: Plan
    names: Sequence[str]
    """Of the strategies that were swept."""
    outcomes: Sequence[TrialResult]
    schedule: Refitting
    remarks: Sequence[str] = ()
    robustness: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The best trial again, on other assets and from other dates."""

    def __post_init__(self) -> None:
        self.market, self.benchmark = self.experiment.market, self.experiment.benchmark
        groups: dict[str, dict[int, TrialResult]] = {}
        for at, outcome in enumerate(self.outcomes):
            if outcome.error is None:
                groups.setdefault(repr(condition_of(self.plan, at)), {})[at] = outcome
        if not groups:
            raise StrategyError(f"Every trial failed. {self.label(0)}: {self.outcomes[0].error}")
        judged = (
            judge(self.plan, some, self.schedule, self.experiment) for some in groups.values()
        )
        self._untuned_errors: list[str] = []
        self.contests = sorted(map(self._with_untuned, judged), key=self._harshness)
        self.headline = self.contests[-1]
        """Where the grid varies them, the selection with the highest costs and longest lag."""

    def untuned(self, selection: Selection) -> Trial:
        """The strategy as it was given: of several, the one that was chosen first."""
        first = self.plan.trials[selection.choices[0].trial]
        return Trial(first.strategy, settings=selection.condition)

    def untuned_over_all_dates(self) -> dict[str, float]:
        """The untuned strategy's final log-wealth, by name. Empty if it was not run."""
        if UNTUNED not in self.headline.figures:
            return {}
        return {UNTUNED: self.plan.backtest(self.untuned(self.headline)).run().log_wealth[-1]}

    def _with_untuned(self, selection: Selection) -> Selection:
        """Add the untuned run, on the walk-forward dates and from cash, as a comparison."""
        if not (selection.is_tuned and (run := selection.comparison)):
            return selection
        trial, start = self.untuned(selection), [Choice(selection.choices[0].close, 0)]
        try:
            track = stitch(start, lambda _: self.plan.backtest(trial), run.experiment.whole)
        except PortfolioError as error:
            self._untuned_errors.append(f"The untuned run failed: {error.message}")
            return selection
        return replace(selection, comparison=replace(run, tracks=run.tracks | {UNTUNED: track}))

    def _harshness(self, selection: Selection) -> tuple[float, ...]:
        trading = self.plan.rules(selection.condition)
        rates = cost_rates(trading, self.market.assets, len(self.market.securities))
        capital, borrowing = trading.capital or 1.0, (trading.margin_rate, trading.borrow_rate)
        delay = trading.lag + (trading.fill == NEXT_OPEN) / 2
        interest = sum(float(np.mean(annual(rate, self.market.dates))) for rate in borrowing)
        return rates.sum(), delay, trading.impact**2 * capital, trading.fee / capital, interest

    @property
    def walk_forward(self) -> Comparison | None:
        return self.headline.comparison

    def params(self, at: int) -> dict[str, Any]:
        """What the grid gave this trial."""
        trial = self.plan.trials[at]
        prefix = {key: "trading." * (key in trial.parameters) for key in trial.settings}
        return {**trial.parameters, **{prefix[key] + key: v for key, v in trial.settings.items()}}

    def label(self, at: int) -> str:
        which, params = self.plan.trials[at].strategy, self.params(at)
        name, base = self.names[which], self.plan.strategies[which]
        if name == base.label:  # The grid's values replace the strategy's own.
            name, params = base.name, {**base.changed_parameters(), **params}
        values = ",".join(f"{key}={show(value)}" for key, value in params.items())
        return f"{name}{',' if ':' in name else ':'}{values}" if values else name

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row a trial: its strategy's name, the grid's values, its metrics and any error."""
        names = [self.names[trial.strategy] for trial in self.plan.trials]
        parts = (
            pd.DataFrame({"name": names}),
            pd.DataFrame(map(self.params, range(len(names))), range(len(names))),
            pd.DataFrame(dict(outcome.figures, error=outcome.error) for outcome in self.outcomes),
        )
        return pd.concat(parts, axis=1).rename_axis("trial")

    @cached_property
    def failures(self) -> dict[int, str]:
        return {at: outcome.error for at, outcome in enumerate(self.outcomes) if outcome.error}

    @property
    def notes(self) -> list[str]:
        return [*self.experiment.notes, *self.remarks]

    @property
    def warnings(self) -> list[str]:
        found = [*self.experiment.warnings, *dict.fromkeys(self._untuned_errors)]
        if self.walk_forward is None:
            reason = worded(f"the data ends within --train {self.schedule.train} of its start")
            found.append(f"There is no walk-forward result, since {reason}. Give a shorter one.")
        causes = list({error: at for at, error in reversed(self.failures.items())}.items())[::-1]
        found += [f"{self.label(at)} failed: {error}" for error, at in causes[:5]]
        if self.failures:
            found.append(
                f"{len(self.failures):,} of {counted(len(self.outcomes), 'trial')} failed."
            )
        errors = self.robustness.dropna(subset="error") if len(self.robustness) else self.robustness
        found += [
            f"The rerun ({r.kind}: {r.label}) failed: {r.error}" for r in errors[:5].itertuples()
        ]
        return [" ".join(map(str.strip, warning.splitlines())) for warning in found]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. A figure that is undefined or infinite is None."""
        trials = [
            self._named(at) | {"wealth": None, **outcome.figures, "error": outcome.error}
            for at, outcome in enumerate(self.outcomes)
        ]
        everything = {
            "periods_per_year": self.plan.periods_per_year,
            "notes": self.notes,
            "warnings": self.warnings,
            "settings": self.experiment.in_force() | asdict(self.schedule),
            **self._verdict(self.headline),
            "conditions": [self._verdict(selection) for selection in self.contests],
            "robustness": self.robustness.to_dict("records"),
            "trials": trials,
        }
        return self.experiment.audit.to_dict() | dict(strict(everything))

    def _named(self, at: int) -> dict[str, Any]:
        values = {key: plain(value) for key, value in self.params(at).items()}
        return {"trial": at, "name": self.names[self.plan.trials[at].strategy], "params": values}

    def _verdict(self, selection: Selection) -> dict[str, Any]:
        lines: dict[str, Any] = dict.fromkeys(("walk_forward", UNTUNED, "hindsight_winner", "ucrp"))
        if (run := selection.comparison) and selection.winner is not None:
            choices = [
                {"from": self.market.when(c.close)} | self._named(c.trial)
                for c in selection.choices
            ]
            span = {"start": run.market.when(0), "periods": run.market.periods}
            lines["walk_forward"] = selection.figures[WALK_FORWARD] | span | {"choices": choices}
            lines["hindsight_winner"] = self._named(selection.winner) | selection.figures[WINNER]
            lines["ucrp"] = selection.figures[UNIFORM]
            if untuned := selection.figures.get(UNTUNED):
                lines[UNTUNED] = {"name": self.names[self.untuned(selection).strategy]} | untuned
        return {
            "condition": {key: plain(value) for key, value in selection.condition.items()},
            **lines,
            "best_trial": self._named(selection.best) | dict(self.outcomes[selection.best].figures),
            "deflated_sharpe": selection.deflated_sharpe,
            "pbo": selection.pbo,
            "spa_p_value": selection.spa,
            "is_skill": selection.is_skill,
        }


def plain(value: object) -> object:
    return value if isinstance(value, int | float | str | None) else show(value)
