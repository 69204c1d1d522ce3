"""Mixtures of copies of one strategy, started at different times."""

import math

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.engine.day import Day
from portfolio.engine.experts import earnings
from portfolio.engine.theorem import Guarantee, RunFacts
from portfolio.jit import Template, kernel
from portfolio.parameters import parameter
from portfolio.solvers.vectors import blend, dot, drifted, normalise, set_row
from portfolio.strategies.parts.nesting import InnerStrategy, Wrapper, first_weights

# At most three copies are alive for each power of two up to the number of periods.
_SEATS = 3 * 32


class _Copies(Wrapper):
    """Each seat has a copy of the strategy, its portfolio and its share."""

    wraps = "strategy"
    strategy: InnerStrategy = parameter("ons2006", "the strategy to copy")

    def start(self, n: int) -> Floats:
        self.template = Template(self.hire(self.strategy[0]))
        self.copies = [self.template.spawn()]
        self.portfolios = np.tile(self.copies[0].weights, (_SEATS, 1))
        self.shares = np.zeros(_SEATS)
        self.shares[0] = 1.0
        return first_weights(self.copies)

    def seat_new_copy(self, seat: int, day: Day) -> None:
        newcomer = self.template.spawn()
        newcomer.open_among(day.universe)
        if seat == len(self.copies):
            self.copies.append(newcomer)
        self.copies[seat] = newcomer
        set_row(self.portfolios, seat, newcomer.weights)

    def superlinear_seconds(self, periods: int, n: int) -> float:
        return 4 * super().superlinear_seconds(periods, n)

    def state_size(self, periods: int, n: int) -> float:
        return (2 * periods.bit_length() + 2) * super().state_size(periods, n)


class FLH(_Copies, compiled=True):
    """Follow the leading history: mix copies of a strategy started at different times.

        shares grow with each copy's wealth; a new copy for period t
            gets the share 1 / t
        the copy for period t = 2^k m, with m odd, is dropped after
            period t + 2^(k + 2) + 1

    So O(log T) copies run at once. If the strategy's regret is R(T), the mixture's is
    O(R(T) log T + log(T)^2) on every interval, which lets it follow a change of regime. On the
    command line, write `flh:eg` or `flh:my.py`.

    >>> import portfolio as pf
    >>> market = pf.dataset("sample")
    >>> result = pf.backtest(market, ["ucrp", "flh"])
    >>> result.wealth.iloc[-1].round(1).tolist()
    [248.4, 2973.4]

    Hazan and Seshadhri, "Efficient learning algorithms for changing environments", 2009.

    Checked against: each copy run alone, and weighted outside.
    """

    def start(self, n: int) -> Floats:
        self.last_periods = np.zeros(_SEATS, np.int64)
        self.last_periods[0] = _last_period(1)
        return super().start(n)

    def update(self, day: Day) -> Floats:
        copies, portfolios = self.copies, self.portfolios
        seat = _reseat(self.shares, self.last_periods, portfolios[: len(copies)], day.ratios, day.t)
        for k in range(len(copies)):
            if k != seat and self.shares[k] > 0:
                set_row(portfolios, k, copies[k].advise(day))
        self.seat_new_copy(seat, day)
        return blend(self.shares, portfolios[: len(copies)])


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


class SAOL(_Copies, compiled=True):
    """Strongly adaptive online learning: a copy of a strategy for each power of two periods.

        copy k restarts at each multiple of 2^k, with the weight
            eta_k = min(1/2, 2^(-k/2))
        weight_k <- weight_k (1 + eta_k r_k / loss_range)

    r_k is the copy's growth over the mixture's, less 1, and is cut off at loss_range. If none
    was, the mixture trails a copy over its L periods by at most
    loss_range (log(2 T) + 1) max(2, sqrt(L)). Any interval is a few of theirs, so regret on it
    grows as the root of its own length. A copy must learn within its few periods, so the default
    sets its rate by the gradients that it meets. On the command line, write `saol:eg` or
    `saol:my.py`.

    >>> import portfolio as pf
    >>> market = pf.dataset("sample")
    >>> result = pf.backtest(market, ["ucrp", "saol"])
    >>> result.wealth.iloc[-1].round(1).tolist()
    [248.4, 457.8]

    Daniely, Gonen and Shalev-Shwartz, "Strongly adaptive online learning", 2015.

    Checked against: each copy run alone, and weighted outside; its bound.
    """

    strategy: InnerStrategy = parameter("ftrl:schedule=self-confident", "the strategy to copy")
    loss_range: float = parameter(
        0.25,
        "the most that a copy's return differs from the blend's",
        at_least=1e-9,
        at_most=1e9,
    )

    def start(self, n: int) -> Floats:
        self.rates = np.minimum(0.5, 2 ** (-np.arange(_SEATS) / 2))
        self.stakes, self.leads = self.rates.copy(), np.zeros(_SEATS)
        self.widest = self.longest_lead = 0.0
        return super().start(n)

    def update(self, day: Day) -> Floats:
        count, coming, scale = len(self.copies), day.t + 1, self.loss_range
        growth = earnings(self.portfolios[:count], day.ratios)
        own = dot(self.shares[:count], growth)
        for k in range(count):
            lead = growth[k] / own - 1
            self.stakes[k] *= 1 + self.rates[k] * min(max(lead / scale, -1.0), 1.0)
            self.leads[k] += math.log1p(lead)
            self.widest = max(self.widest, abs(lead))
            self.longest_lead = max(self.longest_lead, self.leads[k])
        count += coming == 1 << count
        for k in range(count):
            if coming % (1 << k):
                set_row(self.portfolios, k, self.copies[k].advise(day))
            else:
                self.seat_new_copy(k, day)
                self.stakes[k], self.leads[k] = self.rates[k], 0.0
            self.shares[k] = self.stakes[k]
        normalise(self.shares[:count])
        return blend(self.shares, self.portfolios[:count])

    def regret_bound(self, run: RunFacts) -> Guarantee | str:
        final, scale = run.final_state(), self.loss_range
        if final.widest > scale:
            return f"a copy's return differed by {final.widest:.4g}, over loss_range, {scale:g}"
        bound = scale * (math.log(2 * run.periods) + 1) * max(2, math.sqrt(run.periods))
        return Guarantee(bound, float(final.longest_lead), "its best copy, since that began")
