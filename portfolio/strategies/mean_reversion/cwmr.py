"""Confidence-weighted mean reversion."""

import math
from typing import Literal

import numpy as np

from portfolio.arrays import Floats
from portfolio.engine.day import Day
from portfolio.jit import inner, kernel
from portfolio.parameters import parameter
from portfolio.solvers.newcomers import Change, carried
from portfolio.solvers.vectors import dot
from portfolio.strategies.parts.tracking import Tracker, centred, epsilon_parameter

_EPSILON = float(np.finfo(np.float64).eps)


class CWMR(Tracker, compiled=True):
    """Confidence-weighted mean reversion: pamr for a Gaussian belief about the weights.

        (b, S) <- the nearest N(b, S) in relative entropy
            with b . r + phi r'Sr <= epsilon

    The stdev variant has sqrt(r'Sr) in that constraint. As in the OLPS toolbox, S stays diagonal
    and is scaled to sum to 1 / n, and b is projected on the simplex. universal-portfolios has
    another form, with log(b . r).

    >>> import portfolio as pf
    >>> market = pf.dataset("sample").between("2020", "2021")
    >>> result = pf.backtest(market, ["ucrp", "cwmr"])
    >>> result.wealth.iloc[-1].round(2).to_dict()
    {'ucrp': 1.68, 'cwmr': 0.75}

    Li, Hoi, Zhao and Gopalkrishnan, "Confidence weighted mean reversion strategy for online
    portfolio selection", 2013.

    Checked against: the OLPS toolbox, in both variants.
    """

    epsilon: float = epsilon_parameter(0.5, "the past growth above which it moves")
    phi: float = parameter(2.0, "the confidence, in standard deviations", at_least=0, at_most=1e9)
    variant: Literal["var", "stdev"] = parameter("var", "which measure of doubt is limited")

    def prepare(self, n: int) -> None:
        self.variances = np.full(n, 1 / n**2)
        self.by_deviation = self.variant == "stdev"

    def carry(self, change: Change) -> None:
        self.variances = carried(self.variances, change.origins, 1 / len(self.b) ** 2)

    def forecast(self, day: Day) -> Floats:
        return day.ratios

    def as_relatives(self, forecast: Floats) -> Floats:
        return 1.0 / forecast

    def move(self, forecast: Floats) -> Floats:
        return _revise(self.b, self.variances, forecast, self.epsilon, self.phi, self.by_deviation)


@kernel
def _revise(
    mean: Floats, variances: Floats, ratios: Floats, epsilon: float, phi: float, by_deviation: bool
) -> Floats:
    """The move of the mean. The variances are revised in place."""
    n, move = len(mean), centred(ratios)
    total, doubt = 0.0, 0.0
    for i in range(n):
        total += variances[i]
        doubt += variances[i] * ratios[i] ** 2
    offset, spread = dot(variances, move) / total, 0.0
    for i in range(n):
        spread += variances[i] * (move[i] - offset) ** 2

    room = epsilon - dot(mean, ratios)
    if by_deviation:
        half = phi * phi * doubt / 2
        a, b, c = spread * (spread + 2 * half), 2 * room * (spread + half), room * room - 2 * half
        size = _largest_root(a, b, c)
        lean = size * phi * doubt
        certainty = size * phi * (lean + math.sqrt(lean * lean + 4 * doubt)) / (2 * doubt)
    else:
        twice = 2 * phi * doubt
        size = _largest_root(twice * spread, twice * room + spread, room - phi * doubt)
        certainty = 2 * size * phi

    for i in range(n):
        move[i] = -size * variances[i] * (move[i] - offset)
    for i in range(n):
        variances[i] /= 1.0 + variances[i] * min(certainty * ratios[i] ** 2, 1e200)
    total, determinant = 0.0, 1.0
    for i in range(n):
        total += variances[i]
        determinant *= variances[i]
    padding = _EPSILON if by_deviation and determinant <= _EPSILON else 0.0
    scale = 1.0 / (n * (total + n * padding))
    for i in range(n):
        variances[i] = (variances[i] + padding) * scale
    return move


@inner
def _largest_root(a: float, b: float, c: float) -> float:
    """Of `a x^2 + b x + c`, for a >= 0; or 0 if none is positive."""
    discriminant = b * b - 4 * a * c
    if not discriminant > 0.0 or (a == 0.0 and b <= 0.0):
        return 0.0
    root = math.sqrt(discriminant)
    return min(max(-2 * c / (b + root) if b > 0.0 else (root - b) / (2 * a), 0.0), 1e200)
