"""Finding the user's own code that an object needs, and a digest of both."""

import importlib.util
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from types import FunctionType, ModuleType, SimpleNamespace

import cloudpickle

from portfolio.engine import faults
from portfolio.strategies.imports import imported_by
from portfolio.strategies.neighbours import Source, neighbourhood_of

_PACKAGE = Path(__file__).parents[1]
_LEFT_BY_COPYING = "__slotnames__"


@cache
def package_digest() -> str:
    """The same on every system, whatever its line ends and its order of paths."""
    files = sorted(_PACKAGE.rglob("*.py"), key=lambda file: file.parts)
    text = b"".join(file.read_bytes() for file in files).replace(b"\r\n", b"\n")
    return blake2b(text, digest_size=16).hexdigest()


class Fingerprint(cloudpickle.Pickler):  # type: ignore[misc]
    """Walks an object as pickle does, to find the user's code and a `digest` of everything.

    Strategy files come with their `neighbourhoods`, and the user's other modules are `sources`.
    The digest covers the object, the files of its classes and of the modules that they import,
    and those modules' variables, which may hold data that was read from elsewhere.
    """

    def __init__(self, root: object) -> None:
        hashed = blake2b(package_digest().encode(), digest_size=16)
        super().__init__(SimpleNamespace(write=hashed.update))
        self._modules: dict[str, None] = {}
        self._classes: set[type] = set()
        self._waiting: list[object] = []
        self.dump(root)
        while self._waiting:
            with suppress(Exception):  # Such a variable, a lock or an open file, is no setting.
                self.dump(self._waiting.pop())
        homes = {name: neighbourhood_of(name) for name in self._modules if name}
        self.neighbourhoods = list(dict.fromkeys(filter(None, homes.values())))
        others = [name for name, home in homes.items() if not home]
        imported = [name for home in self.neighbourhoods for name in home.outside_imports]
        self.sources = _users_sources([*others, *imported])
        for name in others:
            with suppress(OSError):
                hashed.update(Path(_file_of(name) or "").read_bytes())
        for sources in (self.sources, *(home.sources for home in self.neighbourhoods)):
            hashed.update(repr(sorted(sources.items())).encode())
        self.digest = hashed.hexdigest()

    def persistent_id(self, value: object) -> str | None:
        if not isinstance(value, type | FunctionType | ModuleType):
            return None
        name = value.__name__ if isinstance(value, ModuleType) else value.__module__
        if name not in self._modules and name != "__main__":
            self._modules[name] = None
            if _is_users(_file_of(name)) and name in sys.modules:
                self._waiting += [v for k, v in vars(sys.modules[name]).items() if k[:2] != "__"]
        if not isinstance(value, type):
            return None
        # cloudpickle would give the class a random name, and so a new digest every time.
        if value not in self._classes and (name == "__main__" or _is_users(_file_of(name))):
            self._classes.add(value)
            members = (item for item in vars(value).items() if item[0] != _LEFT_BY_COPYING)
            self._waiting += [value.__bases__, *members]
        return f"{name}.{value.__qualname__}"


def _file_of(name: str | None) -> str | None:
    if name in sys.modules:
        return getattr(sys.modules[name], "__file__", None)
    with suppress(ImportError, ValueError, AttributeError):
        return spec.origin if (spec := importlib.util.find_spec(str(name))) else None
    return None


def _is_users(file: str | None) -> bool:
    return file is not None and file.endswith(".py") and faults.is_the_authors(file)


def _users_sources(modules: Iterable[str]) -> dict[str, Source]:
    """Those of `modules` that are not installed, and all such that they import."""
    sources: dict[str, Source] = {}
    waiting = [name for name in modules if name]
    while waiting:
        name = waiting.pop()
        top_file = _file_of(name.partition(".")[0])
        if name in sources or (top_file and not _is_users(top_file)):
            continue
        if (file := _file_of(name)) and _is_users(file):
            with suppress(OSError):
                source = sources[name] = Source(file, Path(file).read_bytes())
                waiting += filter(None, [name.rpartition(".")[0]])
                waiting += imported_by(source.text, source.package(name))
    return sources
