"""Reading what a strategy returns as weights, and saying why it is not a portfolio."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from portfolio.arrays import Floats
from portfolio.engine.target import WEIGHT_TOLERANCE
from portfolio.errors import InputError, counted
from portfolio.market.names import find_asset
from portfolio.solvers.signed import Margin


class WeightsError(Exception):
    """Its message completes the sentence "The strategy returned ..."."""


class WeightsReader:
    def __init__(self, assets: tuple[str, ...]) -> None:
        self._assets = assets
        self._positions = {name: at for at, name in enumerate(assets)}

    def __call__(self, weights: object) -> Floats:
        """A float vector in the assets' order. A dict or Series is matched by name."""
        if weights is None:
            raise WeightsError("None. End update with `return weights`, or `return day.held`")
        try:
            vector = self.vector(weights, 0.0)
        except InputError as error:
            raise WeightsError(f"a weight for a stranger. {str(error).rstrip('.')}") from None
        except (TypeError, ValueError):
            raise WeightsError(f"a {type(weights).__name__} that does not hold numbers") from None
        if vector.ndim != 1:
            n = len(self._assets)
            raise WeightsError(f"the shape {vector.shape}, not one weight for each of {n} assets")
        return vector

    def vector(self, values: Any, if_unnamed: float) -> Floats:
        if isinstance(values, np.ndarray) or not self._has_names(values):
            return np.array(values, dtype=np.float64)
        vector = np.full(len(self._assets), if_unnamed)
        for name, value in values.items():
            at = self._positions.get(name)
            vector[find_asset(name, self._assets) if at is None else at] = value
        return vector

    def _has_names(self, values: object) -> bool:
        if not isinstance(values, pd.Series):
            return isinstance(values, Mapping)
        is_named = "0" in self._positions or values.index.dtype.kind == "O"
        return is_named or not values.index.equals(pd.RangeIndex(len(self._assets)))

    def fault_in(self, weights: Floats, margin: Margin | None) -> WeightsError:
        """Why the account refused these weights."""
        if len(weights) != (n := len(self._assets)):
            return WeightsError(f"{counted(len(weights), 'weight')} for {counted(n, 'asset')}")
        for name, weight in zip(self._assets, weights, strict=True):
            if not np.isfinite(weight):
                shown = "NaN" if np.isnan(weight) else "an infinite weight"
                return WeightsError(f"{shown} for {name}. Look for a division by zero or overflow")
            is_cash = margin and self._positions[name] == margin.securities
            if weight < -WEIGHT_TOLERANCE and not (margin and (margin.may_short or is_cash)):
                return WeightsError(
                    f"a negative weight, {weight:g}, for {name}. Nothing is sold short without "
                    "the setting `short`"
                )
        if margin:
            gross = np.abs(weights[: margin.securities]).sum()
            return WeightsError(
                f"weights whose sizes sum to {gross:.8g}, over the leverage of {margin.leverage:g}"
            )
        return WeightsError(f"weights that sum to {weights.sum():.8g}, not 1. Divide by their sum")
