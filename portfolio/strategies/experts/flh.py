"""Follow the leading history."""

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.engine.day import Day
from portfolio.jit import Template, kernel
from portfolio.parameters import parameter
from portfolio.solvers.vectors import blend, drifted, normalise, set_row
from portfolio.strategies.parts.nesting import OneStrategy, Wrapper, earnings, first_weights

# At most three copies are alive for each power of two up to the number of periods.
_SEATS = 3 * 32


class FLH(Wrapper, compiled=True):
    """Follow the leading history: mix copies of a strategy started at different times.

        shares grow with each copy's wealth; a new copy for period t
            gets the share 1 / t
        the copy for period t = 2^k m, with m odd, is dropped after
            period t + 2^(k + 2) + 1

    So O(log T) copies run at once. If the strategy's regret is R(T), the mixture's is
    O(R(T) log T + log(T)^2) on every interval, which lets it follow a change of regime. On the
    command line, write `flh:eg` or `flh:my.py`.

    >>> pf.backtest(round_trip, FLH(strategy="bah")).wealth.iloc[-1].round(4).item()
    1.0625

    Hazan and Seshadhri, "Efficient learning algorithms for changing environments", 2009.

    Checked against: each copy run alone, and weighted outside.
    """

    wraps = "strategy"
    strategy: OneStrategy = parameter("ons", "the strategy to copy")

    def start(self, n: int) -> Floats:
        self.template = Template(self.hire(self.strategy[0]))
        self.copies = [self.template.spawn()]
        self.portfolios = np.tile(self.copies[0].weights, (_SEATS, 1))
        self.shares, self.last_periods = np.zeros(_SEATS), np.zeros(_SEATS, np.int64)
        self.shares[0], self.last_periods[0] = 1.0, _last_period(1)
        return first_weights(self.copies)

    def update(self, day: Day) -> Floats:
        copies, portfolios = self.copies, self.portfolios
        seat = _reseat(self.shares, self.last_periods, portfolios[: len(copies)], day.ratios, day.t)
        for k in range(len(copies)):
            if k != seat and self.shares[k] > 0:
                set_row(portfolios, k, copies[k].advise(day))
        newcomer = self.template.spawn()
        newcomer.open_among(day.universe)
        if seat == len(copies):
            copies.append(newcomer)
        copies[seat] = newcomer
        set_row(portfolios, seat, newcomer.weights)
        return blend(self.shares, portfolios[: len(copies)])

    def superlinear_seconds(self, periods: int, n: int) -> float:
        return 4 * super().superlinear_seconds(periods, n)

    def state_size(self, periods: int, n: int) -> float:
        return (2 * periods.bit_length() + 2) * super().state_size(periods, n)


@kernel
def _last_period(first: int) -> int:
    return first + 4 * (first & -first) + 1


@kernel
def _reseat(shares: Floats, last_periods: Ints, portfolios: Floats, ratios: Floats, t: int) -> int:
    """Revise the shares after period t, in place, and return the seat of the new copy."""
    earned = drifted(shares[: len(portfolios)], earnings(portfolios, ratios))
    seat = len(earned)
    for k in range(len(earned) - 1, -1, -1):
        shares[k] = t * earned[k] if last_periods[k] > t else 0.0
        seat = seat if last_periods[k] > t else k
    shares[seat], last_periods[seat] = 1.0, _last_period(t + 1)
    normalise(shares)
    return seat
