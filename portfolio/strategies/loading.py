"""Strategies from users' files."""

from pathlib import Path
from types import ModuleType

from portfolio.engine import faults
from portfolio.engine.strategy import Strategy
from portfolio.errors import InputError, StrategyError, unknown
from portfolio.strategies.neighbours import Neighbourhood


def classes_in(file: str, name: str | None = None) -> list[type[Strategy]]:
    """The strategies that a Python file defines, or the one called `name`."""
    module = _run(Path(file).expanduser())
    found = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, Strategy) and value is not Strategy
    }
    if name is not None:
        if name not in found:
            raise unknown(f"strategy in {file} called", name, found)
        return [found[name]]
    own = [
        cls
        for key, cls in found.items()
        if cls.__module__ == module.__name__ and key[0] != "_" and cls.update is not Strategy.update
    ]
    if not own:
        raise InputError(
            f"{file} defines no subclass of pf.Strategy with an update method. "
            "`portfolio new NAME` writes one to start from."
        )
    return list(dict.fromkeys(own))


def _run(path: Path) -> ModuleType:
    """Run the file afresh, and the neighbours that it imports."""
    try:
        source = path.read_bytes()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"Cannot read the strategy file {path}: {cause}.") from error
    try:
        return Neighbourhood(path, source).run()
    except Exception as error:
        cause = f"{faults.describe(error)}{faults.place_of(error)}"
        raise StrategyError(f"{path} cannot be loaded: {cause}") from error
