"""Parameters: annotated fields, whose values are converted and checked at construction."""

import math
import operator
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from types import NoneType, UnionType
from typing import Any, Literal, Optional, Union, get_args, get_origin

from portfolio.errors import InputError

REQUIRED = ...
_BOUNDS: dict[str, Callable[[float, float], bool]] = {
    "above": operator.gt,
    "at least": operator.ge,
    "at most": operator.le,
    "below": operator.lt,
}
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_NOUNS: dict[object, str] = {
    float: "a number",
    int: "a whole number",
    bool: "true or false",
}


@dataclass(frozen=True)
class Parameter:
    """A typed value with a default, a description and bounds."""

    default: Any = REQUIRED
    about: str = ""
    bounds: tuple[tuple[str, float], ...] = ()
    annotation: Any = Any
    field: str = "a parameter"
    """As `Class.name`."""

    @property
    def rule(self) -> str:
        """What values are allowed, in words."""
        kinds = " or ".join(_noun(kind) for kind in self.kinds if kind is not NoneType)
        limits = " and ".join(f"{words} {bound:g}" for words, bound in self.bounds)
        return f"{kinds} {limits}".strip()

    @cached_property
    def usual(self) -> Any:
        """The default as the annotated type, so that a float's 1 reads 1.0."""
        if self.default is REQUIRED:
            return self.default
        return replace(self, default=None).accept(self.default, f"The default of {self.field}")

    @property
    def kinds(self) -> tuple[Any, ...]:
        is_union = get_origin(self.annotation) in (Union, UnionType)
        return get_args(self.annotation) if is_union else (self.annotation,)

    def accept(self, value: object, subject: str) -> Any:
        """`value`, which may be text from the command line, as the annotated type."""
        if hasattr(self.annotation, "from_value"):
            return self.annotation.from_value(value, subject)
        for kind in self.kinds:
            with suppress(ValueError, TypeError, KeyError, OverflowError):
                converted = _convert(value, kind)
                if converted is None or all(_BOUNDS[w](converted, at) for w, at in self.bounds):
                    return converted
        usual = (
            ""
            if self.default is REQUIRED or self.default is None
            else f" The default is {show(self.default)}."
        )
        raise InputError(f"{subject} must be {self.rule}, not {show(value) or 'empty'}.{usual}")


def parameter(
    default: Any = REQUIRED,
    about: str = "",
    *,
    above: float | None = None,
    at_least: float | None = None,
    at_most: float | None = None,
) -> Any:
    """Give a strategy's field a description and limits.

    Args:
        default: Its default. Without one, the parameter is required.
        about: What it means, for `portfolio strategies`.
        above: Values must be greater than this.
        at_least: Values must be this or more.
        at_most: Values must be this or less.

    Returns:
        What to assign to the annotated field.

    Raises:
        InputError: Later, when the strategy is made with a value outside the limits.

    >>> import portfolio as pf
    >>> class Slow(pf.Strategy):
    ...     eta: float = pf.parameter(0.1, "the step size", above=0)
    >>> Slow().eta, Slow(eta="0.5").eta
    (0.1, 0.5)
    """
    return Parameter(default, about, bounds_of(above, at_least, at_most))


def bounds_of(*limits: float | None) -> tuple[tuple[str, float], ...]:
    """From the values for above, at least, at most and below, in that order."""
    return tuple((words, at) for words, at in zip(_BOUNDS, limits, strict=False) if at is not None)


def declared(value: object, annotation: Any, field: str) -> Parameter:
    """What `name: annotation = value` declares. A default of None makes any type optional."""
    parameter = value if isinstance(value, Parameter) else Parameter(value)
    takes_anything = annotation is Any or hasattr(annotation, "from_value")
    if parameter.default is None and not takes_anything:
        annotation = Optional[annotation]  # noqa: UP045 (not every annotation has a `|`)
    return replace(parameter, annotation=annotation, field=field)


def show(value: object) -> str:
    """A value as it is typed on the command line."""
    is_numpy_scalar = getattr(value, "ndim", None) == 0
    if not (is_numpy_scalar or isinstance(value, Real | str | tuple | list | None)):
        return f"<{type(value).__name__}>"
    if isinstance(value, bool | None):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _noun(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return " or ".join(map(show, get_args(kind)))
    return _NOUNS.get(kind) or getattr(kind, "noun", None) or f"a {getattr(kind, '__name__', kind)}"


def _convert(value: Any, kind: Any) -> Any:
    text = show(value).strip().lower()
    if kind is NoneType:
        return {"none": None}[text]
    if get_origin(kind) is Literal:
        return {show(choice).lower(): choice for choice in get_args(kind)}[text]
    if kind is bool:
        return _TRUTHS[text]
    if kind in (int, float):
        is_number = isinstance(value, Real | str) and not isinstance(value, bool)
        if not (is_number and math.isfinite(number := float(value))):
            raise ValueError(value)
        if kind is int and not number.is_integer():
            raise ValueError(value)
        return int(text) if kind is int and text.isdigit() else kind(number)
    expected = get_origin(kind) or kind
    if expected is not Any and isinstance(expected, type) and not isinstance(value, expected):
        raise TypeError(value)
    return value
