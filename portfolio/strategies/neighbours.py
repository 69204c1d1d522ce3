"""A strategy file and the modules beside it, imported as a package of their own.

Their `import params` becomes an import from that package. So two files can each have a `params`,
and a neighbour can have a library's name without hiding the library from other code.
"""

import ast
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import blake2b
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, all_suffixes
from importlib.util import find_spec, spec_from_file_location
from inspect import currentframe
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numba

from portfolio.strategies.imports import QUALIFY, Redirection, imported_by

_PREFIX, _STRATEGY_FILE = "strategy_file_", "__strategy__"
_NEVER_NEIGHBOURS = ("portfolio", "__future__", "__main__")


class Source(NamedTuple):
    path: str
    text: bytes

    def package(self, name: str) -> str:
        """Where relative imports start, if this is the module `name`."""
        return name if Path(self.path).stem == "__init__" else name.rpartition(".")[0]


class Neighbourhood:
    """The text of a file and of the neighbours that it imports, as it was when the file was read.

    The `package` is named by a digest of it, so what was loaded before an edit keeps its own.
    """

    def __init__(self, path: Path, text: bytes) -> None:
        self._file = path.resolve()
        self._is_neighbour = dict.fromkeys(_NEVER_NEIGHBOURS, False)
        self._folders: set[str] = {""}
        self.sources = {_STRATEGY_FILE: Source(str(path), text)}
        self.outside_imports: set[str] = set()
        self._read_imports_of(_STRATEGY_FILE)
        texts = sorted((name, source.text) for name, source in self.sources.items())
        version = blake2b(repr((str(self._file), texts)).encode(), digest_size=6)
        self.package = _PREFIX + version.hexdigest()

    def install(self) -> None:
        """Make its modules importable, each to be run afresh."""
        for name in list(sys.modules):
            if name.partition(".")[0] == self.package:
                del sys.modules[name]
        _installed[self.package] = self
        if _IMPORTER not in sys.meta_path:
            sys.meta_path.insert(0, _IMPORTER)
            sys.meta_path.append(_LAST_RESORT)

    def run(self) -> ModuleType:
        self.install()
        return import_module(f"{self.package}.{_STRATEGY_FILE}")

    def qualify(self, name: str) -> str:
        """The module that `import name` means here."""
        return f"{self.package}.{name}" if self.has(name) else name

    def has(self, name: str) -> bool:
        top = name.partition(".")[0]
        if top not in self._is_neighbour:
            self._is_neighbour[top] = bool(top) and self._lies_here(top)
        return self._is_neighbour[top]

    def spec(self, name: str) -> ModuleSpec | None:
        """For the module `name` within the package. None leaves an extension module to Python."""
        self._read(name)
        qualified, place = f"{self.package}.{name}".rstrip("."), str(self._place(name))
        if source := self.sources.get(name):
            inside = [place] if source.package(name) == name else None
            return spec_from_file_location(
                qualified, source.path, loader=_IMPORTER, submodule_search_locations=inside
            )
        if name not in self._folders:
            return None
        spec = ModuleSpec(qualified, _IMPORTER)
        spec.submodule_search_locations = [place]
        return spec

    def execute(self, name: str, module: ModuleType) -> None:
        if not name:
            setattr(module, QUALIFY, self.qualify)
        elif source := self.sources.get(name):
            tree = Redirection(self.package, self.qualify).visit(
                ast.parse(source.text, source.path)
            )
            code = compile(ast.fix_missing_locations(tree), source.path, "exec")
            with self._own_numba_cache(source):
                exec(code, vars(module))

    @contextmanager
    def _own_numba_cache(self, source: Source) -> Iterator[None]:
        """`@njit(cache=True)` would miss a neighbour's edit, and leak this package's name."""
        shared = numba.config.CACHE_DIR
        if b"numba" in source.text:
            root = shared.partition(_PREFIX)[0] or self._file.parent / "__pycache__"
            numba.config.CACHE_DIR = str(Path(root, self.package))
        try:
            yield
        finally:
            numba.config.CACHE_DIR = shared

    def _place(self, name: str) -> Path:
        return self._file.parent.joinpath(*name.split("."))

    def _lies_here(self, top: str) -> bool:
        place = self._place(top)
        files = [place / "__init__.py", *(Path(f"{place}{suffix}") for suffix in all_suffixes())]
        if any(_exists(file) and file != self._file for file in files) and _is_spelt_so(place):
            return True
        # A folder of data, or the strategy file itself, hides no library.
        return (_exists(place) or self._file in files) and not _is_importable(top)

    def _read_imports_of(self, name: str) -> None:
        source = self.sources[name]
        for imported in imported_by(source.text, f"{_PREFIX}.{source.package(name)}".rstrip(".")):
            top, _, relative = imported.partition(".")
            if top == _PREFIX:
                self._read(relative)
            elif self.has(imported):
                self._read(imported)
            else:
                self.outside_imports.add(imported)

    def _read(self, name: str) -> None:
        if name in self.sources or name in self._folders:
            return
        self._read(name.rpartition(".")[0])
        place = self._place(name)
        for file in (place / "__init__.py", Path(f"{place}.py")):
            if name not in self.sources:
                with suppress(OSError):
                    self.sources[name] = Source(str(file), file.read_bytes())
                    self._read_imports_of(name)
        if name not in self.sources and _exists(place) and place.is_dir():
            self._folders.add(name)


def _exists(path: Path) -> bool:
    return os.access(path, os.F_OK)


def _is_spelt_so(place: Path) -> bool:
    """Some file systems ignore case, and imports do not."""
    return any(entry.name.partition(".")[0] == place.name for entry in place.parent.iterdir())


def _is_importable(name: str) -> bool:
    with suppress(ImportError, ValueError):
        return (spec := find_spec(name)) is not None and spec.origin is not None
    return False


_installed: dict[str, Neighbourhood] = {}


def neighbourhood_of(module: str) -> Neighbourhood | None:
    return _installed.get(module.partition(".")[0])


class _Importer(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        home = neighbourhood_of(name)
        return home.spec(name.partition(".")[2]) if home else None

    def exec_module(self, module: ModuleType) -> None:
        package, _, name = module.__name__.partition(".")
        _installed[package].execute(name, module)


class _LastResort(MetaPathFinder, Loader):
    """For a library, such as pickle, that imports a neighbour by name on a strategy's behalf.

    All would share the module that it gives. So that is a stand-in, which asks who is using it.
    """

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        home = None if neighbourhood_of(name) else _calling()
        is_there = home and home.spec(_unqualified(name))
        return ModuleSpec(name, self, is_package=True) if is_there else None

    def exec_module(self, module: ModuleType) -> None:
        def forward(attribute: str) -> object:
            if attribute.startswith("__") or not (home := _calling()):
                raise AttributeError(attribute)
            sys.modules.pop(module.__name__, None)
            own = import_module(f"{home.package}.{_unqualified(module.__name__)}")
            return getattr(own, attribute)

        vars(module)["__getattr__"] = forward


def _unqualified(name: str) -> str:
    """A pickle from an earlier run has the name of that run's package."""
    return name.partition(".")[2] if name.startswith(_PREFIX) else name


def _calling() -> Neighbourhood | None:
    """That of the innermost running function that has one."""
    frame = currentframe()
    while frame and not neighbourhood_of(str(frame.f_globals.get("__name__"))):
        frame = frame.f_back
    return neighbourhood_of(frame.f_globals["__name__"]) if frame else None


_IMPORTER, _LAST_RESORT = _Importer(), _LastResort()
