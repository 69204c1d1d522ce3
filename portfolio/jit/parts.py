"""Objects that can live in compiled code."""

from collections.abc import Iterator
from copy import deepcopy
from typing import ClassVar, Generic, TypeVar

import numba
import numpy as np

Original = TypeVar("Original", bound="Part")


class Part:
    """An object that can live in compiled code, if its class says `compiled=True`.

    Each subclass says so for itself, since it may add code that numba cannot run. A part may hold
    other parts, and lists of parts that are all alike.
    """

    compiled: ClassVar[bool] = False
    lends_arrays: ClassVar[bool] = False
    """If set, no references are counted: the object must outlive its struct, and methods can make
    no arrays."""
    _always_packed: ClassVar[tuple[str, ...] | None] = None
    """The methods that any holder may call. By default, all that one of this package's has."""

    def __init_subclass__(cls, compiled: bool = False) -> None:
        cls.compiled = compiled


class Template(Part, Generic[Original], compiled=True):
    """Makes independent copies of a part, which compiled code cannot otherwise create."""

    def __init__(self, original: Original) -> None:
        self.original = original
        state = [value for part in parts_in(original) for value in vars(part).values()]
        if any(isinstance(value, np.random.Generator) for value in state):
            vars(self)["compiled"] = False  # numba cannot copy a generator.
        # A copy of a read-only array would be writeable, which is another type to numba.
        self._shared = [v for v in state if isinstance(v, np.ndarray) and not v.flags.writeable]

    def spawn(self) -> Original:
        return deepcopy(self.original, {id(array): array for array in self._shared})


def can_compile(part: Part) -> bool:
    """Whether this object, and every part inside it, is marked as compiled."""
    return not numba.config.DISABLE_JIT and all(inner.compiled for inner in parts_in(part))


def is_list_of_parts(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, Part) for item in value)


def parts_in(part: Part) -> Iterator[Part]:
    yield part
    for value in vars(part).values():
        if isinstance(value, Part):
            yield from parts_in(value)
        elif type(value) is list and is_list_of_parts(value):
            for inner in value:
                yield from parts_in(inner)
