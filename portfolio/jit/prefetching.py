"""Asking the processor for memory before it is needed."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, config, types
from numba.extending import intrinsic

from portfolio.arrays import Floats
from portfolio.jit.kernel import inner

_FLOATS_IN_A_LINE = 8
_IS_COMPILED = not config.DISABLE_JIT


@inner
def prefetch_row(table: Floats, row: int) -> None:
    """Other work can then go on while the row arrives."""
    for column in range(0, table.shape[1] * _IS_COMPILED, _FLOATS_IN_A_LINE):
        _prefetch(table, row, column)


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typing_context: Any, table: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array = context.make_array(table)(context, builder, arguments[0])
        item = cgutils.get_item_pointer(context, builder, table, array, arguments[1:])
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        to_read, keep, as_data = number(0), number(2), number(1)
        builder.call(function, [builder.bitcast(item, pointer), to_read, keep, as_data])

    return types.none(table, types.intp, types.intp), generate
