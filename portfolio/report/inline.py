"""Charts for the page.

The SVG holds only the marks, and stretches to any width. The labels that matplotlib chose are
set around it as HTML, so they stay one legible size in any script, and no name enters the SVG.
"""

import re
from dataclasses import dataclass
from io import StringIO

from markupsafe import Markup
from matplotlib import style
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from portfolio.analysis.comparison import Comparison
from portfolio.report.charts.canvas import INK, Canvas, Chart, Look

# At 72 points an inch, whole numbers are finer than any screen shows.
_INCHES = (30, 12)
_STYLE = {"svg.hashsalt": "portfolio", "path.simplify_threshold": 0.5}
Tick = tuple[float, str]


@dataclass(frozen=True)
class Drawing:
    chart: Chart
    svg: Markup
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    """Each label's place, in percent from the left or the bottom."""
    x_note: str
    legend: dict[str, Look]
    readout: dict[str, object]


def draw(result: Comparison, chart: Chart, strategy: str = "") -> Drawing | None:
    """None if the data cannot support the chart."""
    if not chart.supported(result):
        return None
    text = StringIO()
    with style.context(["default", _STYLE]):
        figure = Figure(_INCHES, frameon=False)
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        chart.draw(canvas := Canvas(result, axes, strategy))
        figure.savefig(text, format="svg")
        x_ticks, y_ticks = _ticks(axes.xaxis), _ticks(axes.yaxis)
    left, right = axes.get_xlim()
    series = [
        {"name": name, "look": canvas.legend.get(name), "values": "|".join(values)}
        for name, values in canvas.readings.items()
    ]
    places = ((canvas.places - left) / (right - left) * 100).round(2).tolist()
    readout = {"places": places, "labels": "|".join(canvas.labels), "series": series}
    note = axes.get_xlabel() or axes.xaxis.get_major_formatter().get_offset()
    svg = _marks(text.getvalue())
    return Drawing(chart, svg, x_ticks, y_ticks, note, canvas.legend, readout if series else {})


def _ticks(axis: Axis) -> list[Tick]:
    start, stop = axis.get_view_interval()
    values = axis.get_majorticklocs()
    labels = axis.get_major_formatter().format_ticks(list(values))
    places = ((values - start) / (stop - start) * 100).round(2).tolist()
    return [(at, label) for at, label in zip(places, labels, strict=True) if 0 <= at <= 100]


def _marks(svg: str) -> Markup:
    marks = svg[svg.index('<g id="figure_1">') : svg.rindex("</g>") + len("</g>")]
    marks = re.sub(r' d="[^"]*"', _shorten, marks)
    marks = re.sub(r' id="line-(\d+)"', r' data-line="\1"', marks)
    marks = re.sub(r' (?:id|clip-path)="[^"]*"|(?<=>)\s+', "", marks)
    width, height = (72 * side for side in _INCHES)
    box = f'viewBox="0 0 {width} {height}" preserveAspectRatio="none" aria-hidden="true"'
    return Markup(f"<svg {box}>{marks.replace(INK, 'var(--ink)')}</svg>")


def _shorten(path: re.Match[str]) -> str:
    short = " ".join(re.sub(r"\.\d+", "", path[0]).split())
    for command in "LMz":
        short = short.replace(f" {command}", command).replace(f"{command} ", command)
    return f" {short}"
