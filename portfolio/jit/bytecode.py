"""What a function's bytecode says, and what it reads. Notebooks have no files to read instead."""

from collections.abc import Iterator
from dis import opmap
from functools import lru_cache
from hashlib import blake2b
from inspect import CO_VARARGS, CO_VARKEYWORDS
from sys import version_info
from types import CodeType
from typing import NamedTuple

_GLOBAL, _EXTENDED = opmap["LOAD_GLOBAL"], opmap["EXTENDED_ARG"]
# For each instruction that reads an attribute, how many low bits of its argument are flags.
_READS = {opmap["LOAD_ATTR"]: int(version_info >= (3, 12)), opmap.get("LOAD_METHOD"): 0}
_STORE = opmap["STORE_ATTR"]
# For each instruction that ends by loading a variable, the bits of its argument that say which.
_LOADS = {
    code: 15 if name.count("FAST") > 1 else -1
    for name, code in opmap.items()
    if name.endswith(("LOAD_FAST", "LOAD_FAST_BORROW", "LOAD_DEREF"))
}


class Summary(NamedTuple):
    digest: str
    paths: tuple[tuple[str, ...], ...]
    """Each global that is read, and the attributes taken from it: `np`, `linalg`, `norm`."""
    own: frozenset[str]
    """The attributes that it takes from its first argument, or sets there."""
    others: frozenset[str]
    """The same for anything else."""


def digest(facts: object) -> str:
    data = facts if isinstance(facts, bytes) else repr(facts).encode()
    return blake2b(data, digest_size=12).hexdigest()


@lru_cache(maxsize=4096)
def summarise(code: CodeType, outer_first: str | None = None) -> Summary:
    """Covers the functions nested in `code` too. Lines may move without changing the digest."""
    variables = [*dict.fromkeys(code.co_varnames + code.co_cellvars), *code.co_freevars]
    first = "".join(variables[: code.co_argcount > 0]) if outer_first is None else outer_first
    paths: list[list[str]] = []
    own: set[str] = set()
    others: set[str] = set()
    path: list[str] = []
    attributes = others
    for operation, argument in _instructions(code):
        if operation == _GLOBAL:
            paths.append(path := [code.co_names[argument >> 1]])
        elif operation in _READS:
            attributes.add(name := code.co_names[argument >> _READS[operation]])
            path.append(name)
        else:
            path = []
            if operation == _STORE:
                attributes.add(code.co_names[argument])
        is_first = operation in _LOADS and variables[argument & _LOADS[operation]] == first
        attributes = own if is_first else others
    found = dict.fromkeys(map(tuple, paths))
    constants: list[object] = []
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            nested = summarise(constant, first if first in constant.co_freevars else "")
            found |= dict.fromkeys(nested.paths)
            own |= nested.own
            others |= nested.others
            constants.append([nested.digest])
        else:
            is_set = isinstance(constant, frozenset)
            constants.append(sorted(map(repr, constant)) if is_set else constant)
    starred = code.co_flags & (CO_VARARGS | CO_VARKEYWORDS)  # Other flags change under a profiler.
    arguments = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, starred
    names = code.co_name, code.co_names, code.co_varnames, code.co_freevars
    facts = code.co_code, code.co_exceptiontable, arguments, names, constants
    return Summary(digest(facts), tuple(found), frozenset(own), frozenset(others))


def _instructions(code: CodeType) -> Iterator[tuple[int, int]]:
    """`dis` does this too, but slowly enough to be felt at start-up."""
    high = 0
    for operation, low in zip(code.co_code[::2], code.co_code[1::2], strict=True):
        if operation == _EXTENDED:
            high = (high | low) << 8
        elif operation:  # Zero is padding.
            yield operation, high | low
            high = 0
