"""How much a trade can buy, once its costs are paid."""

from portfolio.arrays import Flags, Floats
from portfolio.jit import inner


@inner
def size_trade(
    target: Floats, held: Floats, closed: Flags, rates: Floats, are_all_open: bool
) -> tuple[float, float]:
    """The wealth of which each open asset gets its `target` share; and the costs.

    That wealth is all that the costs leave, or less if the closed positions hold more than their
    shares, so that the account is not overdrawn.
    """
    wealth, frozen, wanted = _solve(1.0, 1.0, target, held, closed, rates), 0.0, 0.0
    for i in range(0 if are_all_open else len(held)):
        frozen += held[i] if closed[i] else 0.0
        wanted += 0.0 if closed[i] else target[i]
    if frozen == 0.0 or wealth * wanted + frozen <= wealth or wanted == 0.0:
        return wealth, 1.0 - wealth
    shrunk = max(_solve(wanted, 1.0 - frozen, target, held, closed, rates), 0.0)
    cost = 0.0
    for i in range(len(held)):
        cost += 0.0 if closed[i] else rates[i] * abs(shrunk * target[i] - held[i])
    return shrunk, cost


@inner
def _solve(
    share: float, budget: float, target: Floats, held: Floats, closed: Flags, rates: Floats
) -> float:
    """The m for which `m share + sum_i rate_i |m target_i - held_i| = budget`, over open assets.

    The left side is convex, rising and piecewise linear in m, so Newton's method from above
    ends on the exact root after a few pieces.
    """
    wealth = budget / share
    while True:
        slope, intercept = share, budget
        for i in range(len(target)):
            rate = 0.0 if closed[i] else rates[i]
            signed = rate if wealth * target[i] > held[i] else -rate
            slope += signed * target[i]
            intercept += signed * held[i]
        root = intercept / slope
        if not root < wealth:
            return wealth
        wealth = root
