"""Which files a user's strategy reads as it runs, so that a change to one can be noticed."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from portfolio.engine import faults

Stamps = dict[str, str]
"""For each path, as it was given, the file's `stamp` when it was first opened."""
_OPENED: ContextVar[Stamps | None] = ContextVar("opened", default=None)
_DEVICES, _COMPILED = ("/dev/", "/proc/", "/sys/"), (".pyc", ".nbc", ".nbi")


def stamp(path: str) -> str:
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return "absent"
    return f"{status.st_size} bytes at {status.st_mtime_ns}"


@contextmanager
def noting_files() -> Iterator[Stamps]:
    """Yield stamps, which gain the user's files that Python opens for reading in this thread."""
    _listen()
    opened: Stamps = {}
    token = _OPENED.set(opened)
    try:
        yield opened
    finally:
        _OPENED.reset(token)


@cache
def _listen() -> None:
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or (opened := _OPENED.get()) is None:
        return
    file, _, flags = arguments
    if isinstance(file, int) or flags & (os.O_WRONLY | os.O_CREAT):
        return
    path = os.fsdecode(file)
    is_data = not (path.startswith(_DEVICES) or path.endswith(_COMPILED))
    if is_data and path not in opened and faults.is_the_authors(path):
        opened[path] = stamp(path)
