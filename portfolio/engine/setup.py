"""What a run needs before its first close, alike for a backtest and a stream."""

from collections.abc import Callable
from datetime import datetime

from portfolio.arrays import Codes
from portfolio.engine.account import NONE
from portfolio.engine.costs import cost_rates
from portfolio.engine.limits import limits_of
from portfolio.engine.strategy import Setup
from portfolio.errors import InputError
from portfolio.market.listing import OUTSIDE
from portfolio.settings.trading import Trading


def setup_of(
    assets: tuple[str, ...],
    securities: int,
    trading: Trading,
    status: Codes,
    may_change: bool,
    date_of: Callable[[int], datetime | None],
) -> Setup:
    """`assets` are that many `securities`, and then any cash. `status` is that of close 0."""
    return Setup(
        assets,
        cash=securities if securities < len(assets) else NONE,
        cost_rates=cost_rates(trading, assets, securities),
        limits=limits_of(trading, assets, securities),
        universe=status != OUTSIDE,
        may_change=may_change,
        date_of=date_of,
    )


def check_start(status: Codes, when: str) -> None:
    if (status == OUTSIDE).all():
        raise InputError(
            f"No asset is above zero on {when}, so there is nothing to buy. Start later."
        )
