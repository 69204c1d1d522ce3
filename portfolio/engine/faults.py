"""Short accounts of what went wrong in a strategy's code, pointing at its author's line."""

import linecache
import re
import traceback

from portfolio.engine.strategy import Strategy
from portfolio.engine.weights import WeightsError
from portfolio.errors import PortfolioError, StrategyError
from portfolio.jit import origins

_ADAPTERS = "portfolio.strategies.adapters"
_NUMBA_PLACE = re.compile(r'File "(.+?)", line (\d+)')
_NUMBA_CAUSE = re.compile(
    r"self\.\w+ starts as .*|Unknown attribute '\w+'|Cannot resolve setattr.*"
    r"|Untyped global name '\w+'|Use of unsupported.*|Cannot unify.*|Can't unify.*|Cannot cast.*"
    r"|No conversion from.*|Cannot infer.*|>>> .*"
)


def failure(strategy: Strategy, error: Exception, when: str) -> StrategyError:
    """`when` completes "failed ...", such as "on 2024-01-16"."""
    who = (
        strategy.label
        if type(strategy).__module__.startswith(_ADAPTERS)
        else type(strategy).__name__
    )
    if isinstance(error, WeightsError):
        return StrategyError(f"{who}, {when}, returned {error}.")
    cause = error.message if isinstance(error, PortfolioError) else describe(error)
    if isinstance(error, AttributeError) and error.name in ("allowed", "assets", "cost_rates"):
        cause += ". To run a strategy inside yours, call self.hire(it) in start"
    return StrategyError(f"{who} failed {when}: {cause}{place_of(error)}")


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def describe_with_place(error: BaseException) -> str:
    return f"{describe(error)}{place_of(error)}"


def place_of(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    return _quote([(frame.filename, frame.lineno or 0) for frame in frames][::-1])


def compilation_failure(strategy: Strategy, error: Exception) -> StrategyError:
    """numba's report can run to a hundred lines, of which one says why and one says where."""
    report = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    causes = _NUMBA_CAUSE.findall(report)
    telling = [cause for cause in causes if not cause.startswith(">>>")] or causes[::-1]
    cause = telling[0] if telling else report.strip().partition("\n")[0]
    if cause.startswith(">>>"):
        cause = f"numba does not support {cause.removeprefix('>>> ')}"
    elif cause.startswith(("Unknown attribute", "Cannot resolve setattr")):
        cause += (
            ". Compiled state must be created in start(), as numbers or NumPy arrays, and `day` "
            "has no date or assets"
        )
    places = [(file, int(line)) for file, line in _NUMBA_PLACE.findall(report)]
    return StrategyError(
        f"{type(strategy).__name__} cannot be compiled: {cause.rstrip('.')}.{_quote(places)}\n"
        "Remove compiled=True to run it as plain Python."
    )


def is_the_authors(file: str) -> bool:
    """Whether a file is the user's own, and not of Python, a library or this package."""
    return not (origins.is_ours(file) or origins.is_library(file) or origins.is_installed(file))


def _quote(places: list[tuple[str, int]]) -> str:
    """The first of `places` that is in the author's own code, with its text."""
    for file, line in places:
        if line and is_the_authors(file):
            text = linecache.getline(file, line).strip()
            return f"\n  {file}, line {line}" + (f": {text}" if text else "")
    return ""
