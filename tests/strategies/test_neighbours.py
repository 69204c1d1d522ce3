"""Each strategy file runs with its own neighbours. Holding a share s of A ends at 1 + 2s."""

import statistics
import sys
from pathlib import Path

import pytest

import portfolio as pf
from portfolio.strategies.catalogue import build
from tests.support import final, frame, run_python

TRIPLING = frame(A=[5, 5, 15], B=[5, 5, 5])
STRATEGY = """
import numpy as np
import portfolio as pf
{top}
class S(pf.Strategy, compiled={compiled}):
    def update(self, day):
        {lazily}
        return np.array([{share}, 1 - {share}])
"""


def write(folder, value, files, share, top="", lazily="pass", compiled=False):
    strategy = STRATEGY.format(top=top, lazily=lazily, share=share, compiled=compiled)
    for name, text in (files | {"s.py": strategy}).items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text.replace("VALUE", str(value)))
    return f"{folder}/s.py"


SETTING = "SHARE = VALUE"
LAYOUTS = {
    "module": ({"params.py": SETTING}, "import params", "params.SHARE"),
    "name": ({"params.py": SETTING}, "from params import SHARE", "SHARE"),
    "relative": ({"params.py": SETTING}, "from . import params", "params.SHARE"),
    "transitive": (
        {"params.py": SETTING, "rule.py": "import params as p\ndef share(): return p.SHARE"},
        "from rule import share",
        "share()",
    ),
    "package": (
        {"kit/__init__.py": "", "kit/deep.py": SETTING, "kit/near.py": "from .deep import *"},
        "import os, kit.near",
        "kit.near.SHARE",
    ),
    "bare folder": ({"kit/deep.py": SETTING}, "import kit.deep as deep", "deep.SHARE"),
    "standard name": ({"statistics.py": SETTING}, "import statistics", "statistics.SHARE"),
    "installed name": ({"pandas.py": SETTING}, "from pandas import SHARE", "SHARE"),
    "computed name": (
        {"statistics.py": SETTING},
        "import importlib; found = importlib.import_module('stat' + 'istics'.lower())",
        "found.SHARE",
    ),
}


@pytest.mark.parametrize("how", ["at once", "lazily", "compiled"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_two_folders_and_an_edit(layout, how):
    files, statement, share = LAYOUTS[layout]
    options = {"lazily" if how == "lazily" else "top": statement, "compiled": how == "compiled"}
    first = build(write("a", 0.25, files, share, **options))
    second = build(write("b", 0.75, files, share, **options))
    assert [final(TRIPLING, first), final(TRIPLING, second)] == pytest.approx([1.5, 2.5])
    assert final(TRIPLING, write("a", 0.50, files, share, **options)) == pytest.approx(2)


@pytest.mark.parametrize("compiled", [False, True])
def test_a_mix_of_two_folders(compiled):
    files, statement, share = LAYOUTS["transitive"]
    write("a", 0.125, files, share, statement, compiled=compiled)
    write("b", 0.625, files, share, statement, compiled=compiled)
    assert final(TRIPLING, "mix:a/s.py+b/s.py") == pytest.approx((1.25 + 2.25) / 2)


def test_what_was_loaded_before_an_edit_keeps_its_neighbours():
    files, statement, share = LAYOUTS["module"]
    before = build(write("a", 0.25, files, share, lazily=statement))
    after = build(write("a", 0.75, files, share, lazily=statement))
    assert [final(TRIPLING, before), final(TRIPLING, after)] == pytest.approx([1.5, 2.5])


def test_a_neighbour_runs_again_with_its_file():
    files = {"params.py": "SHARE = float(open('share.txt').read())"}
    file = write("a", None, files, "params.SHARE", "import params")
    for share, wealth in [("0.25", 1.5), ("0.75", 2.5)]:
        Path("share.txt").write_text(share)
        assert final(TRIPLING, file) == pytest.approx(wealth)


def test_nobody_else_sees_the_neighbours():
    path = list(sys.path)
    files = {"statistics.py": SETTING, "params.py": ""}
    final(TRIPLING, write("a", 0.25, files, "statistics.SHARE", "import statistics, params"))
    assert (sys.modules["statistics"], sys.path) == (statistics, path)
    with pytest.raises(pf.StrategyError, match="No module named 'params'"):
        build(write("b", 0.25, {}, "params.SHARE", "import params"))


def test_a_data_folder_or_the_file_itself_hides_no_library():
    files = {"json/prices.txt": "", "portfolio.py": "raise SystemExit"}
    share = "statistics.mean(json.loads('[0, 0.5]'))"
    Path(write("a", None, files, share, "import json, statistics")).rename("a/statistics.py")
    assert final(TRIPLING, "a/statistics.py") == pytest.approx(1.5)


@pytest.mark.parametrize("module", ["kit.model", "strategy_file_of_an_earlier_run.kit.model"])
def test_a_pickle_finds_the_class_beside_the_file_that_reads_it(module):
    files = {"kit/model.py": "class Model:\n    share = VALUE"}
    lazily = f"import pickle; model = pickle.loads(b'c{module}\\nModel\\n)R.')"
    for folder, share in [("a", 0.125), ("b", 0.625)]:
        write(folder, share, files, "model.share", lazily=lazily)
    assert final(TRIPLING, "mix:a/s.py+b/s.py") == pytest.approx((1.25 + 2.25) / 2)


def test_a_neighbour_that_numba_caches_sees_edits_and_still_serves_other_programs():
    rule = "import numba, params\n@numba.njit(cache=True)\ndef share(): return params.SHARE"
    file = write("a", 0.25, {"params.py": SETTING, "rule.py": rule}, "rule.share()", "import rule")
    assert final(TRIPLING, file) == pytest.approx(1.5)
    Path("a/params.py").write_text("SHARE = 0.75")
    assert final(TRIPLING, file) == pytest.approx(2.5)
    assert run_python("-c", "import rule; print(rule.share())", cwd="a").stdout == "0.75\n"


def test_a_fault_in_a_neighbour_names_its_line():
    file = write("a", None, {"params.py": "\nSHARE = 1 / 0"}, "params.SHARE", "import params")
    with pytest.raises(pf.StrategyError, match=r"params.py, line 2: SHARE = 1 / 0"):
        build(file)
