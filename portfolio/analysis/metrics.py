"""Performance figures. One that the sample cannot define is NaN."""

import math

import numpy as np

from portfolio.analysis.hindsight import wealth_of
from portfolio.arrays import Floats
from portfolio.engine.backtest import log_wealth_of
from portfolio.market.rates import Annual

# Returns that differ by less than this differ by rounding alone.
NO_VARIATION = 1e-9
OLPS_RISK_FREE = 0.04
_LEAST_HOLDING = 1e-4


def measure(
    growth: Floats, turnover: Floats, periods_per_year: float, risk_free: Annual
) -> dict[str, float]:
    log_wealth, alive = log_wealth_of(growth), periods_alive(growth)
    years = len(growth) / periods_per_year
    cagr = float(wealth_of(log_wealth[-1] / years)) - 1
    deepest = 0.0 - float(np.expm1((log_wealth - np.maximum.accumulate(log_wealth)).min()))
    risks = risk(growth, periods_per_year, per_period(risk_free, periods_per_year))
    return {
        "wealth": float(wealth_of(log_wealth[-1])),
        "log_wealth": float(log_wealth[-1]),
        "cagr": cagr,
        **risks,
        "calmar": _over(cagr, deepest),
        "max_drawdown": deepest,
        "turnover": float(turnover[1:alive].sum()) / years,
        "mean_return": float(growth[:alive].mean()) - 1,
        "olps_sharpe": olps_sharpe(float(log_wealth[-1]), years, risks["volatility"]),
    }


def olps_sharpe(log_wealth: float, years: float, volatility: float) -> float:
    """The online portfolio papers' Sharpe ratio: compound growth less 4%, over volatility.

    Like their toolbox, it rounds the years to a whole number, unless that leaves none.
    """
    growth = float(wealth_of(log_wealth / (math.floor(years + 0.5) or years))) - 1
    return _over(growth - OLPS_RISK_FREE, volatility)


def assets_held(weights: Floats, growth: Floats) -> float:
    """The mean number of positions, long or short, of over 0.01% of wealth."""
    held = weights[: periods_alive(growth)]
    return float(np.count_nonzero(np.abs(held) > _LEAST_HOLDING) / len(held))


def risk(growth: Floats, periods_per_year: float, safe_return: Floats | float) -> dict[str, float]:
    alive = periods_alive(growth)
    excess, scale = (growth - 1 - safe_return)[:alive], math.sqrt(periods_per_year)
    shortfall = math.sqrt(_squares(np.minimum(excess, 0)) / alive) if alive > 1 else math.nan
    reward, spread = float(excess.sum()) / alive * scale, deviation(excess)
    return {
        "volatility": (deviation(growth[:alive] - 1) if np.any(safe_return) else spread) * scale,
        "sharpe": _over(reward, spread),
        "sortino": _over(reward, shortfall),
    }


def _squares(values: Floats) -> float:
    return float(np.einsum("i,i", values, values))


def _over(reward: float, risk: float) -> float:
    return reward / risk if risk > NO_VARIATION else math.nan


def per_period(annual_rate: Annual, periods_per_year: float) -> Annual:
    return np.expm1(np.log1p(annual_rate) / periods_per_year)


def deviation(returns: Floats) -> float:
    if (count := len(returns)) < 2:
        return math.nan
    return math.sqrt(_squares(returns - returns.sum() / count) / (count - 1))


def ratio(excess: Floats, periods_per_year: float) -> float:
    """The annualised mean of excess returns over their standard deviation."""
    return _over(float(excess.mean()) * math.sqrt(periods_per_year), deviation(excess))


def periods_alive(growth: Floats) -> int:
    """How many periods began with any wealth. After ruin there are no returns to measure."""
    return len(growth) if growth.all() else int(growth.argmin()) + 1


def drawdown(log_wealth: Floats) -> Floats:
    """The fraction lost since the highest wealth so far."""
    return 0.0 - np.expm1(log_wealth - np.maximum.accumulate(log_wealth))
