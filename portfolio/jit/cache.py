"""A disk cache for numba, with a file for each entry, named by a digest of all that it depends on.

numba's own checks a function against its own file only, and tells named tuples apart by name only.
It numbers entries in a shared index, so two processes that compile at once can each take the same
number for a different entry. It also fails the compilation if it cannot save.
"""

import pickle
from contextlib import suppress
from functools import cache
from pathlib import Path
from time import time
from types import FunctionType
from typing import Any, NamedTuple

from numba.core import caching, serialize, sigutils

from portfolio import output
from portfolio.errors import InputError
from portfolio.jit import linking, misses, versions
from portfolio.jit.bytecode import digest
from portfolio.jit.dependencies import Kernel
from portfolio.jit.entries import Entry
from portfolio.jit.origins import TOOLCHAIN

_STAMP = TOOLCHAIN[:8]
# Another version of the package or of numba may share the folder, so its entries last a while.
_OTHERS_LAST_SECONDS = 30 * 24 * 3600
_in_memory: dict[str, Any] = {}


class Slot(NamedTuple):
    """The place of one function's code, for one list of argument types."""

    name: str
    obstacle: str | None

    @classmethod
    def of(cls, name: str, version: versions.Version, context: Any) -> "Slot":
        entry = digest((version.digest, context.codegen().magic_tuple()))
        return cls(f"{name.strip('<>')}.{entry}.{_STAMP}.nbc", version.obstacle)

    def load(self, context: Any) -> Any:
        """None if there is nothing in it."""
        if self.name not in _in_memory and (folder := code_folder()) and not self.obstacle:
            with suppress(Exception):  # It is absent or damaged, or names a class that is gone.
                callees, size, saved = pickle.loads(Path(folder, self.name).read_bytes())
                for callee in callees:
                    callee.link_to(Slot(callee.slot, None).load(context))
                code = saved.load(_storage(), context)
                code.library.size, code.library.is_emitted = size, True
                context.insert_user_function(code.entry_point, code.fndesc, [code.library])
                self.keep(code)
        return _in_memory.get(self.name)

    def keep(self, code: Any) -> None:
        """For this process."""
        _in_memory[self.name] = code._replace(metadata=None)  # numba adds timings there only once.
        linking.note(self.name, code)

    def save(self, code: Any) -> None:
        folder = code_folder()
        if folder and not self.unsaved_because() and _storage().check_cachable(code):
            with suppress(OSError, InputError, pickle.PicklingError):
                size = linking.size_of(code.library)
                entry = serialize.dumps((linking.callees_of(code), size, Entry.of(code)))
                _storage().locator.ensure_cache_path()
                with output.replacing(Path(folder, self.name)) as draft:
                    draft.write_bytes(entry)
                _prune(folder)

    def unsaved_because(self) -> str | None:
        if changed := versions.changed_kernel():
            return f"{changed} was changed while running"
        if self.obstacle:
            return misses.because_of(self.obstacle)
        return None if code_folder() else "no cache folder is writable"


class Cache(caching.NullCache):  # type: ignore[misc]
    """For `compiled`, the copy of the kernel's function that numba has been given."""

    def __init__(self, kernel: Kernel, compiled: FunctionType) -> None:
        self._kernel, self._compiled = kernel, compiled

    def load_overload(self, signature: Any, context: Any) -> Any:
        slot = self._slot(signature, context)
        if (code := slot.load(context)) is None:
            # The linker takes functions with the same name to be the same.
            self._compiled.__qualname__ = f"{self._kernel.function.__qualname__}_{digest(slot)}"
            misses.report(slot.unsaved_because())
        return code

    def save_overload(self, signature: Any, code: Any) -> None:
        slot = self._slot(signature, code.target_context)
        slot.keep(code)
        slot.save(code)

    def _slot(self, signature: Any, context: Any) -> Slot:
        arguments, _ = sigutils.normalize_signature(signature)
        version = versions.version_of_call(versions.version_of_kernel(self._kernel), arguments)
        return Slot.of(self._kernel.function.__name__, version, context)


@cache
def _storage() -> Any:
    """numba's choice of folder for this file, and its format. None if no folder is writable."""
    with suppress(RuntimeError):
        return caching.CompileResultCacheImpl(code_folder)
    return None


def code_folder() -> Path | None:
    """Where compiled code is kept, if anywhere can be written."""
    return Path(_storage().locator.get_cache_path()) if _storage() else None


@cache
def _prune(folder: Path) -> None:
    for entry in folder.glob("*.nbc"):
        if _STAMP not in entry.name and entry.stat().st_mtime < time() - _OTHERS_LAST_SECONDS:
            entry.unlink()
