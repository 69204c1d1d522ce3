"""What a run needs before its first close, alike for a backtest and a stream."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import pandas as pd

from portfolio.arrays import Codes, Flags, Floats
from portfolio.engine.corners import Corners
from portfolio.engine.costs import cost_rates
from portfolio.engine.features import Features
from portfolio.engine.limits import groups_of, limits_of, margin_of
from portfolio.engine.pending import NONE
from portfolio.errors import InputError
from portfolio.market.listing import OUTSIDE
from portfolio.market.rates import rate_of
from portfolio.settings.trading import Trading
from portfolio.solvers.polytope import Polytope
from portfolio.solvers.signed import Margin


class Setup(NamedTuple):
    """What a run gives a strategy as it starts: the assets, the rules and the features."""

    assets: tuple[str, ...]
    cash: int
    """The position of the cash asset, or -1."""
    cost_rates: Floats
    limits: Polytope | None
    universe: Flags
    """The universe at close 0."""
    may_change: bool
    """False if the universe is every asset, throughout."""
    date_of: Callable[[int], datetime | None]
    """A function, so that copies of a player share the dates, and see a stream's new ones."""
    may_compile: bool = True
    features: Features = Features()
    closes: Callable[[], pd.Index] | None = None
    """The label of every close. None in a stream."""
    margin: Margin | None = None
    """Set, like `corners`, if the strategy may borrow or sell short."""
    corners: Corners | None = None
    outer: "Setup | None" = None
    """If `assets` are corners, the setup that they are the corners of."""


def with_files_read(trading: Trading) -> Trading:
    if trading.groups is trading.margin_rate is trading.borrow_rate is None:
        return trading
    return replace(
        trading,
        groups=groups_of(trading.groups),
        margin_rate=rate_of(trading.margin_rate, "--margin-rate"),
        borrow_rate=rate_of(trading.borrow_rate, "--borrow-rate"),
    )


def setup_of(
    assets: tuple[str, ...],
    securities: int,
    trading: Trading,
    status: Codes,
    may_change: bool,
    date_of: Callable[[int], datetime | None],
) -> Setup:
    """`assets` are that many `securities`, and then any cash. `status` is that of close 0."""
    limits = limits_of(trading, assets, securities)
    return Setup(
        assets,
        cash=securities if securities < len(assets) else NONE,
        cost_rates=cost_rates(trading, assets, securities),
        limits=limits,
        universe=status != OUTSIDE,
        may_change=may_change,
        date_of=date_of,
        margin=margin_of(trading, len(assets), securities, limits),
    )


def check_start(status: Codes, when: Callable[[], str]) -> None:
    if status.min() == OUTSIDE:
        raise InputError(
            f"No asset is above zero on {when()}, so there is nothing to buy. Start later."
        )
