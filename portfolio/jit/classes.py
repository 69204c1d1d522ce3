"""What the methods of one class reach: code, its own attributes, and those of other objects."""

from collections.abc import Set
from types import FunctionType
from typing import Any

from portfolio.jit import origins, versions
from portfolio.jit.bytecode import summarise
from portfolio.jit.dependencies import Dependencies
from portfolio.jit.parts import Part
from portfolio.jit.structs import Member, code_of

_MEMBERS = (FunctionType, property)
_own_codes: dict[object, "ClassCode"] = {}


class ClassCode:
    """`members` are those that were `called`, and those that they call."""

    def __init__(self, cls: type[Part], members: dict[str, Member], called: Set[str]) -> None:
        self.reached = reached = Dependencies()
        self.members: dict[str, Member] = {}
        self.own = set(called)
        while new := {k: v for k, v in members.items() if k in self.own and k not in self.members}:
            self.members |= new
            for function in map(code_of, new.values()):
                reached.add_function(function)
                self.own |= summarise(function.__code__).own
        reached.add_library_extensions()
        self.version = versions.version_of(reached)

        methods = set(map(code_of, self.members.values()))
        self.others = set[str]().union(*map(versions.attributes_of, reached.kernels))
        self.by_users: set[str] = set()
        self.is_ours = _is_our_class(cls)
        for function in reached.functions:
            summary = summarise(function.__code__)
            read = summary.others if function in methods else summary.others | summary.own
            self.others |= read
            if not origins.is_ours(function.__code__.co_filename):
                self.by_users |= read
                self.is_ours = False


def class_code(cls: type[Part], members: dict[str, Member], called: Set[str]) -> ClassCode:
    always = cls._always_packed
    if always is None:
        always = tuple(name for name in members if _is_our_class(cls) and name[:2] != "__")
    called = frozenset(members.keys() & {*called, *always})
    if (code := _own_codes.get(key := (cls, called, *members.values()))) is None:
        code = ClassCode(cls, members, called)
        if code.is_ours:
            _own_codes[key] = code
    return code


def members_of(cls: type) -> dict[str, Member]:
    """A class's methods and properties, inherited ones included."""
    contents: dict[str, Any] = {}
    for base in cls.__mro__[-2::-1]:
        contents |= vars(base)
    return {name: value for name, value in contents.items() if isinstance(value, _MEMBERS)}


def _is_our_class(cls: type) -> bool:
    return cls.__module__.startswith("portfolio.")
