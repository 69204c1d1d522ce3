"""Projection in a norm `A` that grows by outer products, as Newton methods need."""

import warnings

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.errors import SolverError
from portfolio.jit import Part, kernel
from portfolio.solvers import quadratic
from portfolio.solvers.newcomers import NEWCOMER, Change, carried, carried_square, taken_in
from portfolio.solvers.regions import Limited, Region
from portfolio.solvers.vectors import add_scaled

_NEARLY_ROUND = 0.25


class Norm(Part):
    """The matrix `A`, which starts as `scale * I`, and the latest projection, `point`."""

    def __init__(self, region: Region, scale: float) -> None:
        self.region, self.scale = region, float(scale)
        self.matrix = np.diag(np.full(len(region.point), self.scale))
        self.point = region.point.copy()
        self.total, self.count = np.zeros(len(region.point)), 0

    def add(self, gradient: Floats) -> None:
        """`A <- A + gradient gradient'`."""
        quadratic.add_to_matrix(self.matrix, gradient)
        self.tally(gradient)

    def tally(self, gradient: Floats) -> None:
        add_scaled(self.total, 1.0, gradient)
        self.count += 1

    def change_universe(self, change: Change, scale: float) -> None:
        """Go on as if `A` had started from this scale, with these assets."""
        raise NotImplementedError

    def carry(self, change: Change, scale: float) -> None:
        self.region.restrict(change.columns)
        self.total = carried(self.total, change.origins, -float(self.count))
        self.matrix = _with_newcomers(self.matrix, change.origins, self.total, self.scale, scale)
        self.point, self.scale = taken_in(self.point, change.origins), scale

    def project_step(self, slope: Floats) -> Floats:
        """`P_A(point - A^-1 slope)`, which becomes the new `point`. May overwrite `slope`."""
        raise NotImplementedError

    def slope_toward(self, vector: Floats) -> Floats:
        """The slope for which `project_step` gives `P_A(A^-1 vector)`."""
        return quadratic.slope_at(self.matrix, self.point, vector)


@kernel
def _with_newcomers(
    matrix: Floats, origins: Ints, total: Floats, old_scale: float, scale: float
) -> Floats:
    """A newcomer's past gradients are -1, like the learner's own portfolio's: no loss or gain."""
    moved = carried_square(matrix, origins)
    for i in range(len(origins)):
        if origins[i] == NEWCOMER:
            for j in range(len(origins)):
                moved[i, j] = moved[j, i] = -total[j]
        moved[i, i] += scale if origins[i] == NEWCOMER else scale - old_scale
    return moved


class ExactNorm(Norm, compiled=True):
    """Projects on the simplex, with no inverse of `A`.

    While `A` is nearly a multiple of the identity along the simplex, as it stays for textbook ONS,
    a few gradient steps are exact to rounding. After that, the active-set method takes over.
    `curvature` is the trace, along the simplex, of what has been added.
    """

    def __init__(self, region: Region, scale: float) -> None:
        super().__init__(region, scale)
        n = len(self.point)
        self.curvature = 0.0
        self.factor = np.empty((n, n))
        self.free = np.arange(n)
        self.size = 0  # Until there is a factor.
        self.scratch = np.empty((2, n))

    def add(self, gradient: Floats) -> None:
        quadratic.add_outer(self.matrix, self.factor, self.free, self.size, gradient, self.scratch)
        self.tally(gradient)
        if not self.size:
            self.curvature += quadratic.scatter(gradient)

    def project_step(self, slope: Floats) -> Floats:
        matrix, factor, free, point = self.matrix, self.factor, self.free, self.point
        scratch = self.scratch
        if self.curvature <= _NEARLY_ROUND * self.scale:
            self.point = quadratic.projected_gradient(
                matrix, self.scale, self.curvature, point, slope
            )
        else:
            if not self.size:
                quadratic.gradient_step(matrix, self.scale + self.curvature, point, slope)
                self.size = quadratic.factorise(matrix, factor, free, point, scratch)
            self.size = quadratic.minimise(matrix, factor, free, self.size, point, slope, scratch)
        return self.point.copy()

    def change_universe(self, change: Change, scale: float) -> None:
        n, keeps_factor = len(change.origins), self.size > 0 and scale == self.scale
        self.carry(change, scale)
        self.curvature = max(quadratic.trace_along_simplex(self.matrix) - (n - 1) * scale, 0.0)
        self.scratch = np.empty((2, n))
        if keeps_factor and self.curvature > _NEARLY_ROUND * scale:
            self.factor, self.free, self.size = quadratic.refactorise(
                self.matrix, self.factor, self.free, self.size, self.point, change.origins
            )
        else:
            self.factor, self.free, self.size = np.empty((n, n)), np.empty(n, np.int64), 0


class LimitedNorm(Norm, compiled=True):
    """Projects on a region with limits."""

    region: Limited

    def project_step(self, slope: Floats) -> Floats:
        self.point = self.region.descend(self.matrix, slope)
        return self.point.copy()

    def change_universe(self, change: Change, scale: float) -> None:
        self.carry(change, scale)
        self.point = self.region.project(self.point)


class CvxpyNorm(Norm):
    """Projects with one cvxpy problem for each universe: minimise `|Ux - Uy|^2`, for `U'U = A`."""

    def __init__(self, region: Region, scale: float) -> None:
        super().__init__(region, scale)
        self._state_problem()

    def change_universe(self, change: Change, scale: float) -> None:
        self.carry(change, scale)
        if isinstance(self.region, Limited):
            self.point = self.region.project(self.point)
        self._state_problem()

    def _state_problem(self) -> None:
        import cvxpy as cp

        n, region = len(self.point), self.region
        self.weights = cp.Variable(n, nonneg=True)
        self.root = cp.Parameter((n, n))
        self.image = cp.Parameter(n)
        distance = cp.sum_squares(self.root @ self.weights - self.image)
        constraints = [self.weights.sum() == 1]
        if isinstance(region, Limited):
            totals = np.vstack([np.eye(n), region.limits.members]) @ self.weights
            constraints += [totals >= region.limits.low, totals <= region.limits.high]
        self.problem = cp.Problem(cp.Minimize(distance), constraints)

    def project_step(self, slope: Floats) -> Floats:
        import cvxpy as cp

        try:
            root = np.linalg.cholesky(self.matrix).T
            # A constant added to the slope changes nothing on the simplex, so remove the one
            # that would carry y far from it.
            pull, drift = np.linalg.solve(root.T, np.c_[slope, np.ones_like(slope)]).T
            self.root.value = root
            self.image.value = root @ self.point - pull + drift * (drift @ pull) / (drift @ drift)
            with warnings.catch_warnings():
                # Falling just short of 1e-12 is still far finer than the solver's default.
                warnings.filterwarnings("ignore", "Solution may be inaccurate")
                self.problem.solve("CLARABEL", tol_gap_abs=1e-12, tol_gap_rel=1e-12, tol_feas=1e-12)
        except (cp.SolverError, np.linalg.LinAlgError) as error:
            raise SolverError(f"cvxpy could not project in the A-norm: {error}") from error
        if self.weights.value is None:
            raise SolverError(f"cvxpy could not project in the A-norm: {self.problem.status}")
        self.point = self.weights.value / self.weights.value.sum()
        return self.point.copy()


def norm_on(region: Region, scale: float, solver: str) -> Norm:
    if solver == "cvxpy":
        return CvxpyNorm(region, scale)
    return LimitedNorm(region, scale) if isinstance(region, Limited) else ExactNorm(region, scale)
