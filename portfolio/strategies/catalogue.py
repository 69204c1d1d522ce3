"""Finding strategies by name, and building them from text such as `ons:gamma=0.5`."""

import re
from collections.abc import Callable, Iterable
from os import PathLike
from typing import TYPE_CHECKING, Any, Protocol

import pandas as pd

from portfolio.engine import faults
from portfolio.engine.strategy import Strategy
from portfolio.errors import InputError, PortfolioError, StrategyError, listing, unknown
from portfolio.settings.commands import TABLE_SUFFIXES
from portfolio.strategies.adapters.models import Function, Refit
from portfolio.strategies.adapters.table import WeightsTable
from portfolio.strategies.loading import defined_in
from portfolio.syntax import parse_options

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint


class Estimator(Protocol):
    def fit(self, returns: Any, /) -> Any: ...


DEFAULTS = ("bah", "ucrp", "ogd", "ons", "ons2006")
EVERYTHING = "all"
PLUGIN_GROUP = "portfolio.strategies"
_FAMILIES = (
    "baseline",
    "universal",
    "follow-the-winner",
    "mean-reversion",
    "cost-aware",
    "pattern-matching",
    "experts",
    "classical",
)
Specification = str | PathLike[str] | Strategy | pd.DataFrame | Callable[..., Any] | Estimator
_TABLE_FILE = re.compile(rf"(?i).+{TABLE_SUFFIXES}")
_IN_FILE = re.compile(r"(?P<file>[^=]*?\.py)(?::(?P<name>\w+))?(?::(?P<options>.*))?")
_families: dict[str, dict[str, type[Strategy]]] = {family: {} for family in _FAMILIES}
_by_name: dict[str, type[Strategy]] = {}


def enter(built_in: Iterable[type[Strategy]]) -> None:
    """Fill the catalogue. The package calls this last, since some built-ins import this module."""
    for name, cls in sorted((cls.name, cls) for cls in built_in if cls.compiled):
        _families[_key(cls.__module__.split(".")[-2])][name] = cls
    for family in _families.values():
        _by_name.update(family)


def families() -> dict[str, dict[str, type[Strategy]]]:
    """The built-in strategies by name, under the name of the package that holds them."""
    return _families


def catalogue() -> dict[str, type[Strategy]]:
    """The built-in strategies, family by family."""
    return _by_name


def group(specification: object) -> dict[str, type[Strategy]] | None:
    """The members of `all` or of a family, if that is what is specified."""
    key = _key(specification) if isinstance(specification, str) else ""
    return catalogue() if key == EVERYTHING else families().get(key)


def plugins() -> dict[str, "EntryPoint"]:
    """The strategies that other packages offer. A built-in's name is never taken over."""
    from importlib.metadata import entry_points

    offered = {_key(point.name): point for point in entry_points(group=PLUGIN_GROUP)}
    return {name: point for name, point in sorted(offered.items()) if name not in catalogue()}


def find(name: str) -> type[Strategy]:
    if found := catalogue().get(_key(name)):
        return found
    if not (point := plugins().get(_key(name))):
        if group(name):
            raise InputError(f"{name} is many strategies. Here, name one, with any parameters.")
        raise unknown("strategy", name, [*catalogue(), *plugins(), *families(), EVERYTHING])
    try:
        loaded = point.load()
    except Exception as error:
        raise StrategyError(f"{point.value} cannot be loaded: {faults.describe(error)}") from error
    if not (isinstance(loaded, type) and issubclass(loaded, Strategy)):
        raise StrategyError(f"{point.value} is not a subclass of pf.Strategy.")
    return loaded


def _key(name: str) -> str:
    return name.strip().lower().replace("_", "-").replace(" ", "-")


def build(specification: Specification) -> Strategy:
    first, *others = build_each(specification)
    if others:
        names = listing([type(strategy).__name__ for strategy in (first, *others)])
        raise InputError(f"{specification} defines {names}. Pick one, as in FILE.py:Class.")
    return first


def build_group(specification: Specification) -> list[Strategy]:
    """The one strategy specified, or every one of a family or of `all`."""
    members = group(specification)
    return [cls() for cls in members.values()] if members else [build(specification)]


def build_each(specification: Specification) -> list[Strategy]:
    """The one strategy specified, or every one in a file that is named without a class."""
    if not isinstance(specification, str | PathLike):
        return [_made_from(specification, "", "")]
    text = str(specification)
    name, _, options = text.partition(":")
    if _key(name) in catalogue():
        return [_made_from(find(name), options, text)]
    if in_file := _IN_FILE.fullmatch(text):
        found = defined_in(in_file["file"], in_file["name"])
        return [_made_from(one, in_file["options"] or "", text) for one in found]
    return [
        WeightsTable(text) if _TABLE_FILE.fullmatch(text) else _made_from(find(name), options, text)
    ]


def _made_from(given: Any, options: str, within: str) -> Strategy:
    if isinstance(given, type) and issubclass(given, Strategy):
        return _construct(given, given._options_in(options, within))
    if hasattr(given, "fit") and not isinstance(given, Strategy | pd.DataFrame):
        return Refit(
            given() if isinstance(given, type) else given, **parse_options(options, within)
        )
    if options:
        raise InputError(f"In {within!r}, only a class or an estimator takes parameters.")
    if isinstance(given, Strategy | pd.DataFrame):
        return given if isinstance(given, Strategy) else WeightsTable(given)
    if callable(given) and not isinstance(given, type):
        return Function(given)
    raise InputError(
        f"A {type(given).__name__} is not a strategy. Give a name such as 'ons', a pf.Strategy, a "
        "function of the day, a table of weights or an estimator."
    )


def _construct(cls: type[Strategy], options: dict[str, str]) -> Strategy:
    try:
        return cls.from_text(options)
    except PortfolioError:
        raise
    except Exception as error:
        cause = faults.describe_with_place(error)
        raise StrategyError(f"{cls.__name__} cannot be made: {cause}") from error
