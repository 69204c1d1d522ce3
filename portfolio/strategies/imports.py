"""Finding and redirecting the imports in a module's syntax tree."""

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.util import resolve_name
from typing import TypeGuard

QUALIFY = "__qualify__"
"""Under this name, the package given to `Redirection` holds its `qualify` function."""


def imported_by(text: bytes, package: str) -> Iterator[str]:
    """Every name that may be a module which this one imports, at once or later."""
    with suppress(SyntaxError, ValueError):  # Importing it will say so.
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                with suppress(ImportError):
                    base = resolve_name("." * node.level + (node.module or ""), package)
                    yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
            elif _calls_import_module(node) and isinstance(name := node.args[0], ast.Constant):
                with suppress(ImportError):
                    yield resolve_name(str(name.value), package)


class Redirection(ast.NodeTransformer):
    """Makes each import ask for `qualify(name)`, while binding the same variables.

    Unlike a hook, this stays with a function when it is pickled.
    """

    def __init__(self, package: str, qualify: Callable[[str], str]) -> None:
        self._package, self._qualify = package, qualify

    def visit_Import(self, node: ast.Import) -> ast.AST:
        node.names = [new for alias in node.names for new in self._aliases(alias)]
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        if node.module and not node.level:
            node.module = self._qualify(node.module)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if _calls_import_module(node):
            package = ast.Call(
                ast.Name("__import__", ast.Load()), [ast.Constant(self._package)], []
            )
            node.args[0] = ast.Call(ast.Attribute(package, QUALIFY, ast.Load()), node.args[:1], [])
        return node

    def _aliases(self, alias: ast.alias) -> list[ast.alias]:
        if (qualified := self._qualify(alias.name)) == alias.name:
            return [alias]
        if alias.asname:
            return [ast.alias(qualified, alias.asname)]
        top = alias.name.partition(".")[0]  # `import a.b` loads `a.b`, and binds `a`.
        return [ast.alias(qualified, top), ast.alias(self._qualify(top), top)]


def _calls_import_module(node: ast.AST) -> TypeGuard[ast.Call]:
    if not (isinstance(node, ast.Call) and node.args):
        return False
    return ast.unparse(node.func) in ("import_module", "importlib.import_module")
