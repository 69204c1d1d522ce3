"""Running ordinary functions and classes under numba, with a disk cache that is never stale."""

from portfolio.jit.bridge import pack, read_by_users
from portfolio.jit.cache import code_folder
from portfolio.jit.kernel import addressed, allocating, in_place, inner, kernel
from portfolio.jit.methods import MethodType, method_of
from portfolio.jit.misses import announcing, before_compiling
from portfolio.jit.parts import Part, Template, can_compile, parts_in
from portfolio.jit.prefetching import prefetch_row
from portfolio.jit.reading import write_back

__all__ = [
    "MethodType",
    "Part",
    "Template",
    "addressed",
    "allocating",
    "announcing",
    "before_compiling",
    "can_compile",
    "code_folder",
    "in_place",
    "inner",
    "kernel",
    "method_of",
    "pack",
    "parts_in",
    "prefetch_row",
    "read_by_users",
    "write_back",
]
