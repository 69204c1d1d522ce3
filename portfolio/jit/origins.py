"""Whose code something is. Its file tells, since a user's module may have any name."""

import os
import sys
from functools import cache
from pathlib import Path
from types import ModuleType

import llvmlite
import numba
import numpy as np

from portfolio.jit.bytecode import digest

TOOLCHAIN = digest(
    (
        [digest(source.read_bytes()) for source in sorted(Path(__file__).parent.glob("*.py"))],
        [library.__version__ for library in (llvmlite, numba, np)],
        sys.version,
        numba.config.BOUNDSCHECK,
    )
)
"""A digest of all that turns bytecode into machine code, the libraries below included."""

_OURS = f"{Path(__file__).parents[1]}{os.sep}"
_STANDARD = f"{Path(os.__file__).parent}{os.sep}"
_NUMERICAL = tuple(f"{library.__path__[0]}{os.sep}" for library in (llvmlite, numba, np))
# Where to look for functions that do not say which module they belong to.
_USUAL_HOMES = ("numpy", "numpy.random", "random")


def is_ours(file: str) -> bool:
    return file.startswith(_OURS)


def is_installed(file: str) -> bool:
    return "site-packages" in file or "dist-packages" in file


@cache
def is_library(file: str) -> bool:
    """Whether numba implements this file's functions itself, if at all."""
    is_standard = file.startswith((_STANDARD, "<frozen")) and not is_installed(file)
    return is_standard or file.startswith(_NUMERICAL)


def is_library_module(module: ModuleType) -> bool:
    if file := vars(module).get("__file__"):
        return is_library(file)
    return getattr(module.__spec__, "origin", None) in ("built-in", "frozen")


def library_name(value: object) -> str | None:
    """The name under which a library offers this function or class, if one does."""
    if isinstance(name := getattr(value, "__name__", None), str):
        for home in (getattr(value, "__module__", None), *_USUAL_HOMES):
            module = sys.modules.get(str(home))
            if module and vars(module).get(name) is value and is_library_module(module):
                return f"{home}.{name}"
    return None
