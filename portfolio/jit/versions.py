"""Digests of kernels, and of the code and types that use them."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any, NamedTuple

from portfolio.jit.bytecode import digest
from portfolio.jit.dependencies import Dependencies, Kernel
from portfolio.jit.origins import TOOLCHAIN


class Version(NamedTuple):
    digest: str
    obstacle: str | None
    """What keeps the digest from meaning the same in another process."""


class _Closure(NamedTuple):
    version: Version
    attributes: frozenset[str]


_first_seen: dict[Kernel, Dependencies] = {}
_changed: list[str] = []


def version_of(reached: Dependencies) -> Version:
    kernels = [_closure(kernel).version for kernel in reached.kernels]
    return combined(Version(reached.digest(), reached.obstacle), *kernels)


def version_of_kernel(kernel: Kernel) -> Version:
    """It covers all that the kernel calls, in whichever file."""
    return _closure(kernel).version


@lru_cache(maxsize=4096)
def version_of_type(numba_type: Any, name: str) -> Version:
    reached = Dependencies()
    reached.add_value(numba_type, name)
    return Version(reached.digest(), reached.obstacle)


def version_of_call(function: Version, argument_types: Iterable[Any]) -> Version:
    return combined(function, *(version_of_type(kind, str(kind)) for kind in argument_types))


def attributes_of(kernel: Kernel) -> frozenset[str]:
    """Those that it, or a kernel below it, may take from a struct."""
    return _closure(kernel).attributes


def combined(*versions: Version) -> Version:
    obstacle = next((version.obstacle for version in versions if version.obstacle), None)
    return Version(digest([TOOLCHAIN, *(version.digest for version in versions)]), obstacle)


def changed_kernel() -> str | None:
    """A kernel whose constants have changed since its version was taken, if there has been one.

    Old and new machine code may then be mixed, and no digest describes that.
    """
    if not _changed:
        for kernel, first in list(_first_seen.items()):
            if _look_at(kernel).digest() != first.digest():
                _changed.append(kernel.function.__name__)
    return _changed[0] if _changed else None


def _look_at(kernel: Kernel) -> Dependencies:
    reached = Dependencies()
    reached.add_function(kernel.function)
    reached.add_value((kernel.function.__module__, kernel.options), "")
    return reached


@cache
def _closure(root: Kernel) -> _Closure:
    kernels, versions = [root], []
    attributes: set[str] = set()
    for kernel in kernels:
        if kernel not in _first_seen:
            _first_seen[kernel] = _look_at(kernel)
        own = _first_seen[kernel]
        kernels += [callee for callee in own.kernels if callee not in kernels]
        callees = [kernels.index(callee) for callee in own.kernels]
        versions.append(Version(f"{own.digest()}{callees}", own.obstacle))
        attributes |= own.attributes
    return _Closure(combined(*versions), frozenset(attributes))
