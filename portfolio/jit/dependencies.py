"""Everything that numba freezes into machine code: functions, their options, constants and types.

A value of a kind that is not described here is an `obstacle`. It is told apart by its identity
alone, which means nothing to another process, so code that depends on it is not saved.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, EnumType
from types import CellType, EllipsisType, FunctionType, ModuleType, NoneType
from typing import Any, NamedTuple

import numpy as np
from numba.core import types
from numba.core.compiler import Compiler
from numba.extending import is_jitted

from portfolio.jit import origins
from portfolio.jit.bytecode import digest, summarise
from portfolio.jit.extensions import EXTENSIONS, Extension
from portfolio.jit.methods import MethodType
from portfolio.jit.structs import StructType

_LITERALS = {bool, int, str, bytes, NoneType, EllipsisType}
# For a larger array, numba compiles in the address rather than the contents.
_MOST_FROZEN_BYTES = 10**6


@dataclass(frozen=True, eq=False)
class Kernel:
    """A function that this package compiles, and its options as text."""

    function: FunctionType
    options: str


KERNELS: dict[Callable[..., Any], Kernel] = {}
"""Our own, by the object that other code calls. They are noted in `kernels`, and not entered."""


class Helper(NamedTuple):
    """How a user has asked numba to compile a function."""

    options: Mapping[str, Any]
    signatures: tuple[Any, ...] = ()


class Dependencies:
    """What some functions and values reach."""

    def __init__(self) -> None:
        self.attributes: set[str] = set()
        self.kernels: dict[Kernel, int] = {}
        self.functions: dict[FunctionType, int] = {}
        self.helpers: dict[Callable[..., Any], Helper] = {}
        self.modules: dict[ModuleType, dict[str, object]] = {}
        self.extensions: list[Extension] = []
        self.obstacle: str | None = None
        self._facts: list[object] = []
        self._entered: set[ModuleType] = set()
        self._unknown: list[object] = []  # Kept alive, so that no other takes the same identity.

    def digest(self) -> str:
        return digest(self._facts)

    def add_function(self, function: FunctionType) -> int:
        """Returns a number that tells it from the others here, in any process."""
        if function in self.functions:
            return self.functions[function]
        number = self.functions[function] = len(self.functions)
        summary = summarise(function.__code__)
        self.attributes |= summary.own | summary.others
        facts: list[object] = [number, summary.digest]
        for path in summary.paths:
            facts.append(self._path(function, path))
        if function.__defaults__ or function.__kwdefaults__ or function.__closure__:
            enclosed = tuple(map(contents, function.__closure__ or ()))
            facts.append(self._value((function.__defaults__, enclosed), function.__name__))
            facts.append(self._options(function.__kwdefaults__ or {}, function.__name__))
        self._facts.append(facts)
        return number

    def add_value(self, value: object, name: str) -> None:
        self._facts.append(self._value(value, name))

    def add_library_extensions(self) -> None:
        """No bytecode names them, so any function of the user's may depend on them."""
        if not all(origins.is_ours(function.__code__.co_filename) for function in self.functions):
            self._facts.append([self._extension(one) for one in EXTENSIONS.of_libraries()])

    def _path(self, function: FunctionType, path: tuple[str, ...]) -> object:
        name = path[0]
        if name not in function.__globals__:
            return None  # A built-in, or nothing.
        value = function.__globals__[name]
        for attribute in path[1:]:
            if not isinstance(module := value, ModuleType):
                break
            name, value = attribute, getattr(module, attribute, _MISSING)
            if value is _MISSING:
                return None
            if not origins.is_library_module(module):
                self.modules.setdefault(module, {})[name] = value
        return [self._value(value, name)]

    def _value(self, value: Any, name: str) -> object:
        kind = type(value)
        if kind in _LITERALS:
            return value
        if kind is FunctionType or is_jitted(value):
            return self._callable(value, name)
        if isinstance(value, Enum):
            return self._class(kind, name), value.name, self._value(value.value, name)
        if kind in (float, complex):
            return kind.__name__, np.array(value).tobytes()
        if kind in (np.ndarray, np.recarray) or isinstance(value, np.generic):
            if value.nbytes > _MOST_FROZEN_BYTES:
                self._note(f"{name}, an array of over 1 MB")
            layout = value.shape, value.flags.c_contiguous, np.argsort(value.strides).tolist()
            return kind.__name__, repr(value.dtype), layout, digest(value.tobytes())
        if isinstance(value, tuple):
            items = [self._value(item, name) for item in value]
            return "tuple" if kind is tuple else self._class(kind, name), items
        if kind is slice:
            return "slice", self._value((value.start, value.stop, value.step), name)
        if isinstance(value, np.dtype):
            return "dtype", repr(value)
        if isinstance(value, ModuleType):
            return self._module(value)
        if isinstance(value, types.Type):
            return self._numba_type(value, name)
        if isinstance(value, type):
            return self._class(value, name)
        if _is_our_wrapper(value):
            return "wrapper", self.add_function(value.__wrapped__)
        return self._by_name(value, name)

    def _callable(self, value: Any, name: str) -> object:
        if kernel := KERNELS.get(value):
            return "kernel", self.kernels.setdefault(kernel, len(self.kernels))
        if is_jitted(value):
            if value._compiler.pipeline_class is not Compiler:
                return self._by_identity(value, name)
            declared = () if value._can_compile else tuple(value.nopython_signatures)
            helper = self.helpers[value] = Helper(
                {**value.targetoptions, "locals": dict(value.locals)}, declared
            )
            signatures = self._value(tuple((s.return_type, s.args) for s in declared), name)
            options = self._options(helper.options, name)
            return "jitted", self.add_function(value.py_func), options, signatures
        if origins.is_library(value.__code__.co_filename):
            return self._by_name(value, name)
        extensions = EXTENSIONS.of(value)
        if not all(extension.is_jitable for extension in extensions):
            return self._by_identity(value, name), [self._extension(one) for one in extensions]
        helper = self.helpers[value] = Helper(extensions[0].options if extensions else {})
        return "function", self.add_function(value), self._options(helper.options, name)

    def _extension(self, extension: Extension) -> object:
        """It runs as Python and may read anything, so the description only notices most edits."""
        self.extensions.append(extension)
        name = getattr(extension.chooser, "__name__", "an extension of numba")
        identity = self._by_identity(extension.template, name)
        return identity, extension.chooser and self.add_function(extension.chooser)

    def _options(self, options: Mapping[str, Any], name: str) -> object:
        def describe(option: object) -> object:
            if isinstance(option, dict):
                return self._options(option, name)
            return sorted(option) if isinstance(option, set) else self._value(option, name)

        return {key: describe(options[key]) for key in sorted(options)}

    def _module(self, module: ModuleType) -> object:
        """A module that is itself passed around, so that any of its variables may be read."""
        if not origins.is_library_module(module) and module not in self._entered:
            self._entered.add(module)
            variables = {key: value for key, value in vars(module).items() if key[:2] != "__"}
            self.modules.setdefault(module, {}).update(variables)
            self._facts.append({key: self._value(value, key) for key, value in variables.items()})
        return "module", module.__name__

    def _class(self, cls: Any, name: str) -> object:
        # Saved code refers to a class by where it is defined.
        place = cls.__module__, cls.__qualname__
        if isinstance(cls, EnumType):
            members: dict[str, Enum] = dict(cls.__members__)
            values = self._value(tuple(member.value for member in members.values()), name)
            return place, issubclass(cls, int), list(members), values
        if issubclass(cls, tuple) and hasattr(cls, "_fields"):
            return place, cls._fields, self._value(cls.__new__.__defaults__, name)
        if known := origins.library_name(cls):
            return "library", known
        if issubclass(cls, BaseException) and not any(map(callable, vars(cls).values())):
            return place, self._value(cls.__bases__, name)
        return self._by_identity(cls, name)

    def _numba_type(self, kind: Any, name: str) -> object:
        if isinstance(kind, StructType):
            self._note(kind.obstacle)
            return "struct", kind.name
        if isinstance(kind, MethodType):
            return "method", self._value(kind.key, name)
        if isinstance(kind, types.Omitted):
            return "omitted", self._value(kind.value, name)
        if isinstance(kind, types.ClassInstanceType) or not origins.library_name(type(kind)):
            return self._by_identity(kind, name)
        # A type's name leaves out, for one, the fields of a named tuple. Its key does not.
        return type(kind).__name__, self._value(kind.key, name)

    def _by_name(self, value: object, name: str) -> object:
        known = origins.library_name(value)
        return ("library", known) if known else self._by_identity(value, name)

    def _by_identity(self, value: object, name: str) -> object:
        self._note(name)
        self._unknown.append(value)
        return "unknown", id(value)

    def _note(self, obstacle: str | None) -> None:
        self.obstacle = self.obstacle or obstacle


_MISSING = object()


def contents(cell: CellType) -> object:
    """None for a variable that is not yet assigned."""
    with suppress(ValueError):
        return cell.cell_contents
    return None


def _is_our_wrapper(value: object) -> bool:
    """Such as an `@intrinsic`. A user's may keep code that it compiled from older constants."""
    function = getattr(value, "__wrapped__", None)
    return isinstance(function, FunctionType) and origins.is_ours(function.__code__.co_filename)
