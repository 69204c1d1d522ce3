"""Long functions, which saved code calls where they lie."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

# Moving from (1, 0) along (-1, 1), a goal of 1.5 on the forecast (1, 2) is met half way.
SCRIPT = """
import numpy as np
from portfolio.solvers import simplex
from portfolio.strategies.parts import tracking
{first}
move = tracking.passive_aggressive(np.array([1.0, 0.0]), np.array([1.0, 2.0]), 1.5, 9.0, 0.0)
print(move[1], sum(tracking.passive_aggressive.stats.cache_hits.values()))
"""


def moved(first=""):
    own_cache = os.environ | {"NUMBA_CACHE_DIR": str(Path("compiled").resolve())}
    said = subprocess.check_output(
        [sys.executable, "-c", SCRIPT.format(first=first)], env=own_cache
    )
    return tuple(map(float, said.split()))


def test_saved_code_still_runs_when_a_kernel_that_it_calls_is_compiled_anew():
    assert moved() == pytest.approx((0.5, 0))
    (entry,) = Path("compiled").rglob("centred.*.nbc")
    entry.unlink()
    stale, recent = (entry.with_name(f"{name}.0.0.nbc") for name in ("stale", "recent"))
    stale.touch()
    recent.touch()
    os.utime(stale, (0, 0))
    anew = "simplex.project(np.ones(2)), tracking.centred(np.ones(2))"
    assert moved(first=anew) == pytest.approx((0.5, 1))
    assert (entry.exists(), recent.exists(), stale.exists()) == (True, True, False)
