"""The numba types of packed objects."""

from collections.abc import Callable, Mapping
from functools import wraps
from types import FunctionType
from typing import Any, cast

from numba.core import cgutils, errors, imputils, ir, rewrites, types
from numba.core.runtime.nrtdynmod import _meminfo_struct_type
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.experimental import structref
from numba.extending import (
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload_attribute,
    overload_method,
    register_model,
)

Member = FunctionType | property
Fields = tuple[tuple[str, Any], ...]
METHODS: set[FunctionType] = set()
"""The members of every type that has been defined."""
_DATA_SLOT = 3


class StructType(types.StructRef):  # type: ignore[misc]
    """The base of the types made by `define`, one for each version of each class."""

    obstacle: str | None = None
    """What keeps code for this type from being saved."""

    def __init__(self, fields: Fields) -> None:
        super().__init__(fields)
        self.name = type(self).__name__


@infer_getattr
class _FieldTypes(AttributeTemplate):  # type: ignore[misc]
    key = StructType

    def generic_resolve(self, kind: StructType, name: str) -> Any:
        return kind.field_dict.get(name)


def _fields(context: Any, builder: Any, kind: StructType, struct: Any) -> Any:
    """numba's own way to them is barred in functions that count no references.

    They are taken by position, since a name that begins with _ would be the proxy's own.
    """
    owner = cgutils.create_struct_proxy(kind)(context, builder, value=struct).meminfo
    owner = builder.bitcast(owner, _meminfo_struct_type.as_pointer())
    data, payload = builder.load(cgutils.gep(builder, owner, 0, _DATA_SLOT)), kind.get_data_type()
    data.set_metadata("invariant.load", builder.module.add_metadata([]))
    pointer = builder.bitcast(data, context.get_value_type(payload).as_pointer())
    return cgutils.create_struct_proxy(payload)(context, builder, ref=pointer)


@lower_getattr_generic(StructType)  # type: ignore[untyped-decorator]
def _get(context: Any, builder: Any, kind: StructType, struct: Any, name: str) -> Any:
    value = _fields(context, builder, kind, struct)[list(kind.field_dict).index(name)]
    return imputils.impl_ret_borrowed(context, builder, kind.field_dict[name], value)


@lower_setattr_generic(StructType)  # type: ignore[untyped-decorator]
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    kind, given = signature.args
    fields, field = _fields(context, builder, kind, arguments[0]), kind.field_dict[name]
    value, at = context.cast(builder, arguments[1], given, field), list(kind.field_dict).index(name)
    if not isinstance(field, types.Number | types.Boolean):
        context.nrt.incref(builder, field, value)
        context.nrt.decref(builder, field, fields[at])
    fields[at] = value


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
    register_model(kind)(models.StructRefModel)
    structref.define_boxing(kind, structref.StructRefProxy)
    METHODS.update(map(code_of, members.values()))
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
