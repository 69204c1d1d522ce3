"""Rules that spread risk and forecast no return."""

from typing import Literal

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.engine.day import Day
from portfolio.parameters import parameter
from portfolio.solvers.allocation import equal_risk, mean_variance
from portfolio.solvers.clusters import LINKAGES, bisected, leaf_order
from portfolio.solvers.vectors import drifted
from portfolio.strategies.classical.allocator import Allocator, portfolio_among
from portfolio.strategies.parts.moments import standardised


class RiskParity(Allocator, compiled=True):
    """Risk parity: every asset contributes the same share of the portfolio's variance.

        b <- the portfolio with b_i (Sb)_i equal for all i,
            where S is the sample covariance of the last `window` returns

    Among N assets, each gets 1/N until its own returns fill the window.

    >>> import portfolio as pf
    >>> result = pf.backtest(pf.dataset("sample"), "risk-parity")
    >>> result.next_weights["risk-parity"].nlargest(3).round(3).to_dict()
    {'JNJ': 0.082, 'MRK': 0.08, 'WMT': 0.066}

    Maillard, Roncalli and Teiletche, "The properties of equally weighted risk contribution
    portfolios", 2010, as skfolio's RiskBudgeting states the problem.

    Checked against: skfolio; the equality of the contributions.
    """

    def allocate(self, covariance: Floats, chosen: Ints, day: Day) -> Floats:
        correlations, deviations = standardised(covariance)
        start = drifted(portfolio_among(self.b, chosen), deviations)
        return equal_risk(correlations, start) / deviations


class MaxDiversification(Allocator, compiled=True):
    """The long-only portfolio whose volatility is least beside that of its parts.

        b <- argmax s . b / sqrt(b'Sb),
            from the last `window` returns' deviations s and covariance S

    That is the least variance under the correlations, with each weight then divided by s. Among N
    assets, each gets 1/N until its own returns fill the window.

    >>> import portfolio as pf
    >>> result = pf.backtest(pf.dataset("sample"), "max-diversification")
    >>> result.next_weights["max-diversification"].nlargest(3).round(3).to_dict()
    {'MRK': 0.179, 'WMT': 0.178, 'XOM': 0.105}

    Choueifaty and Coignard, 2008, as skfolio's MaximumDiversification states the problem.

    Checked against: skfolio; each step solved by cvxpy.
    """

    def allocate(self, covariance: Floats, chosen: Ints, day: Day) -> Floats:
        correlations, deviations = standardised(covariance)
        start, none = drifted(portfolio_among(self.b, chosen), deviations), np.zeros(len(chosen))
        return mean_variance(correlations, none, none, start) / deviations


class HRP(Allocator, compiled=True):
    """Hierarchical risk parity: put like assets side by side, and share risk between halves.

        order the assets by clustering on sqrt((1 - correlation) / 2)
        halve the list again and again, giving each half weight in inverse
            proportion to the variance of its inverse-variance portfolio

    The order is the tree's own. By default skfolio uses Ward's linkage and then reorders the
    leaves, so it agrees when given the same linkage and `optimal_ordering=False`. Among N assets,
    each gets 1/N until its own returns fill the window.

    >>> import portfolio as pf
    >>> result = pf.backtest(pf.dataset("sample"), "hrp")
    >>> result.next_weights["hrp"].nlargest(3).round(3).to_dict()
    {'PEP': 0.094, 'KO': 0.092, 'JNJ': 0.089}

    Lopez de Prado, "Building diversified portfolios that outperform out of sample", 2016, as
    skfolio's HierarchicalRiskParity states it.

    Checked against: skfolio, in every linkage; a restatement on SciPy's tree.
    """

    linkage: Literal["single", "complete", "average", "ward"] = parameter(
        "single", "how the distance between clusters is measured"
    )

    def start(self, n: int) -> None:
        super().start(n)
        self.method = LINKAGES.index(self.linkage)

    def allocate(self, covariance: Floats, chosen: Ints, day: Day) -> Floats:
        return bisected(covariance, leaf_order(standardised(covariance)[0], self.method))
