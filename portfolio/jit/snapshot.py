"""Copies of functions, with the constants and helpers that they had when their digest was taken.

numba never compiles a function twice, so it would keep a helper's old constants. A copy is new to
it. The user's own objects stay untouched, and saved code does not refer to their modules.
"""

from collections.abc import Mapping
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted, register_jitable

from portfolio.jit.bytecode import summarise
from portfolio.jit.dependencies import Dependencies, contents


class Snapshot:
    """Plain helpers get `options`. The `tag` keeps their symbols apart from other versions'."""

    def __init__(self, reached: Dependencies, tag: str, options: Mapping[str, object]) -> None:
        self._reached, self._tag, self._options = reached, tag, options
        self._copies: dict[int, Any] = {}
        self._declared: list[tuple[Any, tuple[Any, ...]]] = []
        for extension in reached.extensions:
            extension.forget_compiled()

    def method(self, function: FunctionType) -> FunctionType:
        copy = self._blank(function)
        self._fill(copy, function)
        return copy

    def compile_declared(self) -> None:
        """Compile the helpers that have explicit signatures, which a cached run never needs."""
        while self._declared:
            helper, signatures = self._declared.pop(0)
            for signature in signatures:
                helper.compile(signature)
            helper.disable_compile()

    def _copy(self, value: Any) -> Any:
        if id(value) in self._copies:
            return self._copies[id(value)]
        if isinstance(value, np.ndarray | np.void):
            return value.copy(order="K")
        if type(value) is tuple or (isinstance(value, tuple) and hasattr(value, "_fields")):
            return tuple.__new__(type(value), map(self._copy, value))
        if isinstance(value, ModuleType) and value in self._reached.modules:
            module = self._copies[id(value)] = ModuleType(value.__name__)
            vars(module).update(self._copy_each(self._reached.modules[value]))
            return module
        if (isinstance(value, FunctionType) or is_jitted(value)) and value in self._reached.helpers:
            return self._helper(value)
        return value

    def _copy_each(self, values: Mapping[str, object]) -> dict[str, object]:
        return {name: self._copy(value) for name, value in values.items()}

    def _helper(self, helper: Any) -> Any:
        options, signatures = self._reached.helpers[helper]
        function = helper.py_func if is_jitted(helper) else helper
        copy = self._blank(function)
        if is_jitted(helper):
            made = numba.jit(**options)(copy)
        else:
            made = register_jitable(**{**self._options, **options})(copy)
        self._copies[id(helper)] = made
        self._fill(copy, function)
        if signatures:
            self._declared.append((made, signatures))
        return made

    def _blank(self, function: FunctionType) -> FunctionType:
        """Its variables come later, since they may lead back to it."""
        cells = tuple(CellType() for _ in function.__closure__ or ())
        defaults = self._copy(function.__defaults__)
        copy = FunctionType(function.__code__, {"__name__": __name__}, None, defaults, cells)
        copy.__kwdefaults__ = self._copy_each(function.__kwdefaults__ or {}) or None
        copy.__qualname__ += f"_{self._reached.functions[function]}_{self._tag}"
        if self._reached.obstacle:  # It may be `objmode`, which finds its globals by this name.
            copy.__module__ = function.__module__
        return copy

    def _fill(self, copy: FunctionType, function: FunctionType) -> None:
        scope = function.__globals__
        names = [path[0] for path in summarise(function.__code__).paths if path[0] in scope]
        copy.__globals__.update(self._copy_each({name: scope[name] for name in names}))
        for new, old in zip(copy.__closure__ or (), function.__closure__ or (), strict=True):
            new.cell_contents = self._copy(contents(old))
