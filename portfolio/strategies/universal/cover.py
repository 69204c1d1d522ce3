"""Cover's universal portfolio."""

import math
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from portfolio.arrays import Floats
from portfolio.engine.day import Day
from portfolio.engine.strategy import Strategy
from portfolio.engine.theorem import Guarantee, RunFacts
from portfolio.jit import allocating, kernel
from portfolio.parameters import parameter
from portfolio.solvers.products import add_blend, add_dots
from portfolio.solvers.vectors import normalise
from portfolio.strategies.parts.mixture import Mixture

_LEAST_NODES, _MOST_NODES = 6, 2048
# Rows that lie a power of two apart would compete for the same places in the cache.
_LONGEST_BLOCK, _LANES = 1008, 16
_GRID = 2**24  # Single precision holds every multiple of its reciprocal up to 1.
# Wealth is a polynomial of degree T, whose peak is about 1 / sqrt(T) wide. Until this many periods
# the peak spans enough of _MOST_NODES for the error to be below rounding.
_EXACT_PERIODS = 100_000
_SETTLED = 1e-10


def samples_parameter(default: int) -> Any:
    return parameter(default, "the most portfolios to average", at_least=1, at_most=1e7)


class UP(Strategy, compiled=True):
    """Cover's universal portfolio: the average of all constant portfolios, weighted by wealth.

        b <- integral of b S(b) over integral of S(b),
            where S(b) is the CRP b's wealth so far

    Gauss quadrature makes it exact for two assets, and accurate for up to six. Beyond, it averages
    over scrambled Sobol points. The integral's regret is at most (n - 1) log(T + 1), or with the
    Dirichlet(1/2) prior half that plus log 2.

    >>> import portfolio as pf
    >>> market = pf.dataset("sample")
    >>> pf.backtest(market, ["ucrp", "up"]).wealth.iloc[-1].round(1).to_dict()
    {'ucrp': 248.4, 'up': 253.1}

    Cover, "Universal portfolios", 1991; Cover and Ordentlich, "Universal portfolios with side
    information", 1996.

    Checked against: Cover's four pairs; exact integrals for more assets.
    """

    restarts_with_universe = True
    prior: Literal["uniform", "dirichlet"] = parameter("uniform", "uniform, or Dirichlet(1/2)")
    samples: int = samples_parameter(8192)
    seed: int = parameter(0, "for the Sobol points", at_least=0)

    def start(self, n: int) -> None:
        self.mixture = Mixture(self.lay_out(n))

    def lay_out(self, n: int) -> Floats:
        """Choose the portfolios to average, and return the prior's mass at each."""
        shape = 1.0 if self.prior == "uniform" else 0.5
        nodes = min(int(self.samples ** (1 / max(n - 1, 1)) + 1e-9), _MOST_NODES)
        if nodes >= _LEAST_NODES:
            points, masses = _quadrature(n, shape, nodes)
        else:
            points, masses = _sobol(n, shape, self.samples, self.seed), np.ones(self.samples)
        count = math.ceil(len(points) / _LONGEST_BLOCK)
        padded = np.pad(points, ((0, -len(points) % (count * _LANES)), (0, 0)))
        self.blocks = padded.reshape(count, -1, n).transpose(0, 2, 1).copy()
        self.growth = np.empty(len(masses))
        return masses

    def update(self, day: Day) -> Floats:
        weights = average(self.blocks, self.mixture.shares, day.ratios, None, self.growth)
        self.mixture.learn(self.growth)
        return weights

    def regret_bound(self, run: RunFacts) -> float | Guarantee | str:
        if run.n != 2 or self.samples < _MOST_NODES or run.periods > _EXACT_PERIODS:
            return "its integral is exact only for two assets, at the default samples"
        return self.bound_after(run.periods)

    def bound_after(self, periods: float) -> float:
        """For two assets."""
        bound = math.log(periods + 1)
        return bound if self.prior == "uniform" else bound / 2 + math.log(2)

    def state_size(self, periods: int, n: int) -> float:
        return 4 * n * self.samples


@kernel
def average(
    blocks: Floats, shares: Floats, ratios: Floats, rates: Floats | None, growth: Floats
) -> Floats:
    """The portfolios' mean, weighted by `shares * growth`. Fills in `growth`, after any costs.

    Reading the portfolios is nearly all the cost, so each block does both jobs while in cache.
    """
    count, n, size = blocks.shape
    weights, earned = np.zeros(n), np.empty(size)
    for at in range(count):
        block, grown, before = blocks[at], growth[at * size :], shares[at * size :]
        for k in range(size):
            earned[k] = 0.0
        add_blend(earned, ratios, block)
        if rates is not None:
            _pay_to_rebalance(block, ratios, rates, earned)
        for k in range(min(size, len(grown))):
            grown[k] = earned[k]
            earned[k] *= before[k]
        add_dots(weights, block, earned)
    normalise(weights)
    return weights


@allocating
def _pay_to_rebalance(block: Floats, ratios: Floats, rates: Floats, earned: Floats) -> None:
    """The account's equation for what a trade leaves, by Newton's method for all at once."""
    n, size = block.shape
    gross, slope, intercept, is_falling = earned.copy(), np.empty(size), np.empty(size), True
    while is_falling:
        for k in range(size):
            slope[k], intercept[k] = 1.0, gross[k]
        for i in range(n):
            rate, ratio = rates[i], ratios[i]
            for k in range(size):
                signed = (rate if earned[k] > ratio else -rate) * block[i, k]
                slope[k] += signed
                intercept[k] += signed * ratio
        is_falling = False
        for k in range(size):
            root = intercept[k] / slope[k]
            is_falling |= root < earned[k] * (1.0 - _SETTLED)
            earned[k] = min(root, earned[k])


@lru_cache(4)
def _quadrature(n: int, shape: float, nodes: int) -> tuple[Floats, Floats]:
    """Each asset in turn takes a Beta-distributed share of what is left, at Gauss-Jacobi nodes."""
    from scipy.special import roots_jacobi

    points, masses = np.ones((1, 1)), np.ones(1)
    for others in range(1, n):
        roots, weights = roots_jacobi(nodes, others * shape - 1, shape - 1)
        share = np.repeat((1 + roots) / 2, len(points))[:, None]
        points = np.hstack([share, (1 - share) * np.tile(points, (nodes, 1))])
        masses = np.outer(weights, masses).ravel()
    return points, masses


def _sobol(n: int, shape: float, samples: int, seed: int) -> Floats:
    """Gamma variates over their sum are Dirichlet. These two shapes have closed forms.

    Each point moves to a fine grid, where it takes half the memory and still sums to exactly 1.
    """
    from scipy.special import ndtri
    from scipy.stats.qmc import Sobol

    cube = Sobol(n, seed=seed).random_base2(math.ceil(math.log2(samples)))[:samples] + 2.0**-31
    gammas: Floats = -np.log(cube) if shape == 1 else ndtri(cube / 2) ** 2
    sums = gammas.cumsum(axis=1)
    steps = np.diff(np.rint(sums / sums[:, -1:] * _GRID), prepend=0)
    return (steps / _GRID).astype(np.float32)  # type: ignore[no-any-return]
