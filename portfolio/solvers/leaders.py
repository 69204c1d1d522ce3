"""Regularised leaders: the portfolio that minimises the losses so far plus `R(x) / eta`."""

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.jit import Part, kernel
from portfolio.solvers import entropic, log_optimal
from portfolio.solvers.history import History
from portfolio.solvers.newcomers import carried, taken_in
from portfolio.solvers.simplex import project, softmax
from portfolio.solvers.vectors import add_scaled, largest


class Leader(Part):
    def __init__(self, n: int, eta: float) -> None:
        self.eta = eta
        self.scores = np.zeros(n)

    def follow(self, gradient: Floats) -> Floats:
        """The leader, once the loss with this gradient is added."""
        raise NotImplementedError

    def carry(self, origins: Ints) -> None:
        """Go on among other assets, from the leader with the newcomers taken in."""
        raise NotImplementedError


@kernel
def _euclidean_scores(scores: Floats, origins: Ints) -> Floats:
    """Those of assets without weight stay as far below the projection's level as they were."""
    weights = project(scores)
    level = largest(scores) - largest(weights)
    moved, wanted = carried(scores, origins, level), taken_in(weights, origins)
    for i in range(len(moved)):
        moved[i] = wanted[i] if wanted[i] > 0.0 else min(moved[i] - level, 0.0)
    return moved


@kernel
def _entropic_scores(scores: Floats, origins: Ints) -> Floats:
    """A newcomer's is that of the others' mean weight."""
    kept = carried(scores, origins, -np.inf)
    top, total, stayers = largest(kept), 0.0, 0
    for i in range(len(kept)):
        if kept[i] > -np.inf:
            total += np.exp(kept[i] - top)
            stayers += 1
    return carried(scores, origins, top + np.log(total / stayers) if stayers else 0.0)


class LinearEuclidean(Leader, compiled=True):
    def follow(self, gradient: Floats) -> Floats:
        add_scaled(self.scores, -self.eta, gradient)
        return project(self.scores)

    def carry(self, origins: Ints) -> None:
        self.scores = _euclidean_scores(self.scores, origins)


class LinearEntropic(Leader, compiled=True):
    def follow(self, gradient: Floats) -> Floats:
        add_scaled(self.scores, -self.eta, gradient)
        return softmax(self.scores)

    def carry(self, origins: Ints) -> None:
        self.scores = _entropic_scores(self.scores, origins)


class _Exact(Leader):
    """Keeps the log losses themselves.

    Minus a gradient is the period's ratios times a constant, which moves the loss but not its
    minimiser. So the gradients are all that is needed.
    """

    def __init__(self, n: int, eta: float) -> None:
        super().__init__(n, eta)
        self.past = History(n)
        self.weights = np.full(n, 1 / n)

    def carry(self, origins: Ints) -> None:
        self.past.carry(origins, 1.0)  # As much as the learner's own portfolio earned.
        self.weights = taken_in(self.weights, origins)
        self.scores = _entropic_scores(self.scores, origins)


class ExactEuclidean(_Exact, compiled=True):
    def follow(self, gradient: Floats) -> Floats:
        log_optimal.maximise(self.past.push(-gradient), self.weights, 1 / self.eta)
        return self.weights.copy()


class ExactEntropic(_Exact, compiled=True):
    def follow(self, gradient: Floats) -> Floats:
        self.scores = entropic.maximise(self.past.push(-gradient), self.scores, self.eta)
        return softmax(self.scores)


LEADERS: dict[tuple[str, bool], type[Leader]] = {
    ("euclidean", True): LinearEuclidean,
    ("entropic", True): LinearEntropic,
    ("euclidean", False): ExactEuclidean,
    ("entropic", False): ExactEntropic,
}
"""By regulariser, and by whether the losses are linearised."""
