"""The one loop, which joins a strategy to its account. Python runs it, or numba does.

It calls both by address, so it is compiled once, and each of them once for all pairings.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from numba.core import types

from portfolio import jit
from portfolio.arrays import Flags, Floats
from portfolio.engine.books import CALLS, DAY, WEIGHTS, Books
from portfolio.engine.day import CompiledDay, DayFields
from portfolio.engine.players import Interpreted, Player

Decision = tuple[Floats, bool]
"""The weights, and whether they are the day's own `held`."""
_DECIDE = jit.MethodType(types.Tuple((WEIGHTS, types.boolean)), DAY)


def _play(
    decide: Callable[[int, Floats, Floats, Flags, Flags, Flags], Decision],
    mark_to_market: Callable[[int], DayFields],
    submit: Callable[[int, Floats, bool], bool],
    roll: Callable[[int, Floats], bool],
    row: int,
    stop: int,
) -> Floats | None:
    """Play from `row` to `stop`. Ends early, and returns them, on weights that are invalid."""
    while row < stop:
        t, ratios, held, tradable, universe, before = mark_to_market(row)
        while True:
            weights, is_held = decide(t, ratios, held, tradable, universe, before)
            row, t = row + 1, t + 1
            if is_held or row == stop or not roll(row, weights):
                break
        if not submit(row, weights, is_held):
            return weights
    return None


@cache
def compiled_play() -> Any:
    """The machine code's own entry, which spares working out the arguments' types."""
    kernel: Any = jit.kernel(_play)
    return kernel.compile((_DECIDE, *CALLS, types.int64, types.int64))


@jit.addressed
def _decide(
    player: Player, t: int, ratios: Floats, held: Floats, tradable: Flags, now: Flags, before: Flags
) -> Decision:
    """A built-in strategy is lent the account's own arrays. It neither keeps nor changes them."""
    asked = player.update(CompiledDay(t, t, ratios, held, tradable, now, before))
    return asked, asked is held


def _decide_on_copies(
    player: Player, t: int, ratios: Floats, held: Floats, tradable: Flags, now: Flags, before: Flags
) -> Decision:
    held = held.copy()
    asked = player.update(CompiledDay(t, t, ratios.copy(), held, tradable.copy(), now, before))
    return np.ascontiguousarray(np.asarray(asked, np.float64)), asked is held


def _ask_on_copies(
    player: Any, t: int, ratios: Floats, held: Floats, tradable: Flags, now: Flags, before: Flags
) -> Decision:
    """For a plain class by itself, which a day in between would slow by a tenth."""
    held = held.copy()
    asked = player.ask(t, t, ratios.copy(), held, tradable.copy(), now, before)
    return np.ascontiguousarray(asked), asked is held


_compiled_on_copies = jit.addressed(_decide_on_copies)


def compiled_decider(struct: Any, is_built_in: bool) -> Callable[..., Decision]:
    return jit.method_of(struct, _decide if is_built_in else _compiled_on_copies, _DECIDE)


def python_loop(player: Player, books: Books) -> Callable[[int, int], Floats | None]:
    decide = _ask_on_copies if isinstance(player, Interpreted) else _decide_on_copies
    return partial(_play, partial(decide, player), *books.calls)


def compiled_loop(
    struct: Any, is_built_in: bool, books: Books
) -> Callable[[int, int], Floats | None]:
    return partial(compiled_play(), compiled_decider(struct, is_built_in), *books.calls)
