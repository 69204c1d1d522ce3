"""The numba types of packed objects."""

from collections.abc import Callable, Mapping
from functools import wraps
from types import FunctionType
from typing import Any, cast

from numba.core import errors, ir, rewrites, types
from numba.experimental import structref
from numba.extending import overload_attribute, overload_method

Member = FunctionType | property
Fields = tuple[tuple[str, Any], ...]


class StructType(types.StructRef):  # type: ignore[misc]
    """The base of the types made by `define`, one for each version of each class."""

    obstacle: str | None = None
    """What keeps code for this type from being saved."""

    def __init__(self, fields: Fields) -> None:
        super().__init__(fields)
        self.name = type(self).__name__


def code_of(member: Member) -> FunctionType:
    return cast(FunctionType, member.fget) if isinstance(member, property) else member


def define(
    tag: str,
    obstacle: str | None,
    members: Mapping[str, Member],
    options: Mapping[str, object],
    prepare: Callable[[], None],
) -> type[StructType]:
    """A type with these members, which calls `prepare` before compiling one.

    It is a global, since the cache refers to it by name.
    """
    kind = globals()[tag] = type(tag, (StructType,), {"__module__": __name__, "obstacle": obstacle})
    structref.register(kind)
    structref.define_boxing(kind, structref.StructRefProxy)
    for name, member in members.items():
        overload = overload_attribute if isinstance(member, property) else overload_method
        overload(kind, name, jit_options=options)(_always(code_of(member), prepare))
    return kind


def _always(method: FunctionType, prepare: Callable[[], None]) -> Callable[..., FunctionType]:
    """An overload, which numba asks for an implementation, that answers with `method`."""

    def implementation(*args: object, **kwargs: object) -> FunctionType:
        prepare()
        return method

    return wraps(method)(implementation)


@rewrites.register_rewrite("after-inference")
class _RefuseTruncation(rewrites.Rewrite):  # type: ignore[misc]
    """Stop `self.total += 0.5` on a field that began as 0, which numba would round down."""

    _WIDTHS = (types.Boolean, types.Integer, types.Float, types.Complex)

    def match(self, function: Any, block: Any, typemap: Any, calltypes: Any) -> bool:
        for assignment in block.find_insts(ir.SetAttr):
            struct = typemap[assignment.target.name]
            if not isinstance(struct, StructType):
                continue
            field, value = struct.field_dict[assignment.attr], typemap[assignment.value.name]
            if self._width(value) > self._width(field):
                raise errors.TypingError(
                    f"self.{assignment.attr} starts as {field} but is later set to {value}, "
                    "which would be truncated. Start it with the wider type, such as 0.0 for 0",
                    loc=assignment.loc,
                )
        return False

    def _width(self, number: Any) -> int:
        return next((at for at, kind in enumerate(self._WIDTHS) if isinstance(number, kind)), -1)
