"""Compiled functions that are cached on disk. A kernel may call any other, in any file."""

from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.extending import is_jitted, register_jitable

from portfolio.jit.cache import Cache
from portfolio.jit.dependencies import KERNELS, Kernel
from portfolio.jit.origins import is_ours
from portfolio.jit.pipelines import Deferring, Emitting

Function = TypeVar("Function", bound=Callable[..., Any])

# Division by zero gives inf, as in NumPy, and does not raise.
OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
INNER_OPTIONS = {**OPTIONS, "pipeline_class": Deferring}
# Sums may be regrouped, which lets them use vector instructions. NaN and inf keep their meaning.
# A loop that sums must not also write another array: it would be vectorised, and so rounded,
# differently depending on how near the two arrays lie in memory.
_REGROUPED_SUMS = {"reassoc", "contract"}


def compile_cached(function: Function, **options: object) -> Function:
    """A compiled copy of `function`, with a cache entry for each version of what it reaches."""
    plain = cast(FunctionType, function)
    copy = FunctionType(
        plain.__code__, plain.__globals__, None, plain.__defaults__, plain.__closure__
    )
    copy.__kwdefaults__, copy.__doc__ = plain.__kwdefaults__, plain.__doc__
    pipeline = {"pipeline_class": Emitting} if is_ours(plain.__code__.co_filename) else {}
    compiled = numba.njit(**pipeline, **OPTIONS, **options)(copy)
    if is_jitted(compiled):  # Not so under NUMBA_DISABLE_JIT.
        compiled._cache = Cache(_register(compiled, plain, options), copy)
    return cast(Function, compiled)


def _compile_inner(function: Function, **options: object) -> Function:
    register_jitable(**INNER_OPTIONS, **options)(function)
    _register(function, cast(FunctionType, function), options)
    return function


def _register(called: Any, function: FunctionType, options: Mapping[str, object]) -> Kernel:
    ordered = {key: sorted(v) if isinstance(v, set) else v for key, v in options.items()}
    found = Kernel(function, repr(ordered))
    if is_ours(function.__code__.co_filename):  # Others' are looked at afresh for every run.
        KERNELS[called] = found
    return found


def kernel(function: Function) -> Function:
    """Compile a numerical helper, which Python and compiled code can then both call."""
    return compile_cached(function, fastmath=_REGROUPED_SUMS, _nrt=True)


def in_place(function: Function) -> Function:
    """A kernel that makes no array, and so can skip the reference counting that slows calls."""
    return compile_cached(function, fastmath=_REGROUPED_SUMS, _nrt=False)


def addressed(function: Function) -> Function:
    """For `method_of`, where only compiled code will call it. Its sums are done in order."""
    return compile_cached(function, _nrt=True, no_cpython_wrapper=True)


def inner(function: Function) -> Function:
    """An `in_place` kernel for other kernels only, which spares compiling a way in from Python."""
    return _compile_inner(function, fastmath=_REGROUPED_SUMS, _nrt=False)


def allocating(function: Function) -> Function:
    """An `inner` kernel that makes arrays."""
    return _compile_inner(function, fastmath=_REGROUPED_SUMS, _nrt=True)
