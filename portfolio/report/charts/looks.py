"""The colour and dashes that a line keeps in every chart."""

from collections.abc import Collection, Iterable
from itertools import cycle
from typing import NamedTuple

from portfolio.analysis.comparison import BCRP, BENCHMARK, BEST_ASSET, BEST_SWITCHING, Comparison
from portfolio.strategies import BAH, UCRP

# Okabe and Ito's colours and two of Paul Tol's, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#999933", "#aa4499")
INK, GREY, LOSS, GAIN = "#262c35", "#8b939e", "#d55e00", "#0072b2"
# Paul Tol's "muted" colours, kept apart from the strategies'.
ASSET_COLOURS = ("#5548a8", "#88ccee", "#44aa99", "#117733", "#ddcc77", "#cc6677", "#882255")
OTHER_COLOUR, REST_COLOUR = "#8b939e55", "#8b939e1a"
_DASHES = ("solid", "dashed", "dotted", "dashdot")
_FIXED = {
    BENCHMARK: (GREY, "dashed"),
    BCRP: (INK, "solid"),
    BEST_ASSET: (GREY, "dotted"),
}
_LEADERS = 5


class Look(NamedTuple):
    colour: str
    dash: str = "solid"
    number: int | None = None
    """Set for the run's lines, which can be picked out in every chart at once."""
    is_minor: bool = False
    """Whether it is one of a grey crowd."""


Looks = dict[str, Look]


def looks_of(
    names: Iterable[str], coloured: Collection[str] | None = None, has_switching: bool = False
) -> Looks:
    """For these strategies, and the lines that stand beside them. By default all are coloured."""
    styles = cycle((colour, dash) for dash in _DASHES for colour in COLOURS)
    looks = {
        name: Look(*next(styles))
        if coloured is None or name in coloured
        else Look(GREY, is_minor=True)
        for name in names
    }
    looks |= {name: Look(*style) for name, style in _FIXED.items()}
    looks |= {BEST_SWITCHING: Look(INK, "dashed")} if has_switching else {}
    return {name: look._replace(number=at) for at, (name, look) in enumerate(looks.items())}


def leaders(ranking: list[str], strategies: dict[str, object]) -> list[str]:
    """All, if there are colours enough. Otherwise the richest few and the baselines."""
    if len(ranking) <= len(COLOURS):
        return ranking
    baselines = {type(one): name for name, one in strategies.items() if type(one) in (BAH, UCRP)}
    return [*ranking[:_LEADERS], *baselines.values()]


def page_looks(result: Comparison) -> Looks:
    strategies: dict[str, object] = {name: t.strategy for name, t in result.tracks.items()}
    return looks_of(result.tracks, leaders(result.ranking, strategies), bool(result.best_switching))
