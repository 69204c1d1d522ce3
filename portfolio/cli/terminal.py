"""Printing tables and sentences, in which users' text is never markup or a control code."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from portfolio.text import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.segment import Segment

    from portfolio.report.text_table import TextTable

FormatOption = Annotated[
    Literal["text", "markdown", "latex"], Option("--format", help="How to print the table.")
]
_NARROWEST_NAMES = 12


def say(text: str = "", style: str = "", stderr: bool = False) -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=stderr)
    console.print(Text(printable(text), style), soft_wrap=stderr and not console.is_terminal)


def tell_about_data(notes: Iterable[str], warnings: Iterable[str]) -> None:
    for note in notes:
        say(f"Note: {note}", "dim", stderr=True)
    for warning in warnings:
        say(f"Warning: {warning}", "yellow", stderr=True)


def show_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def show_text_table(table: "TextTable", form: str = "text") -> None:
    if form != "text":
        print(table.markdown() if form == "markdown" else table.latex(), end="")
        return
    head, *rows = table.lines(str, "*")
    apart = len(table.body)
    show_table(head, rows[:apart], rows[apart:], text_columns=table.text_columns)
    if table.notes:
        say()
    for has_star, note in table.notes:
        say("* " * has_star + note)


def show_wide_text_table(table: "TextTable", form: str) -> None:
    """As text, columns that do not fit follow in another table."""
    from rich.console import Console

    parts = table.split(max(Console().width, 80)) if form == "text" else [table]
    for at, part in enumerate(parts):
        print(end="\n" * (at > 0))
        show_text_table(part, form)


def show_table(
    titles: Sequence[str], *sections: Iterable[Sequence[str]], text_columns: int = 1
) -> None:
    """The first `text_columns` wrap when space is short. The rest are numbers, and never do.

    Numbers that do not fit beside them go on in another table below.
    """
    from rich.cells import cell_len
    from rich.console import Console
    from rich.segment import Segments

    from portfolio.report.text_table import Bold

    console, blanks = Console(), [""] * len(titles)
    sections = [list(map(Bold, titles))], *sections
    parts = [[_printable([*row, *blanks][: len(titles)]) for row in rows] for rows in sections]
    console.width = max(console.width, 80)
    rows = [row for part in parts for row in part]
    widths = [max(map(cell_len, column)) + 2 for column in zip(*rows, strict=True)]
    narrowest = [_narrowest([row[at] for row in rows]) + 2 for at in range(text_columns)]
    room = (
        console.width + 2 - min(sum(widths[:text_columns]), max(sum(narrowest), _NARROWEST_NAMES))
    )
    groups: list[list[int]] = [[]]
    for at in range(text_columns, len(titles)):
        if groups[-1] and sum(widths[k] for k in (*groups[-1], at)) > room:
            groups.append([])
        groups[-1].append(at)
    for group in groups:
        shown = [*range(text_columns), *group]
        others = sum(widths[at] for at in group)
        fitted = _fitted(widths[:text_columns], console.width + 2 - others)
        cut = [[[row[at] for at in shown] for row in part] for part in parts]
        for row in (row for part in cut for row in part):
            for at, width in enumerate(fitted):
                row[at] = _wrapped(row[at], width - 2, console)
        print(end="\n" * (group is not groups[0]))
        console.print(Segments(_drawn(cut, text_columns, console)), crop=False)


def _printable(row: list[str]) -> list[str]:
    return [type(cell)(printable(cell)) for cell in row]


def _narrowest(cells: list[str]) -> int:
    from rich.cells import cell_len

    from portfolio.report.names import pieces

    longest = max((cell_len(piece) for cell in cells for piece in pieces(cell)), default=0)
    return min(longest, _NARROWEST_NAMES)


def _fitted(widths: list[int], room: int) -> list[int]:
    """The widths, with the widest cut so that they fit in `room`."""
    caps = range(min(max(widths, default=0), room), 3, -1)
    cap = next((cap for cap in caps if sum(min(width, cap) for width in widths) <= room), 4)
    return [min(width, cap) for width in widths]


def _wrapped(cell: str, width: int, console: "Console") -> str:
    """Its lines end between the parts of a name, so that no number is split."""
    from rich.cells import cell_len
    from rich.text import Text

    from portfolio.report.names import pieces

    if cell_len(cell) <= width:
        return cell
    lines = [""]
    for piece in pieces(cell):
        if lines[-1] and cell_len(lines[-1] + piece.rstrip()) > width >= _NARROWEST_NAMES - 2:
            lines.append("")
        lines[-1] += piece
    folded = Text("\n".join(map(str.rstrip, lines))).wrap(console, width, overflow="fold")
    return type(cell)("\n".join(line.plain.rstrip() for line in folded))


def _drawn(
    sections: list[list[list[str]]], text_columns: int, console: "Console"
) -> "Iterator[Segment]":
    """With a rule between sections. Rich's own tables take a millisecond a row."""
    from rich.cells import cell_len
    from rich.segment import Segment
    from rich.style import Style

    from portfolio.report.text_table import Bold

    columns = zip(*(row for section in sections for row in section), strict=True)
    widths = [max(map(cell_len, "\n".join(column).split("\n"))) for column in columns]
    rule = ("-" if console.options.ascii_only else "─") * (sum(widths) + 2 * len(widths) - 2)
    bold = Style(bold=True)
    for number, section in enumerate(filter(None, sections)):
        yield Segment(f"{rule}\n" * (number > 0))
        for row in section:
            for line in zip_longest(*(cell.split("\n") for cell in row), fillvalue=""):
                for at, (cell, text) in enumerate(zip(row, line, strict=True)):
                    gap = " " * (widths[at] - cell_len(text))
                    padded = "  " * (at > 0) + (text + gap if at < text_columns else gap + text)
                    yield Segment(padded, bold if isinstance(cell, Bold) else None)
                yield Segment.line()
