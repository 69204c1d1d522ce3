"""Hearing that something is about to be compiled."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

from portfolio import progress

Listener = Callable[[str | None], None]
_waiting: ContextVar[tuple[list[Listener], ...]] = ContextVar("waiting", default=())


def report(unsaved_because: str | None) -> None:
    """Something has missed the cache."""
    for undone in _waiting.get():
        if undone:
            undone.pop()(unsaved_because)


def because_of(obstacle: str) -> str:
    return f"it uses {obstacle}"


@contextmanager
def _on_first(listener: Listener) -> Iterator[None]:
    token = _waiting.set((*_waiting.get(), [listener]))
    try:
        yield
    finally:
        _waiting.reset(token)


def before_compiling(action: Callable[[], None]) -> AbstractContextManager[None]:
    """A context that calls `action` once, should anything inside miss the cache."""
    return _on_first(lambda _: action())


def announcing(subject: str) -> AbstractContextManager[None]:
    """A context that says what the wait is for, if there is one."""

    def announce(unsaved_because: str | None) -> None:
        outlook = "once; later runs reuse it"
        if unsaved_because:
            outlook = f"not saved for later runs, since {unsaved_because}"
        progress.say(f"Compiling {subject} ({outlook})...")

    return _on_first(announce)
