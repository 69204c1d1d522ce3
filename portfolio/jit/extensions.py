"""What others have taught numba through `numba.extending`, which it has no public way to list."""

from collections import defaultdict
from collections.abc import Sequence
from threading import Lock
from types import FunctionType
from typing import Any, NamedTuple

from numba.core.typing.templates import builtin_registry

from portfolio.jit.origins import is_installed, is_library, is_ours


class Extension(NamedTuple):
    """One use of `@overload`, `@register_jitable` or their like."""

    template: Any

    @property
    def chooser(self) -> Any:
        """The function that numba asks for an implementation, or None."""
        return getattr(self.template, "_overload_func", None)

    @property
    def is_jitable(self) -> bool:
        """Whether the implementation is just the extended function itself."""
        return self.chooser is not None and self.chooser.__module__ == "numba.core.extending"

    @property
    def options(self) -> dict[str, object]:
        return getattr(self.template, "_jit_options", {})

    def forget_compiled(self) -> None:
        getattr(self.template, "_impl_cache", {}).clear()


class _Register:
    def __init__(self) -> None:
        self._read, self._lock = 0, Lock()
        self._of_function: dict[FunctionType, list[Extension]] = defaultdict(list)
        self._of_libraries: list[Extension] = []

    def of(self, function: FunctionType) -> Sequence[Extension]:
        self._catch_up()
        return self._of_function.get(function, ())

    def of_libraries(self) -> Sequence[Extension]:
        """The user's own additions to library functions, operators and types' methods."""
        self._catch_up()
        return self._of_libraries

    def _catch_up(self) -> None:
        with self._lock:
            for template in builtin_registry.functions[self._read :]:
                self._read += 1
                extension, target = Extension(template), getattr(template, "key", None)
                if _is_foreign(target) and target is not extension.chooser:
                    self._of_function[target].append(extension)  # type: ignore[index]
                elif (chooser := extension.chooser) and _is_users(chooser):
                    self._of_libraries.append(extension)


def _is_foreign(function: object) -> bool:
    return isinstance(function, FunctionType) and not is_library(function.__code__.co_filename)


def _is_users(function: FunctionType) -> bool:
    if not _is_foreign(function):
        return False
    return not (is_ours(file := function.__code__.co_filename) or is_installed(file))


EXTENSIONS = _Register()
