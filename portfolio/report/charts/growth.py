"""Charts of wealth and regret."""

import numpy as np

from portfolio.analysis.comparison import Comparison
from portfolio.analysis.costs import for_each
from portfolio.arrays import Floats, Ints
from portfolio.report import words
from portfolio.report.charts.axes import Axis, Places, Time
from portfolio.report.charts.plots import Chart, Lines


def _wealth(result: Comparison) -> Lines:
    return Lines(Time.of(result.market), result.paths, "wealth", "wealth")


def _relative(result: Comparison) -> Lines:
    uniform = result.reality.uniform.log_wealth
    with np.errstate(invalid="ignore"):
        leads = {name: result.paths[name] - uniform for name in result.investable}
    return Lines(Time.of(result.market), leads, "wealth", "relative")


def _differs_from_uniform(result: Comparison) -> bool:
    return bool(result.benchmark) or any(
        t is not result.reality.uniform for t in result.tracks.values()
    )


def _curve(result: Comparison) -> tuple[Ints, dict[str, Floats]]:
    curve = result.regret_curve
    closes = result.market.index.get_indexer(curve.index)
    return np.asarray(closes), {name: curve[name].to_numpy() for name in result.tracks}


def _regret(result: Comparison) -> Lines:
    closes, curves = _curve(result)
    return Lines(Time(result.market, closes), curves, "regret")


def _average_regret(result: Comparison) -> Lines:
    """The first twentieth is left out, since its few periods would flatten the rest."""
    closes, curves = _curve(result)
    late = closes > closes[-1] / 20
    years = closes[late] / result.periods_per_year
    averages = {name: curve[late] / years for name, curve in curves.items()}
    return Lines(Time(result.market, closes[late]), averages, "regret")


def _costs(result: Comparison) -> Lines:
    rates = result.reality.cost_rates
    axis = Axis(0, rates[-1], [(rate, f"{rate:g}") for rate in rates], "one-way cost, basis points")
    across = Places(np.array(rates), [f"{rate:g} bp" for rate in rates], axis)
    return Lines(across, result.reality.by_cost, "wealth")


def _capacity(result: Comparison) -> Lines:
    sizes = result.reality.sizes
    assert sizes
    capitals = sizes.capitals()
    places, labels = np.log10(capitals), list(map(words.size, capitals))
    axis = Axis(places[0], places[-1], list(zip(places.tolist(), labels, strict=True)), "capital")
    rates = for_each(lambda track: sizes.cagr(track, capitals), result.tracks)
    return Lines(Places(places, labels, axis), rates, "percent")


def _has_survivor(result: Comparison) -> bool:
    return len(result.ruined) < len(result.tracks)


CHARTS = (
    Chart("wealth", "Wealth, on a log scale", _wealth),
    Chart("relative", "Wealth relative to uniform CRP", _relative, _differs_from_uniform),
    Chart("regret", "Regret", _regret, _has_survivor),
    Chart(
        "average-regret",
        "Average regret a year",
        _average_regret,
        lambda r: r.market.periods > 2 and _has_survivor(r),
    ),
    Chart("costs", "Final wealth against cost", _costs, _has_survivor),
    Chart("capacity", "Growth a year against capital", _capacity, lambda r: bool(r.reality.sizes)),
)
