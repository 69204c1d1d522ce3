"""How a setting is declared, checked, and turned into a function's keyword."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache, wraps
from typing import Any, Literal, Self, TypeVar, dataclass_transform, get_args, get_origin

from portfolio import errors
from portfolio.errors import InputError, unknown
from portfolio.parameters import Parameter, bounds_of

Returned = TypeVar("Returned")
Part = TypeVar("Part", bound="Settings")
WHOLE_PATH = r"(?s)^(?!-$).+"


@dataclass(frozen=True)
class Setting(Parameter):
    topic: str = ""
    metavar: str = ""
    advice: str = ""
    """Follows the message about a bad value."""
    read: Callable[[Any, str], Any] | None = None
    """Converts and checks a value that the annotation alone cannot, given the option's name."""
    grid: type | None = None
    """If set, a sweep may vary it, and its ranges are of this type."""
    paths: str | None = None
    """Matches the parts of a value that name files."""
    flags: tuple[str, ...] = ()
    """How the command line spells it, if not as its name."""

    def accept(self, value: object, subject: str) -> Any:
        if value is self.default:
            return value
        try:
            return (self.read or super().accept)(value, subject)
        except InputError as error:
            raise InputError(f"{error.message} {self.advice}".strip()) from None


def setting(
    default: Any,
    about: str,
    topic: str,
    metavar: str = "",
    *,
    above: float | None = None,
    at_least: float | None = None,
    at_most: float | None = None,
    below: float | None = None,
    **details: Any,
) -> Any:
    """A field of `Settings`. `details` are the other fields of `Setting`."""
    bounds = bounds_of(above, at_least, at_most, below)
    declared = Setting(default, about, bounds, Any, topic=topic, metavar=metavar, **details)
    return field(default=default, metadata={"setting": declared})


def option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


@dataclass_transform(kw_only_default=True, frozen_default=True)
class _Declaring:
    def __init_subclass__(cls) -> None:
        # Generated methods for every group would add a quarter to the time of `--help`.
        dataclass(init=False, repr=False, eq=False, match_args=False)(cls)


class Settings(_Declaring):
    """A group of settings. Values, which may be text, are converted and checked at construction."""

    def __init__(self, **values: object) -> None:
        declared = self.declared()
        for name in (key for key in values if key not in declared):
            raise unknown("setting", name, declared)
        vars(self).update(self._defaults())
        for name, value in values.items():
            vars(self)[name] = declared[name].accept(value, option(name))
        self.check()

    def check(self) -> None:
        """Refuse values that do not go together."""

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in self.changed().items())
        return f"{type(self).__name__}({values})"

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name, declared in cls.declared().items():
            for kind in (kind for kind in declared.kinds if get_origin(kind) is Literal):
                errors.CHOICES.update((name, choice) for choice in get_args(kind))

    @classmethod
    @cache
    def declared(cls) -> dict[str, Setting]:
        return {f.name: replace(f.metadata["setting"], annotation=f.type) for f in fields(cls)}

    @classmethod
    @cache
    def _defaults(cls) -> dict[str, Any]:
        return {name: declared.default for name, declared in cls.declared().items()}

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> Self:
        """From those of `values` that belong to this group."""
        declared = cls.declared()
        return cls(**{name: value for name, value in values.items() if name in declared})

    def only(self, part: type[Part]) -> Part:
        """Those of its values that belong to a smaller group. They are checked already."""
        values, smaller = vars(self), part.__new__(part)
        vars(smaller).update({k: values.get(k, usual) for k, usual in part._defaults().items()})
        return smaller

    def changed(self) -> dict[str, Any]:
        """The values that differ from the defaults."""
        usual = self._defaults()
        return {
            name: value
            for name, value in vars(self).items()
            if type(value) is not type(usual[name]) or value != usual[name]
        }


def every_setting(group: type[Settings] = Settings) -> Iterator[tuple[str, Setting]]:
    yield from group.declared().items()
    for subgroup in group.__subclasses__():
        yield from every_setting(subgroup)


def groups_in(function: Callable[..., object]) -> dict[str, type[Settings]]:
    """The parameters of `function` that take a group of settings."""
    annotations = inspect.get_annotations(function).items()
    return {
        name: kind
        for name, kind in annotations
        if isinstance(kind, type) and issubclass(kind, Settings) and name != "return"
    }


def with_keywords(function: Callable[..., Returned]) -> Callable[..., Returned]:
    """Give callers a keyword for each setting, and hand `function` its groups of them.

    The keywords join its signature, and the `Args:` in its docstring.
    """
    groups, signature = groups_in(function), inspect.signature(function)
    declared = {name: one for group in groups.values() for name, one in group.declared().items()}
    own = {name: one for name, one in signature.parameters.items() if name not in groups}

    @wraps(function)
    def call(*arguments: object, **keywords: object) -> Returned:
        for name in (key for key in keywords if key not in own and key not in declared):
            raise unknown("setting", name, [*declared, *(key for key in own if key != "self")])
        given = {name: value for name, value in keywords.items() if name in own}
        return function(*arguments, **given, **{k: g.among(keywords) for k, g in groups.items()})

    added = [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=one.default, annotation=one.annotation
        )
        for name, one in declared.items()
        if name not in own
    ]
    vars(call)["__signature__"] = signature.replace(parameters=[*own.values(), *added])
    before, heading, after = inspect.cleandoc(function.__doc__ or "").partition("Args:")
    arguments, gap, rest = after.partition("\n\n")
    described = "".join(f"\n    {name}: {one.about}" for name, one in declared.items())
    call.__doc__ = f"{before}{heading}{arguments}{described}{gap}{rest}"
    return call
