"""The HTML report: one file that loads nothing, and reads fully without its script."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from zlib import crc32

import jinja2
from jinja2.bccache import Bucket
from markupsafe import Markup, escape

from portfolio import jit, progress
from portfolio.analysis.comparison import Comparison
from portfolio.errors import counted, listing
from portfolio.market.datasets import YAHOO
from portfolio.market.market import Market
from portfolio.report import inline, prose, table, timeline, words
from portfolio.report.charts import CHARTS
from portfolio.report.charts.looks import COLOURS, Looks, page_looks
from portfolio.report.names import pieces
from portfolio.report.program import python_program
from portfolio.report.text_table import Bold
from portfolio.text import printable
from portfolio.version import __version__

_FOLDER = Path(__file__).parent
# They share one scope, and the last one starts the others.
_SCRIPTS = (
    *("dom", "words", "unpack", "ticks", "timeline", "formulas", "view", "address", "frame"),
    *("lines", "stack", "spans", "readout", "gestures", "toolbar", "figures", "picking"),
    *("sorting", "main"),
)
_STYLES = ("page", "charts", "exploring", "print")


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    """Compiling them takes as long as drawing a report. If the disk fails, they are compiled."""

    def __init__(self, folder: Path) -> None:
        # Jinja checks a template's text, but not its own version or the options in this file.
        options = crc32(Path(__file__).read_bytes())
        super().__init__(str(folder), f"template.%s.{jinja2.__version__}.{options:x}")

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        bytecode_cache=_CompiledTemplates(folder) if (folder := jit.code_folder()) else None,
        loader=jinja2.FileSystemLoader(_FOLDER / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    templates.globals.update(table=table, prose=prose, words=words, inline=inline)
    templates.globals.update(counted=counted, version=__version__, zip=zip)
    templates.globals.update(
        COLOURS=COLOURS,
        script=_joined(f"scripts/{name}.js" for name in _SCRIPTS),
        style=_joined(f"styles/{name}.css" for name in _STYLES),
    )
    templates.filters.update(private=without_home, size=words.size, name=_name, lines=_lines)
    templates.tests["bold"] = lambda cell: isinstance(cell, Bold)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates


def _joined(files: Iterable[str]) -> Markup:
    return Markup("\n".join((_FOLDER / file).read_text("utf-8") for file in files))


def render(result: Comparison, command: str | None = None) -> str:
    """`command` is what reproduces the run; by default a Python program."""
    charts = [chart for chart in CHARTS.values() if chart.supported(result)]
    wanted = [
        (one, name) for one in charts for name in (result.tracks if one.per_strategy else [""])
    ]
    drawings, looks = {}, page_looks(result)
    with progress.task("Drawing the report", len(wanted)) as report:
        for chart, strategy in wanted:
            drawing = inline.draw(chart.name, chart.title, chart.of(result, strategy), looks, True)
            if chart.name == "weights":
                drawing.script.update(timeline.holdings(result, strategy))
            drawings[chart.name, strategy] = drawing
            report(len(drawings))
    return fill(
        "backtest.html",
        result.market,
        looks,
        result=result,
        drawings=drawings,
        timeline=timeline.of(result, looks, has_uniform=("relative", "") in drawings),
        command=command or python_program(result),
    )


def fill(template: str, market: Market, looks: Looks, **values: object) -> str:
    lines = [{"name": printable(name)} | look._asdict() for name, look in looks.items()]
    values = {"title": _title(market), "timeline": None} | values
    values |= {"market": market, "looks": looks, "lines": lines}
    return _templates().get_template(template).render(values)


@lru_cache(1024)
def _name(name: object) -> Markup:
    """As text that keeps its own direction, and wraps between its parts, never inside a number."""
    parts = (
        f'<span class="whole">{escape(part)}</span>' if re.search(r"\de-\d", part) else escape(part)
        for part in pieces(printable(str(name)))
    )
    return Markup(f"<bdi>{'<wbr>'.join(parts).replace(' <wbr>', ' ')}</bdi>")


def _lines(text: str) -> Markup:
    return escape(printable(text, keep_lines=True))


def _title(market: Market) -> str:
    """A data set's or file's name, or else the assets'."""
    if market.source in (YAHOO, "the DataFrame", "standard input"):
        return listing(market.assets, 4)
    return ", ".join(Path(part).name or part for part in market.source.split(", "))


def without_home(text: str) -> str:
    """A report is sent to other people, who need not learn the sender's login."""
    home = os.path.expanduser("~").rstrip(os.sep)  # noqa: PTH111 (Path.home can raise)
    at_start_of_path = rf"""(?<![^\s'"=(\[,@+:]){re.escape(home)}(?=[/\\])"""
    return re.sub(at_start_of_path, "~", text) if home else text
