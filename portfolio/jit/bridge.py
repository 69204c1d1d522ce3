"""Runs an ordinary Python object's methods as machine code.

`pack` moves an object's attributes into a numba struct, which any kernel can take. Inside
one, `struct.method(...)` compiles the Python class's own method. The struct
keeps the state from call to call; arrays are shared with the object, numbers are copied.

The struct's type is named by a digest of the class's code and field types. That name is all
numba needs to cache the result on disk, which it cannot do for a jitclass or for a function
passed as an argument.
"""

from collections.abc import Iterable
from functools import cache
from threading import Lock
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numba.core import errors, types

from portfolio.jit import misses, versions
from portfolio.jit.builders import constructor, spawner
from portfolio.jit.bytecode import digest
from portfolio.jit.classes import ClassCode, class_code, members_of
from portfolio.jit.kernel import INNER_OPTIONS, compile_cached
from portfolio.jit.parts import Part, Template, is_list_of_parts, parts_in
from portfolio.jit.snapshot import Snapshot
from portfolio.jit.structs import Fields, Member, code_of, define

Packed = TypeVar("Packed", bound="Part")

# Without it, a wrong index in a method would read or overwrite other memory in silence.
_METHOD_OPTIONS = {**INNER_OPTIONS, "boundscheck": True, "_nrt": True}
_LENDERS_OPTIONS = {**INNER_OPTIONS, "_nrt": False}
_STORABLE = (bool, int, float, complex, str, tuple, np.generic, np.ndarray, np.random.Generator)
_NUMBER_TYPES: dict[type, Any] = {type(number): numba.typeof(number) for number in (True, 0, 0.0)}
_struct_types: dict[str, Any] = {}
_plain_types: dict[object, Any] = {}
_own_packings: dict[object, "_Packing"] = {}
_defining = Lock()


def pack(part: Packed, uses: Iterable[str]) -> Packed:
    """The stand-in for `part` in compiled code that `uses` these of its attributes and methods.

    It holds only what they can reach, so the rest never causes a new compilation.
    """
    if numba.config.DISABLE_JIT:
        return part
    return cast(Packed, _build(_packing_of(part, uses).lay_out(part, {}), {}))


def read_by_users(part: Part, method: str) -> set[str]:
    """The attributes that users' code takes from anything but `self`, when this method runs."""
    return {name for code in _packing_of(part, [method]).codes.values() for name in code.by_users}


class _Layout(NamedTuple):
    """A struct that is yet to be built. A part inside it is a layout, or a list of layouts."""

    struct_type: Any
    values: list[Any]
    borrows: bool


def _packing_of(root: Part, uses: Iterable[str]) -> "_Packing":
    """Users' code is looked at afresh for every run, since its constants may have changed."""
    members = {cls: members_of(cls) for cls in dict.fromkeys(map(type, parts_in(root)))}
    uses = tuple(uses)
    key = (uses, *((cls, *found.values()) for cls, found in members.items()))
    if (packing := _own_packings.get(key)) is None:
        packing = _Packing(members, uses)
        if all(code.is_ours for code in packing.codes.values()):
            _own_packings[key] = packing
    return packing


class _Packing:
    """Finds what some classes use of each other, and from that the type of each struct."""

    def __init__(self, members: dict[type[Part], dict[str, Member]], uses: Iterable[str]) -> None:
        self.codes: dict[type[Part], ClassCode] = {}
        shared, size = set(uses), -1
        while size < (size := len(shared)):
            for cls, found in members.items():
                if cls not in self.codes or shared & found.keys() - self.codes[cls].members.keys():
                    self.codes[cls] = class_code(cls, found, shared)
                    shared |= self.codes[cls].others
        self._names = {cls: sorted(shared | code.own) for cls, code in self.codes.items()}
        self._known: dict[object, tuple[Any, list[Any]]] = {}

    def lay_out(self, part: Part, laid_out: dict[int, _Layout]) -> _Layout:
        if id(part) in laid_out:
            return laid_out[id(part)]
        code = self.codes[type(part)]
        members = {
            name: member
            for name, member in code.members.items()
            if name not in vars(part) or isinstance(member, property)
        }
        values, names, kinds = [], [], []
        for name in self._names[type(part)]:
            if (value := None if name in members else getattr(part, name, None)) is None:
                continue
            if (kind := _plain_type(value)) is None:
                value, kind = self._field(value, laid_out)
            if kind is not None:
                values.append(value)
                names.append(name)
                kinds.append(kind)
        # numba's types are slow to hash. Those here are kept alive, so their identities will do.
        key = (type(part), *members, *names, *map(id, kinds))
        if key not in self._known or isinstance(part, Template):
            fields = tuple(zip(names, kinds, strict=True))
            self._known[key] = _struct_type(part, code, members, fields), kinds
        layout = laid_out[id(part)] = _Layout(self._known[key][0], values, part.lends_arrays)
        return layout

    def _field(self, value: Any, laid_out: dict[int, _Layout]) -> tuple[Any, Any]:
        """The type is None for what a struct cannot hold. Code that uses it fails to compile."""
        if isinstance(value, Part):
            layout = self.lay_out(value, laid_out)
            return layout, layout.struct_type
        if is_list_of_parts(value):
            layouts = [self.lay_out(item, laid_out) for item in value]
            kind, *others = {layout.struct_type for layout in layouts}
            return layouts, None if others else types.List(kind)
        if (own := getattr(value, "_numba_type_", None)) is not None:
            return value, own
        return value, _type_of(value) if isinstance(value, _STORABLE) else None


def _struct_type(part: Part, code: ClassCode, members: dict[str, Member], fields: Fields) -> Any:
    """It does not depend on what holds the part, so its methods are compiled once for all."""
    numbers = code.reached.functions
    facts: list[object] = [code.version.digest, part.lends_arrays]
    facts += [(name, type(m) is property, numbers[code_of(m)]) for name, m in members.items()]
    obstacle = code.version.obstacle
    for name, numba_type in fields:
        version = versions.version_of_type(numba_type, f"self.{name}")
        facts.append(name + version.digest)
        obstacle = obstacle or version.obstacle
    generated = {}
    if isinstance(part, Template) and "spawn" in members:
        generated["spawn"], source = spawner(part.original, dict(fields)["original"])
        facts.append(source)
    tag = f"State_{digest(facts)}"
    with _defining:
        if tag not in _struct_types:
            snapshot = Snapshot(code.reached, tag, _METHOD_OPTIONS)
            copies = {name: _copy(member, snapshot) for name, member in members.items()}
            options = _LENDERS_OPTIONS if part.lends_arrays else _METHOD_OPTIONS
            kind = define(tag, obstacle, copies | generated, options, snapshot.compile_declared)
            _struct_types[tag] = kind(fields)
            if obstacle:  # Said now, since a struct inside may be built first, and be saved.
                misses.report(misses.because_of(obstacle))
    return _struct_types[tag]


def _build(layout: _Layout, built: dict[int, Any]) -> Any:
    if id(layout) not in built:
        values, lengths = [], []
        for value in layout.values:
            if type(value) is list:
                lengths.append(len(value))
                value = tuple(_build(item, built) for item in value)
            values.append(_build(value, built) if type(value) is _Layout else value)
        built[id(layout)] = _constructor(layout.struct_type, layout.borrows, *lengths)(*values)
    return built[id(layout)]


@cache
def _constructor(struct_type: Any, borrows: bool, *list_lengths: int) -> Any:
    """The machine code's own entry, which spares working out the values' types again."""
    lengths = iter(list_lengths)
    arguments = tuple(
        types.UniTuple(kind.dtype, next(lengths)) if isinstance(kind, types.List) else kind
        for kind in struct_type.field_dict.values()
    )
    compiled: Any = compile_cached(constructor(struct_type, borrows))
    return compiled.compile(arguments)


def _copy(member: Member, snapshot: Snapshot) -> Member:
    copy = snapshot.method(code_of(member))
    return property(copy) if isinstance(member, property) else copy


def _plain_type(value: Any) -> Any:
    """That of an array, a small number or a tuple of them, which numba is slow to find."""
    if (kind := type(value)) is np.ndarray:
        key: object = value.dtype, value.ndim, value.flags.num
    elif kind in _NUMBER_TYPES:
        return None if kind is int and abs(value) >= 2**31 else _NUMBER_TYPES[kind]
    elif isinstance(value, tuple) and id(None) not in (
        items := [id(_plain_type(v)) for v in value]
    ):
        key = kind, *items
    else:
        return None
    if (found := _plain_types.get(key)) is None:
        found = _plain_types[key] = _type_of(value)
    return found


def _type_of(value: object) -> Any:
    try:
        return numba.typeof(value)
    except (ValueError, errors.NumbaError):
        return None
