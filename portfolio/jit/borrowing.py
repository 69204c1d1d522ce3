"""Variables that need not count as references, since what they hold outlives them.

numba counts one for every argument, field and temporary. That is most of the code that it makes
for a strategy, and much of a small run's time.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from numba.core import ir, types
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering

from portfolio.jit.methods import MethodType
from portfolio.jit.structs import StructType

Field = tuple[StructType, str]
_LEAVES = (types.Number, types.Boolean, types.NoneType, types.Array, types.Literal, MethodType)
_FUNCTIONS = (types.Function, types.Dispatcher, types.NamedTupleClass, types.Module)


class _Loans:
    """The caller keeps an argument alive, and so any tuple's item, view or field taken from it.

    A field can be replaced, so it is borrowed only over statements that cannot do that.
    """

    def __init__(self, function: Any, typemap: Any) -> None:
        self._types = typemap
        self.borrowed: dict[str, frozenset[Field]] = {}
        """Each variable, and the fields that must stay as they are while it lives."""
        blocks = [block.body for _, block in sorted(function.blocks.items())]
        whole = [statement for body in blocks for statement in body]
        assigned = Counter(s.target.name for s in whole if isinstance(s, ir.Assign))
        assigned.update(s.value.name for s in whole if isinstance(s, ir.Return))
        for body in blocks:
            for at, statement in enumerate(body):
                if isinstance(statement, ir.Assign) and assigned[statement.target.name] == 1:
                    self._consider(statement, body[at + 1 :], whole)

    def _consider(self, assignment: Any, rest: Sequence[Any], whole: Sequence[Any]) -> None:
        name, value = assignment.target.name, assignment.value
        sources = self._sources(value, self._types[name])
        if sources is None or not all(source.name in self.borrowed for source in sources):
            return
        fields = frozenset[Field]().union(*(self.borrowed[source.name] for source in sources))
        if field := self._field_in(value):
            fields |= {field}
        ends = (k for k, s in enumerate(rest) if isinstance(s, ir.Del) and s.value == name)
        life = whole if (end := next(ends, None)) is None else rest[:end]
        if not any(self._may_replace(statement, field) for field in fields for statement in life):
            self.borrowed[name] = fields

    def _sources(self, value: Any, kind: Any) -> Sequence[Any] | None:
        """The variables that `value` only points into, or None if it may be something new."""
        if isinstance(value, ir.Arg):
            return () if self._types[f"arg.{value.name}"] == kind else None
        if isinstance(value, ir.Var):
            return [value] if self._types[value.name] == kind else None
        if not isinstance(value, ir.Expr):
            return None
        if value.op == "getattr":
            whole = self._types[value.value.name]
            is_item = isinstance(whole, types.BaseNamedTuple) and value.attr in whole.fields
            is_method = isinstance(kind, types.BoundFunction) and kind.this == whole
            return [value.value] if is_item or is_method or self._field_in(value) else None
        if value.op in ("getitem", "static_getitem"):
            whole = self._types[value.value.name]
            if value.op == "static_getitem" and isinstance(whole, types.BaseTuple):
                return [value.value] if isinstance(value.index, int) else None
            index = value.index if value.op == "getitem" else value.index_var
            is_basic = index and isinstance(
                self._types[index.name], types.Integer | types.SliceType
            )
            is_view = isinstance(whole, types.Array) and isinstance(kind, types.Array)
            return [value.value] if is_basic and is_view else None
        if value.op == "call" and isinstance(self._types[value.func.name], types.NamedTupleClass):
            given = [self._types[item.name] for item in value.args]
            if not (value.kws or value.vararg) and list(map(types.unliteral, given)) == list(kind):
                return [v for v in value.args if not isinstance(self._types[v.name], types.Number)]
        return None

    def _field_in(self, value: Any) -> Field | None:
        if isinstance(value, ir.Expr) and value.op == "getattr":
            owner = self._types[value.value.name]
            if isinstance(owner, StructType) and value.attr in owner.field_dict:
                return owner, value.attr
        return None

    def _may_replace(self, statement: Any, field: Field) -> bool:
        if isinstance(statement, ir.SetAttr):
            return bool(statement.attr == field[1])
        value = statement.value if isinstance(statement, ir.Assign) else statement
        if isinstance(value, ir.Del | ir.Var | ir.Arg) or self._field_in(value):
            return False
        used = value.list_vars() if isinstance(value, ir.Inst) else ()
        return any(field[0] in _structs_in(self._types[v.name], field[0]) for v in used)


def _structs_in(kind: Any, otherwise: StructType) -> Iterator[StructType]:
    """Those that code can reach from a value of this type. An unknown type may reach any."""
    if isinstance(kind, StructType):
        yield kind
        inside = kind.field_dict.values()
    elif isinstance(kind, types.BaseTuple | types.List):
        inside = [kind.dtype] if isinstance(kind, types.List) else kind.types
    elif isinstance(kind, types.BoundFunction):
        inside = [kind.this]
    else:
        inside = []
        if not isinstance(kind, _LEAVES + _FUNCTIONS):
            yield otherwise
    for inner in inside:
        yield from _structs_in(inner, otherwise)


class _Lower(Lower):  # type: ignore[misc]
    def init(self) -> None:
        super().init()
        counts = self.context.enable_nrt and not self.generator_info
        self._borrowed = _Loans(self.func_ir, self.fndesc.typemap).borrowed if counts else {}

    def lower_inst(self, statement: Any) -> None:
        if isinstance(statement, ir.Assign) and statement.target.name in self._borrowed:
            self.context.enable_nrt = False
            super().lower_inst(statement)
            self.context.enable_nrt = True
        elif not isinstance(statement, ir.Del) or self._is_counted(statement.value):
            super().lower_inst(statement)

    def _is_counted(self, name: str) -> bool:
        model = self.context.data_model_manager[self.typeof(name)]
        is_owner = name not in self._borrowed and model.contains_nrt_meminfo()
        return bool(self.context.enable_nrt and is_owner)


@register_pass(mutates_CFG=True, analysis_only=False)
class BorrowingLowering(NativeLowering):  # type: ignore[misc]
    _name = "borrowing_lowering"
    lowering_class = _Lower
