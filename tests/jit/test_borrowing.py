"""Compiled code counts few references. It must free nothing early, and everything in the end."""

import tracemalloc

import numpy as np
from numba import typeof
from numpy.testing import assert_allclose

import portfolio as pf
from portfolio import jit
from portfolio.engine import players
from portfolio.engine.backtest import Backtest, prepared
from portfolio.settings.trading import Trading
from tests.support import market_of, random_relatives


class Store(jit.Part, compiled=True):
    def __init__(self, n):
        self.rows = np.ones((2, n))

    def renew(self, ratios):
        self.rows = self.rows * ratios


class Careless(pf.Strategy):
    """It reads what it has replaced, after new arrays of that size could have taken the place."""

    def start(self, n):
        self.set, self.called, self.viewed, self.looped = (np.ones(n) for _ in range(4))
        self.store, self.pair = Store(n), (np.ones(n), np.ones(n))

    def replace(self, ratios):
        self.called = self.called * ratios

    @property
    def replaced(self):
        self.viewed = self.viewed * 1.01
        return 0.0

    def update(self, day):
        before = self.set
        self.set = self.set * day.ratios
        total = np.zeros(len(before)) + before

        called = self.called
        self.replace(day.ratios)
        total += np.zeros(len(before)) + called

        view = self.viewed[:]
        total += self.replaced
        total += np.zeros(len(before)) + view

        row = self.store.rows[1]
        self.store.renew(day.ratios)
        total += np.zeros((2, len(before)))[0] + row

        item = self.pair[0]
        self.pair = self.pair[1] * day.ratios, item * 1.0
        total += np.zeros(len(before)) + item

        kept = self.looped
        for _ in range(2):
            total += np.zeros(len(before)) + kept
            self.looped = self.looped * day.ratios
        return total / total.sum()


class Compiled(Careless, compiled=True):
    pass


def test_what_a_field_held_outlives_its_replacement():
    result = pf.backtest(market_of(random_relatives(1, 40)), [Careless, Compiled])
    assert_allclose(result.weights["compiled"], result.weights["careless"], rtol=1e-12)


def test_runs_leave_no_memory_behind():
    market = market_of(random_relatives(2, 2000))

    def kept_after_a_run():
        pf.backtest(market, Compiled)
        pf.backtest(market, "olmar", lag=1)
        return tracemalloc.get_traced_memory()[0]

    kept_after_a_run()
    tracemalloc.start()
    try:
        first, second = kept_after_a_run(), kept_after_a_run()
    finally:
        tracemalloc.stop()
    assert second - first < 2000 * 48  # An array's header alone is 48 bytes.


def test_a_part_has_one_type_whatever_holds_it():
    def packed(name, **rules):
        strategy = pf.strategies.catalogue.build(name)
        setup, *_ = prepared(Backtest(strategy, pf.dataset("sample"), Trading()))
        return typeof(jit.pack(players.start(strategy, setup._replace(**rules)).player, ["update"]))

    assert packed("olmar", may_change=True).field_dict["strategy"] is packed("olmar")
    assert packed("ons").field_dict["norm"] is packed("ons2006").field_dict["norm"]


def test_a_class_is_not_taken_to_read_from_the_day_what_it_reads_from_itself():
    class Own(pf.Strategy, compiled=True):
        def update(self, day):
            total = sum([self.window * self.open for _ in range(2)])
            self.low = total
            return day.high * sum([bar.volume for bar in (day,)])

    assert jit.read_by_users(Own(), "update") == {"high", "volume"}
