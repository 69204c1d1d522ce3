"""Long functions, which other compiled code calls where they lie.

numba copies a function into each of its callers, which then optimise and emit it again. That pays
only for short ones. A cache entry lists the long functions that it calls, and loads them first.
"""

from typing import Any, NamedTuple

from llvmlite import binding

# From these sizes a function is emitted by itself, and one that is emitted is not copied.
WORTH_EMITTING, _WORTH_CALLING = 2500, 400
_callees: dict[str, "Callee"] = {}


class Callee(NamedTuple):
    slot: str
    symbol: str

    def link_to(self, code: Any) -> None:
        """Its symbol has a serial number, which differs if another process compiled it since."""
        if code.fndesc.llvm_func_name != self.symbol:
            address = code.library.get_pointer_to_function(code.fndesc.llvm_func_name)
            binding.add_symbol(self.symbol, address)
        _callees[self.symbol] = self


def note(slot: str, code: Any) -> None:
    if is_long(code.library):
        symbol = code.fndesc.llvm_func_name
        _callees[symbol] = Callee(slot, symbol)


def size_of(library: Any) -> int:
    """In instructions before optimising, with all that is copied into it. 0 for numba's own."""
    return getattr(library, "size", 0)


def is_long(library: Any) -> bool:
    return size_of(library) > _WORTH_CALLING and library.is_emitted


def callees_of(code: Any) -> list[Callee]:
    functions = code.library._final_module.functions
    return [_callees[f.name] for f in functions if f.is_declaration and f.name in _callees]
