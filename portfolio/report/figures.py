"""Charts as whole matplotlib figures, with their own titles and legends."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from matplotlib import font_manager, rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from portfolio.analysis.comparison import Comparison
from portfolio.errors import InputError, unknown
from portfolio.report.charts import CHARTS
from portfolio.report.charts.axes import Time
from portfolio.report.charts.looks import Look, Looks, looks_of
from portfolio.report.charts.plots import Plot
from portfolio.report.drawing import draw
from portfolio.report.names import shortened
from portfolio.text import printable

# matplotlib's own font lacks these scripts, and uses others only if they are named.
_WIDE_FONTS = (
    "Noto Sans CJK JP",
    "Microsoft YaHei",
    "PingFang SC",
    "Hiragino Sans",
    "Malgun Gothic",
    "Arial Unicode MS",
)
_LEGEND_WIDTH = 120  # In characters.
_MOST_DATES = 5
NewFigure = Callable[..., Figure]
"""`pyplot.figure` for one that can be shown, or `Figure` for one that is only saved."""


def figure(result: Comparison, name: str, strategy: str | None) -> Figure:
    from matplotlib import pyplot

    if name not in CHARTS:
        raise unknown("chart", name, CHARTS)
    chart, strategy = CHARTS[name], result.strategy_named(strategy or result.ranking[0])
    if not chart.supported(result):
        raise InputError(
            f"This run lacks the periods, dates, strategies or volume for the chart {name}."
        )
    title = f"{chart.title}: {strategy}" if chart.per_strategy else chart.title
    panels = [(title, chart.of(result, strategy))]
    return in_panels("", panels, looks_of(result.tracks, has_switching=True), pyplot.figure)


def text_as_text() -> AbstractContextManager[None]:
    """Inside it, names in any script are drawn, and are not read as maths."""
    installed = set(font_manager.get_font_names())
    fonts = [*rcParams["font.family"], *(font for font in _WIDE_FONTS if font in installed)]
    return rc_context({"font.family": fonts, "text.parse_math": False, "text.usetex": False})


def in_panels(
    title: str, panels: Sequence[tuple[str, Plot]], looks: Looks, new: NewFigure
) -> Figure:
    """Charts side by side, with one legend."""
    across = 2 if len(panels) == 4 else min(len(panels), 3)
    down, is_alone = -(-len(panels) // across), len(panels) == 1
    legend: dict[str, Look] = {}
    with text_as_text():
        whole = new(figsize=(8, 4) if is_alone else (10, 0.4 + 2.6 * down), layout="constrained")
        titles = [name for name, _ in panels]
        for at, name in enumerate(titles if is_alone else shortened(titles)):
            axes, plot = whole.add_subplot(down, across, at + 1), panels[at][1]
            legend |= draw(axes, plot, looks)
            _tidy(axes, name, is_alone, isinstance(getattr(plot, "across", None), Time))
        if title:
            whole.suptitle(title, x=0.01, ha="left")
        if legend:
            _add_legend(whole, legend, is_beside=is_alone)
    return whole


def _tidy(axes: Axes, title: str, is_alone: bool, is_over_time: bool) -> None:
    axes.set_title(printable(title), loc="left")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, pad=6)
    if not is_alone:
        axes.tick_params(labelsize="small")
        if is_over_time and len(labels := axes.get_xticklabels()) > _MOST_DATES:
            axes.set_xticks(axes.get_xticks()[::2], [label.get_text() for label in labels[::2]])
    axes.set_axisbelow(True)
    axes.get_xticklabels(), axes.get_yticklabels()  # Makes them while names are not read as maths.


def _add_legend(whole: Figure, legend: dict[str, Look], is_beside: bool) -> None:
    handles, labels = list(map(_handle, legend.values())), list(legend)
    columns = 1 + len(legend) // 17
    if not is_beside:
        labels = shortened(labels)
        rows = -(-len(labels) // (_LEGEND_WIDTH // (max(map(len, labels)) + 7)))
        columns = -(-len(labels) // rows)
        whole.set_figheight(whole.get_figheight() + 0.22 * rows)
    place: Any = "outside right upper" if is_beside else "outside lower center"
    key = whole.legend(handles, [""] * len(handles), loc=place, frameon=False, ncols=columns)
    for text, label in zip(key.get_texts(), labels, strict=True):
        text.set_text(printable(label))  # Given at once, one that starts with _ would be dropped.


def _handle(look: Look) -> Line2D | Patch:
    if look.dash == "block":
        return Patch(color=look.colour)
    return Line2D([], [], color=look.colour, linestyle=look.dash)  # type: ignore[arg-type]
