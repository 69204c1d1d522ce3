"""Sharing wealth among experts by how well each has done."""

import math

import numpy as np

from portfolio.arrays import Floats
from portfolio.jit import Part, kernel
from portfolio.solvers.simplex import softmax
from portfolio.solvers.vectors import copy_into, dot, drifted

_SAFE_FACTOR = 1e30
_TIE = 1e-12


class Mixture(Part, compiled=True):
    """`shares` is proportional to the prior times each expert's wealth to the power `eta`.

    Wealth is kept as a logarithm and a recent factor. So an expert that falls behind by more than
    a float can hold is not lost, and yet few periods need a logarithm.
    """

    def __init__(self, prior: Floats, eta: float = 1.0) -> None:
        self.eta = eta
        self.shares: Floats = prior / prior.sum()
        self.settled_log = np.log(self.shares)
        self.settled = self.shares.copy()
        self.recent = np.ones(len(prior))

    def learn(self, growth: Floats) -> Floats:
        """The new shares, given each expert's growth in the last period."""
        self.shares = _weigh(
            self.settled_log, self.settled, self.recent, self.shares, growth, self.eta
        )
        return self.shares


@kernel
def _weigh(
    settled_log: Floats, settled: Floats, recent: Floats, shares: Floats, growth: Floats, eta: float
) -> Floats:
    count, scale = len(growth), 1.0 / dot(shares, growth)
    shares, strays = np.empty(count), 0
    for k in range(count):
        factor = recent[k] = recent[k] * (growth[k] * scale)
        shares[k] = settled[k] * factor
        strays += (factor > _SAFE_FACTOR) | (factor < 1 / _SAFE_FACTOR)
    if strays or eta != 1.0:
        for k in range(count):
            settled_log[k] += eta * math.log(recent[k])
            recent[k] = 1.0
        shares = softmax(settled_log)
        copy_into(settled, shares)
    return shares


@kernel
def richest(shares: Floats, count: int) -> Floats:
    """`shares` among the `count` largest, and any that tie with them."""
    kept = np.empty(len(shares))
    for k in range(len(shares)):
        ahead = 0
        for other in range(len(shares)):
            ahead += shares[other] > shares[k] * (1.0 + _TIE)
        kept[k] = ahead < count
    return drifted(shares, kept)
