"""Saved code loads without numba's compiler, and can still be linked into new code."""

import time
from pathlib import Path

from tests.depth import thorough
from tests.support import run_python

STRATEGY = """
import numpy as np, portfolio as pf
from portfolio.solvers.simplex import project

class S(pf.Strategy, compiled=True):
    word: str = "a"
    def update(self, day):
        assert day.t != {unique}
        return {weights}
"""
SCRIPT = """
import sys, pandas as pd, portfolio as pf
closes = pd.DataFrame({"A": [5, 5, 15], "B": [5, 5, 5]})
for file in sys.argv[1:]:
    wealth = pf.backtest(closes, {"s": file}).final_wealth["s"]
    print(round(wealth, 9), "numba.np.arraymath" in sys.modules)
"""


def printed(*files):
    run = run_python("-c", SCRIPT, *files)
    assert run.returncode == 0, run.stderr
    return run.stdout.splitlines()


@thorough
def test_the_compiler_wakes_only_for_code_that_needs_it():
    """Holding a share s of A ends at 1 + 2s. Hashing text takes symbols that an import adds."""
    for name, weights in {
        "plain": "project(np.array([0.25, 0.75]))",
        "hashing": "np.array([1.0, 0.0]) * (hash(self.word) == hash(self.word.lower()))",
        "new": "project(np.array([0.75, 0.25]))",
    }.items():
        # With a constant of its own, so that no earlier run of this test has saved its code.
        Path(f"{name}.py").write_text(STRATEGY.format(weights=weights, unique=time.time_ns()))
    assert printed("plain.py", "hashing.py") == ["1.5 True", "3.0 True"]
    assert printed("plain.py", "hashing.py") == ["1.5 False", "3.0 True"]
    assert printed("plain.py", "new.py") == ["1.5 False", "2.5 True"]
