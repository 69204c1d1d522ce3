"""Kernels tied to a struct, which compiled code calls by their address.

The caller's machine code then holds none of the kernel's, and does not depend on the struct's type.
Each is compiled once, and not once for every pairing of the two.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
from numba.core import cgutils, types, typing
from numba.core.imputils import impl_ret_new_ref, lower_builtin
from numba.extending import NativeValue, box, models, register_model, unbox

_OWNER = types.MemInfoPointer(types.voidptr)
"""All that any struct is, to a function that takes one: a pointer."""
# numba's types are slow to hash. Those here are kept alive, so their identities will do.
_methods: dict[object, tuple[Any, ...]] = {}


class Method(partial[Any]):
    """Python's calls go straight to the machine code, so their types are not checked."""

    address: int
    owner: Any
    _numba_type_: "MethodType"


def method_of(struct: Any, kernel: Any, kind: "MethodType") -> Callable[..., Any]:
    """`kernel`, with `struct` as its first argument. Compiled code does not keep it alive."""
    if numba.config.DISABLE_JIT:
        return partial(kernel, struct)
    if (found := _methods.get(key := (kernel, id(struct._type), id(kind)))) is None:
        arguments = (struct._type, *kind.arguments)
        entry, code = kernel.compile(kind.result(*arguments)), kernel.overloads[arguments]
        address = code.library.get_pointer_to_function(code.fndesc.llvm_func_name)
        found = _methods[key] = entry, address, struct._type, kind
    method = Method(found[0], struct)
    method.address, method.owner, method._numba_type_ = found[1], struct._meminfo, kind
    return method


class MethodType(types.Callable):  # type: ignore[misc]
    def __init__(self, result: types.Type, arguments: tuple[types.Type, ...]) -> None:
        self.result, self.arguments = result, arguments
        super().__init__(f"method{arguments} -> {result}")

    @property
    def key(self) -> object:
        return self.result, self.arguments

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        return typing.signature(self.result, *self.arguments, recvr=self)

    def get_call_signatures(self) -> tuple[tuple[()], bool]:
        return (), True

    def get_impl_key(self, signature: Any) -> type:
        return Method


@register_model(MethodType)
class _Model(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: MethodType) -> None:
        super().__init__(manager, kind, [("address", types.uintp), ("owner", types.voidptr)])


@unbox(MethodType)  # type: ignore[untyped-decorator]
def _unbox(kind: MethodType, method: Any, c: Any) -> Any:
    native = cgutils.create_struct_proxy(kind)(c.context, c.builder)
    for name, member in ("address", types.uintp), ("owner", _OWNER):
        attribute = c.pyapi.object_getattr_string(method, name)
        setattr(native, name, value := c.unbox(member, attribute).value)
        c.context.nrt.decref(c.builder, member, value)
        c.pyapi.decref(attribute)
    return NativeValue(native._getvalue())


@box(MethodType)  # type: ignore[untyped-decorator]
def _box(kind: MethodType, method: Any, c: Any) -> Any:
    return c.pyapi.make_none()


@lower_builtin(Method, MethodType, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
def _call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, convention = signature.args[0], context.call_conv
    method = cgutils.create_struct_proxy(kind)(context, builder, value=values[0])
    arguments = (types.voidptr, *kind.arguments)
    pointer = convention.get_function_type(kind.result, arguments).as_pointer()
    status, result = convention.call_function(
        builder,
        builder.inttoptr(method.address, pointer),
        kind.result,
        arguments,
        (method.owner, *values[1:]),
    )
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return impl_ret_new_ref(context, builder, kind.result, result)
