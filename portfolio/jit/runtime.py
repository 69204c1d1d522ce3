"""numba's allocation and reference counting, in a form that LLVM can see through.

Its own counts with atomic instructions, which take half of a run's time. Only one thread at a time
uses a run's structs, and an array from Python gets a count of its own in each call.
"""

from functools import cache
from typing import Any

from llvmlite import ir
from numba.core import cgutils

_WORD, _POINTER = cgutils.intp_t, cgutils.voidptr_t
_OWNER = ir.LiteralStructType([_WORD, _POINTER, _POINTER, _POINTER, _WORD, _POINTER])
"""A `MemInfo`: the count, the destructor and its argument, the data, its size, its allocator."""
_COUNT, _DESTRUCTOR, _ALLOCATOR = 0, 1, 5
_OWNER_BYTES = len(_OWNER.elements) * _WORD.width // 8
_TAKES_OWNER = ir.FunctionType(ir.VoidType(), [_POINTER])
_INCREF, _DECREF, _ALLOCATE, _RELEASE = NAMES = (
    "NRT_incref",
    "NRT_decref",
    "NRT_MemInfo_alloc_aligned",
    "release_owner",
)


@cache
def source() -> str:
    module = ir.Module()
    release = _define_release(module)
    for name, step in (_INCREF, 1), (_DECREF, -1):
        builder, (owner,) = _begin(module, name, _TAKES_OWNER, "alwaysinline")
        with builder.if_then(cgutils.is_not_null(builder, owner)):
            count = _field(builder, owner, _COUNT)
            builder.store(left := builder.add(builder.load(count), _WORD(step)), count)
            if step < 0:
                with builder.if_then(cgutils.is_null(builder, left)):
                    builder.call(release, [owner])
        builder.ret_void()
    _define_allocate(module)
    return str(module)


def _define_allocate(module: Any) -> None:
    """One block from Python's raw allocator, as numba's is, so either side can free it."""
    allocate = ir.Function(module, ir.FunctionType(_POINTER, [_WORD]), "PyMem_RawMalloc")
    allocate.return_value.add_attribute("noalias")
    kind = ir.FunctionType(_POINTER, [_WORD, ir.IntType(32)])
    builder, (size, alignment) = _begin(module, _ALLOCATE, kind, "alwaysinline")
    alignment = builder.zext(alignment, _WORD)
    owner = builder.call(allocate, [builder.add(builder.add(size, alignment), _WORD(_OWNER_BYTES))])
    with builder.if_then(cgutils.is_not_null(builder, owner), likely=True):
        end = builder.add(builder.ptrtoint(owner, _WORD), _WORD(_OWNER_BYTES))
        padding = builder.and_(builder.neg(end), builder.sub(alignment, _WORD(1)))
        data = builder.gep(owner, [builder.add(padding, _WORD(_OWNER_BYTES))], inbounds=True)
        nothing = _POINTER(None)
        for at, value in enumerate([_WORD(1), nothing, nothing, data, size, nothing]):
            builder.store(value, _field(builder, owner, at))
    builder.ret(owner)


def _define_release(module: Any) -> Any:
    builder, (owner,) = _begin(module, _RELEASE, _TAKES_OWNER, "noinline")
    hooks = (builder.load(_field(builder, owner, at)) for at in (_DESTRUCTOR, _ALLOCATOR))
    is_plain = builder.and_(*(cgutils.is_null(builder, hook) for hook in hooks))
    free, destroy = (
        ir.Function(module, _TAKES_OWNER, name)
        for name in ("PyMem_RawFree", "NRT_MemInfo_call_dtor")
    )
    builder.call(builder.select(is_plain, free, destroy), [owner])
    builder.ret_void()
    return builder.function


def _begin(module: Any, name: str, kind: Any, inlining: str) -> tuple[Any, tuple[Any, ...]]:
    function = ir.Function(module, kind, name)
    function.attributes.add(inlining)
    return ir.IRBuilder(function.append_basic_block()), function.args


def _field(builder: Any, owner: Any, at: int) -> Any:
    return cgutils.gep_inbounds(builder, builder.bitcast(owner, _OWNER.as_pointer()), 0, at)
