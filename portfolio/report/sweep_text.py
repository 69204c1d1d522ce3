"""A sweep's rules and tables, the same in the terminal, a notebook and the page."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from portfolio.errors import counted
from portfolio.parameters import show
from portfolio.report import prose, table
from portfolio.report.sweep_verdict import by_effect, reruns_of
from portfolio.report.text_table import TextTable
from portfolio.report.words import number, percent, wealth
from portfolio.research.results import UNTUNED, SweepResults
from portfolio.research.robustness import LEFT_OUT, START, SUBSET
from portfolio.research.selection import UNIFORM, WALK_FORWARD, WINNER, Selection
from portfolio.settings.wording import NAMES_OPTIONS

_COLUMNS = [table.COLUMNS[k] for k in ("log_wealth", "cagr", "sharpe", "max_drawdown", "turnover")]
_TITLES = [column.title for column in _COLUMNS]
_TESTS = {
    "deflated_sharpe": ("Deflated Sharpe ratio", "at least 0.95"),
    "pbo": ("Probability of backtest overfitting", "under 0.5"),
    "spa": ("SPA p-value, against {}", "under 0.05"),
}
SHOWN_ROWS = 5


def rules(sweep: SweepResults) -> str:
    trading = sweep.plan.rules(sweep.headline.condition)
    swept = any("rebalance" in trial.settings for trial in sweep.plan.trials)
    phrase = prose.rules_of(trading, sweep.market)
    return "On each schedule of the grid, " + phrase.partition(", ")[2] if swept else phrase


def method(sweep: SweepResults) -> str:
    schedule = sweep.schedule
    past = f"the last {_span(schedule.train)}" if schedule.rolling else "all the past"
    score = "wealth" if schedule.score == "wealth" else "Sharpe ratio"
    return (
        f"After {_span(schedule.train)}, and then every {_span(schedule.refit)}, the trial with "
        f"the best {score} over {past} is followed. Switches are paid for."
    )


def _span(length: object) -> str:
    text = show(length).strip().lower()
    unit = {"y": "year", "m": "month"}.get(text[-1], "period")
    return counted(int(text.rstrip("ym")), unit)


def tables(sweep: SweepResults, most: int = SHOWN_ROWS) -> dict[str, TextTable]:
    """The tables that this sweep has, each with at most `most` trials, choices or assets."""
    selection, found = sweep.headline, {}
    if selection.comparison and selection.is_tuned:
        head = [f"From {selection.comparison.market.when(0)}", *_TITLES]
        lines = dict.fromkeys([WALK_FORWARD, UNTUNED, *selection.figures])
        shown = (name for name in lines if name in selection.figures and name != WINNER)
        rows = [_row(name, selection.figures[name]) for name in shown]
        winner = [_row(WINNER, selection.figures[WINNER])]
        note = f"{sweep.label(selection.winner or 0)}, known only afterwards."
        untuned = sweep.names[sweep.untuned(selection).strategy]
        caveat = f"Untuned is {untuned}, without the grid's values." * (
            UNTUNED in selection.figures
        )
        found["headline"] = TextTable(head, rows, winner, note, caveat=caveat)
        found["choices"] = _choices(sweep, most)
    found["tests"] = _tests(sweep)
    if len(sweep.contests) > 1:
        head = ["Condition", "Walk-forward", "Untuned", "Hindsight", "ucrp", "DSR", "PBO", "SPA p"]
        found["conditions"] = TextTable(head, list(map(_condition_row, sweep.contests)))
    found["trials"] = _trials(sweep, most)
    if len(without := by_effect(sweep)):
        rows = [
            [str(row.label), *(wealth(float(v)) for v in (row.log_wealth, row.ucrp_log_wealth))]  # type: ignore[arg-type]
            for row in without[:most].itertuples()
        ]
        cut = _cut(most, len(without), "assets that change it most")
        found["left-out"] = TextTable(["Best trial without", "Wealth", "ucrp"], rows, caveat=cut)
    if len(sweep.robustness):
        head = ["Reruns", "Count", "Lowest CAGR", "Median", "Highest", "Beat ucrp"]
        titles = {LEFT_OUT: "one asset left out", SUBSET: "random subsets", START: "later starts"}
        reruns = {title: reruns_of(sweep, kind) for kind, title in titles.items()}
        rows = [[title, *_spread(some)] for title, some in reruns.items() if len(some)]
        found["reruns"] = TextTable(head, rows)
    return found


def _tests(sweep: SweepResults) -> TextTable:
    selection, rival = sweep.headline, sweep.benchmark.name if sweep.benchmark else UNIFORM
    outcome = {key: "passed" if good else "failed" for key, good in selection.passed.items()}
    rows = [
        [title.format(rival), needs, number(getattr(selection, key), 3), outcome.get(key, "")]
        for key, (title, needs) in _TESTS.items()
    ]
    head = [f"Over {counted(len(selection.trials), 'trial')}", "Needs", "Value", "Result"]
    return TextTable(head, rows, text_columns=2)


def _condition_row(selection: Selection) -> list[str]:
    tracks = selection.comparison.tracks if selection.comparison else {}
    ends = [
        tracks[name].log_wealth[-1] if name in tracks else math.nan
        for name in (WALK_FORWARD, UNTUNED, WINNER, UNIFORM)
    ]
    label = ",".join(f"{key}={show(value)}" for key, value in selection.condition.items())
    tests = selection.deflated_sharpe, selection.pbo, selection.spa
    return [label, *map(wealth, ends), *(number(value, 3) for value in tests)]


def _trials(sweep: SweepResults, most: int) -> TextTable:
    figures = {at: sweep.outcomes[at].figures for at in sweep.headline.trials}
    ranked = sorted(figures, key=lambda at: -figures[at]["log_wealth"])[:most]
    rows = [_row(sweep.label(k), figures[k]) for k in ranked]
    cut = _cut(most, len(figures), "richest trials")
    return TextTable(["Best over all dates", *_TITLES], rows, caveat=cut)


def _choices(sweep: SweepResults, most: int) -> TextTable:
    """The latest, with what the account and the untuned strategy returned while each stood."""
    choices, run, when = sweep.headline.choices, sweep.walk_forward, sweep.market.when
    assert run
    edges = np.array([*(choice.close for choice in choices), sweep.market.periods])
    names = [name for name in (WALK_FORWARD, UNTUNED) if name in run.tracks]
    with np.errstate(invalid="ignore", over="ignore"):
        gains = [np.expm1(np.diff(run.tracks[n].log_wealth[edges - edges[0]])) for n in names]
    rows = [
        [when(one.close), when(end), sweep.label(one.trial), *map(percent, returns)]
        for one, end, *returns in list(zip(choices, edges[1:], *gains, strict=True))[-most:]
    ]
    head = ["Chosen", "Until", "Trial", "Return", "Untuned"][: 3 + len(names)]
    return TextTable(head, rows, text_columns=3, caveat=_cut(most, len(choices), "latest choices"))


def _cut(most: int, count: int, what: str) -> str:
    whole = "--json" if NAMES_OPTIONS.get() else "to_dict()"
    return f"The {most:,} {what}, of {count:,}. {whole} has all." * (count > most)


def _row(name: str, figures: Mapping[str, float]) -> list[str]:
    return [name, *(column.show(figures[column.key]) for column in _COLUMNS)]


def _spread(reruns: Any) -> list[str]:
    rates, ahead = reruns["cagr"], reruns["log_wealth"] > reruns["ucrp_log_wealth"] + 1e-9
    spread = map(percent, (rates.min(), rates.median(), rates.max()))
    return [f"{len(reruns):,}", *spread, f"{ahead.mean():.0%}"]
