"""How notes, and errors kept as text, name settings: as options, or in Python as keywords."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from portfolio.errors import PortfolioError, in_python

NAMES_OPTIONS = ContextVar("names_options", default=False)


@contextmanager
def naming_options() -> Iterator[None]:
    token = NAMES_OPTIONS.set(True)
    try:
        yield
    finally:
        NAMES_OPTIONS.reset(token)


def worded(text: str) -> str:
    return text if NAMES_OPTIONS.get() else in_python(text)


def text_of(error: PortfolioError, names_options: bool) -> str:
    return error.message if names_options else str(error)
