"""The strategies of one backtest, each under a name of its own."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from portfolio import progress
from portfolio.engine.strategy import Strategy
from portfolio.errors import InputError, listing
from portfolio.market.market import Market
from portfolio.strategies.catalogue import (
    DEFAULTS,
    Specification,
    build,
    build_group,
    catalogue,
    group,
)
from portfolio.strategies.parts.nesting import is_many

LONG_SECONDS = 10.0


@dataclass(frozen=True)
class Lineup:
    named: dict[str, Strategy]
    optional: frozenset[str] = frozenset()
    """Those that only `all` asked for, which are left out if they would be slow."""
    unnamed: frozenset[str] = frozenset()
    """Those that only `all` or a family asked for, which are left out if the data lacks bars."""

    @classmethod
    def of(cls, strategies: "Strategies", reserved: Collection[str] = ()) -> "Lineup":
        if isinstance(strategies, Lineup):
            return strategies
        if isinstance(strategies, Mapping):
            pairs = [(str(name), build(choice)) for name, choice in strategies.items()]
            return cls(_name_apart(pairs, reserved))
        many = is_many(strategies)
        choices: list[Specification] = list(strategies) if many else [strategies]  # type: ignore[arg-type, list-item]
        built = [(group(c), one.label, one) for c in choices for one in build_group(c)]
        seen = {label for members, label, _ in built if not members}
        named = set(seen)
        wanted = {label for members, label, _ in built if members is not catalogue()}
        pairs = []
        for members, label, one in built:
            if not (members and label in seen):  # A group adds only what is new.
                pairs.append((label, one))
                seen.add(label)
        return cls(_name_apart(pairs, reserved), frozenset(seen - wanted), frozenset(seen - named))

    def seconds(self, market: Market) -> dict[str, float]:
        """The strategies whose run would be long because they reread the past, and how long."""
        shape = market.periods, len(market.assets)
        found = {name: one.superlinear_seconds(*shape) for name, one in self.named.items()}
        return {name: seconds for name, seconds in found.items() if seconds > LONG_SECONDS}

    def fitted_to(self, market: Market) -> tuple[Self, list[str]]:
        """Announce long runs, and drop those that only `all` asked for. Also gives a note of it."""
        if not ((slow := self.seconds(market)) or self.unnamed):
            return self, []
        for name in (name for name in slow if name not in self.optional):
            progress.say(
                f"{name} rereads the past every period, so its time grows as the square of their "
                f"number: roughly {progress.duration(slow[name])} here."
            )
        dropped = [name for name in slow if name in self.optional]
        lacking = [name for name in self.unnamed if not self.named[name].reads <= {*market.panels}]
        kept = {name: one for name, one in self.named.items() if name not in dropped + lacking}
        note = (
            f"`all` left out {listing(dropped, most=len(dropped))}, whose time grows as the square "
            "of the number of periods. To run one, name it too."
        )
        bars = f"Left out {listing(sorted(lacking))}, for which the data has no volume."
        return type(self)(kept), [note] * bool(dropped) + [bars] * bool(lacking)


Strategies = Specification | Iterable[Specification] | Mapping[str, Specification] | Lineup


def _name_apart(
    pairs: list[tuple[str, Strategy]], reserved: Collection[str]
) -> dict[str, Strategy]:
    if not pairs:
        raise InputError(f"There is no strategy to run. Name one, such as {DEFAULTS[-1]}.")
    named: dict[str, Strategy] = {}
    for label, strategy in pairs:
        name, copies = label, 1
        while name in named or name in reserved:
            name = f"{label} #{(copies := copies + 1)}"
        named[name] = strategy
    return named
