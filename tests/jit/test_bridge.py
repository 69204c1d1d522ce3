import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import portfolio as pf
from tests.support import (
    ON_CLOSES,
    final,
    frame,
    market_of,
    ragged_closes,
    random_relatives,
    run_python,
    seeds,
)

CLOSES = frame(A=[1, 2, 1, 3], B=[1, 1, 1, 1])


@pytest.mark.parametrize("name", ON_CLOSES)
def test_built_ins_give_the_same_run_uncompiled(name):
    plain = type("Plain", (ON_CLOSES[name],), {})
    assert not plain.compiled
    result = pf.backtest(ragged_closes(5), {"fast": name, "plain": plain}, cost_bps=10, lag=1)
    assert_allclose(result.weights["fast"], result.weights["plain"], atol=1e-12)


def halved(values):
    return values / 2


class Noisy(pf.Strategy):
    seed: int = 3
    FLOOR = 0.25

    def start(self, n):
        self.rng = np.random.default_rng(self.seed)
        self.unused = {"cannot": "be compiled"}

    @property
    def floor(self):
        return self.FLOOR

    def draw(self, n, power=1.0):
        return self.rng.random(n) ** power + self.floor

    def update(self, day):
        weights = halved(self.draw(len(day.ratios), power=2.0))
        return weights / weights.sum()


def test_inherited_methods_helpers_constants_and_generators_compile():
    class Fast(Noisy, compiled=True):
        pass

    assert final(CLOSES, Fast) == pytest.approx(final(CLOSES, Noisy))


def test_state_that_would_be_truncated_is_refused():
    class Counter(pf.Strategy, compiled=True):
        def start(self, n):
            self.total = 0

        def update(self, day):
            self.total += 0.5
            return day.held

    with pytest.raises(pf.StrategyError, match=r"(?s)self.total starts as int64.*total \+= 0.5"):
        final(CLOSES, Counter)


def test_a_typing_error_is_short_and_names_the_line():
    class Unsupported(pf.Strategy, compiled=True):
        def update(self, day):
            return np.einsum("i->i", day.held)

    with pytest.raises(pf.StrategyError) as caught:
        final(CLOSES, Unsupported)
    cause, place, advice = str(caught.value).splitlines()
    assert "einsum" in cause
    assert "test_bridge.py, line" in place
    assert "Remove compiled=True" in advice


def test_an_index_out_of_range_is_an_error_not_a_stray_read():
    class Peek(pf.Strategy, compiled=True):
        def update(self, day):
            return day.held * day.ratios[len(day.ratios)]

    with pytest.raises(pf.StrategyError, match="2024-01-16: IndexError"):
        final(CLOSES, Peek)


SCRIPT = """
import numpy as np, pandas as pd, portfolio as pf
import helper

class Tilted(pf.Strategy, compiled=True):
    def update(self, day):
        return np.array([helper.share(), 1 - helper.share()])

print(pf.backtest(pd.DataFrame([[5, 5], [5, 5], [15, 5]]), [Tilted, "ogd"]).wealth.iloc[-1, 0])
"""


def test_the_cache_serves_other_processes_until_a_helper_in_another_file_changes():
    final(CLOSES, "ogd")
    Path("script.py").write_text(SCRIPT)
    share = np.random.default_rng().uniform(0.1, 0.4)  # Unseen by the cache, which outlives tests.

    def run(value):
        Path("helper.py").write_text(f"SHARE = {value}\ndef share():\n    return SHARE\n")
        done = run_python("script.py", env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})
        assert float(done.stdout) == pytest.approx(1 + 2 * value), done.stderr
        return [line for line in done.stderr.splitlines() if not line.startswith("Running")]

    compiling = ["Compiling tilted (once; later runs reuse it)..."]
    assert run(share) == compiling
    assert run(share) == []
    assert run(2 * share) == compiling


SHARE = 0.0


def split():
    return np.array([SHARE, 1 - SHARE])


def test_a_constant_that_a_helper_reads_may_change_between_runs(monkeypatch):
    class Split(pf.Strategy, compiled=True):
        def update(self, day):
            return split()

    for share in np.random.default_rng().random(2).tolist():  # Unseen by the disk cache.
        monkeypatch.setitem(globals(), "SHARE", share)
        assert final(frame(A=[5, 5, 15], B=[5, 5, 5]), Split) == pytest.approx(1 + 2 * share)


def test_a_compiled_strategy_still_runs_after_its_file_has_moved():
    source = "import portfolio as pf\nclass Keep(pf.Strategy, compiled=True):\n"
    source += "    def update(self, day):\n        return day.held * (day.ratios[0] > 0)\n"
    CLOSES.to_csv("prices.csv")
    for name in ("first.py", "second.py"):
        Path(name).write_text(source)
        command = f"-m portfolio backtest --prices prices.csv --no-report -s {name}"
        done = run_python(*command.split())
        assert "2.0000" in done.stdout, done.stderr


@given(
    seeds,
    st.sampled_from(["ucrp", "pamr", "ogd", "band:pamr,width=0"]),
    st.fixed_dictionaries(
        {},
        optional={
            "cost_bps": st.just(30),
            "max_weight": st.just(0.4),
            "trade_from": st.integers(1, 30).map(str),
            "cash": st.just(0.03),
            "clip": st.just(1.05),
        },
    ),
)
def test_the_short_path_for_usual_periods_leaves_the_same_record(seed, name, rules):
    market = market_of(random_relatives(seed, 50))
    result = pf.backtest(market, {"run": name}, periods_per_year=252, **rules)
    track = result._comparison.tracks["run"]
    short, full = track.account, track.backtest.run(keeps_trades=True).account
    assert not full.has_one_table
    assert short.has_one_table or {"max_weight", "trade_from"} <= rules.keys()
    for record in "weights", "growth", "cost", "turnover", "decided", "outcomes", "verdicts":
        assert_allclose(getattr(short, record), getattr(full, record), atol=1e-13)
