"""Buy and hold, and constant rebalancing."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from portfolio.arrays import Floats
from portfolio.engine.day import Day
from portfolio.engine.strategy import Strategy, is_built_in
from portfolio.engine.target import BUY_AND_HOLD, FIXED, PROPORTIONAL, OrderTerms
from portfolio.errors import InputError
from portfolio.market.names import find_asset
from portfolio.parameters import Parameter, parameter

_SHARE = Parameter(bounds=(("at least", 0),), annotation=float)


class BAH(Strategy, compiled=True):
    """Buy and hold: equal weights at the first close, and then only each newcomer's share.

    An asset is bought once each time that it enters the universe. Among N assets it gets 1/N, and
    the rest keep their proportions. The proceeds of a forced sale go back in proportion too.

    >>> pf.backtest(round_trip, BAH()).wealth.iloc[-1].round(4).item()
    1.0

    Checked against: the OLPS toolbox.
    """

    def update(self, day: Day) -> Floats:
        return day.held

    def order_terms(self) -> OrderTerms:
        return OrderTerms(BUY_AND_HOLD if is_built_in(self) else PROPORTIONAL)


class UCRP(Strategy, compiled=True):
    """Uniform constant rebalanced portfolio: back to equal weights at every close.

    >>> pf.backtest(round_trip, UCRP()).wealth.iloc[-1].round(4).item()
    1.125

    Checked against: the OLPS toolbox; reference wealth with costs.
    """

    def start(self, n: int) -> Floats:
        self.target = np.full(n, 1 / n)
        return self.target

    def update(self, day: Day) -> Floats:
        return self.target


class CRP(UCRP, compiled=True):
    """Constant rebalanced portfolio: back to weights of your choice at every close.

    On the command line, write `crp:AAPL=0.6,KO=0.4`. Weights that sum to more than 1 are scaled
    down, so 60 and 40 mean the same. What fractions leave of 1 waits, as does the weight of an
    asset outside the universe. Assets that are not named get none.

    >>> pf.backtest(round_trip, CRP(weights={"A": 3, "B": 1})).wealth.iloc[-1].round(4).item()
    1.0938

    Checked against: hand arithmetic.
    """

    weights: Mapping[str, float] = parameter({}, "each asset's weight, by name; by default equal")

    def __init__(self, /, **values: Any) -> None:
        if hasattr(weights := values.get("weights"), "items"):
            values["weights"] = {
                name: _SHARE.accept(share, f"crp: the weight of {name}")
                for name, share in dict(weights).items()  # type: ignore[arg-type]
            }
        super().__init__(**values)
        if self.weights and not sum(self.weights.values()) > 0:
            raise InputError("crp needs a positive weight, by name, as in crp:AAPL=0.6,KO=0.4.")

    @classmethod
    def from_text(cls, options: dict[str, str]) -> Self:
        return cls(weights=options)

    def changed_parameters(self) -> Mapping[str, float]:
        return self.weights

    def start(self, n: int) -> Floats:
        self.target = np.zeros(n) if self.weights else np.ones(n)
        for name, share in self.weights.items():
            self.target[find_asset(name, tuple(self.assets))] += share
        self.target /= max(self.target.sum(), 1.0)
        return self.target

    def order_terms(self) -> OrderTerms:
        return OrderTerms(FIXED if self.weights else PROPORTIONAL)
