"""Each asset's cost of trading."""

from collections.abc import Mapping

import numpy as np

from portfolio.arrays import Floats
from portfolio.errors import InputError, listing
from portfolio.market.names import find_assets
from portfolio.settings.trading import OTHER_ASSETS, Trading


def cost_rates(trading: Trading, assets: tuple[str, ...], securities: int) -> Floats:
    """One-way, as fractions. Only the first `securities` assets have any, since cash is free."""
    costs, rates = trading.cost_bps, np.zeros(len(assets))
    basis_points = _by_asset(costs, assets, securities) if isinstance(costs, Mapping) else costs
    rates[:securities] = basis_points / 10_000
    return rates


def _by_asset(costs: Mapping[str, float], assets: tuple[str, ...], securities: int) -> Floats:
    basis_points: Floats = np.full(len(assets), costs.get(OTHER_ASSETS, np.nan))
    if named := [name for name in costs if name != OTHER_ASSETS]:
        basis_points[find_assets(named, assets)] = [costs[name] for name in named]
    if unpriced := [assets[at] for at in np.flatnonzero(np.isnan(basis_points[:securities]))]:
        raise InputError(
            f"--cost-bps has no rate for {listing(unpriced)}. Name each, or give the rest "
            f"one rate as {OTHER_ASSETS}=10."
        )
    return basis_points[:securities]
