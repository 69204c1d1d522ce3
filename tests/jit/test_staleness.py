"""Compiled code follows every edit. Holding a share s of A ends at 1 + 2s."""

import os
import shutil
import sys
from itertools import product
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest

import portfolio as pf
from portfolio import jit
from portfolio.engine import players
from portfolio.engine.setup import setup_of
from portfolio.jit.dependencies import KERNELS
from portfolio.jit.versions import version_of_kernel
from portfolio.settings.trading import Trading
from tests.depth import thorough
from tests.support import ON_CLOSES, ROOT, final, frame, run_python

TRIPLING = frame(A=[5, 5, 15], B=[5, 5, 5])
SOURCE = """
import collections, enum, functools, math, typing
import numba, numpy as np, portfolio as pf
from numba.extending import overload, register_jitable
SHARES = np.array([0.25, 0.75])
{setting}
class S(pf.Strategy, compiled=True):
    kept = globals().get("KEPT")
    def update(self, day):
        share = float({share})
        return np.array([share, 1 - share])
"""
# The setting, with ? for the first or second text; and the share, which is 0.25 and then 0.75.
SAVED = {
    "slice": ("PART = slice(?)", "0, 1", "1, 2", "SHARES[PART][0]"),
    "field order": ("P = collections.namedtuple('P', ?)(0.25, 0.75)", "'a b'", "'b a'", "P.a"),
    "class's field order": (
        "P = collections.namedtuple('P', ?)",
        *("'a b'", "'b a'", "P(0.25, 0.75).a"),
    ),
    "nested field order": (
        "P = (1, collections.namedtuple('P', ?)(0.25, 0.75))",
        *("'a b'", "'b a'", "P[1].a"),
    ),
    "state's field order": (
        "KEPT = (1, collections.namedtuple('P', ?)(0.25, 0.75))",
        *("'a b'", "'b a'", "self.kept[1].a"),
    ),
    "enum": ("class E(enum.Enum):\n A = ?", "0.25", "0.75", "E.A.value"),
    "enum as state": (
        "E = enum.IntEnum('E', ?)\nKEPT = E(1)",
        *("'A B'", "'B A'", "0.25 if self.kept == E.A else 0.75"),
    ),
    "dtype": ("KIND = np.dtype(?)", "'i8'", "'f8'", "0.25 + np.full(1, 0.5, KIND)[0]"),
    "numba type": ("KIND = numba.?", "int64", "float64", "0.25 + KIND(0.5)"),
    "record fields": (
        "R = np.array([(0.25, 0.75)], [(name, 'f8') for name in ?])",
        *("'ab'", "'ba'", "R[0]['a']"),
    ),
    "array layout": (
        "M = np.ones((2, 2), order=?)",
        *("'C'", "'F'", "0.25 if M.flags.c_contiguous else 0.75"),
    ),
    "strided array": ("V = np.array([?, 0, 0, 0])[::2]", "0.25", "0.75", "V[0]"),
    "library function": ("from math import ? as f", "floor", "ceil", "SHARES[f(0.5)]"),
    "default": ("def f(x=?): return x", "0.25", "0.75", "f()"),
    "closure": ("f = (lambda x: lambda: x)(?)", "0.25", "0.75", "f()"),
    "wrapped helper": (
        "def g(): return 0.0\nf = functools.wraps(g)(lambda: ?)",
        *("0.25", "0.75", "f()"),
    ),
    "class attribute": ("KEPT = ?", "0.25", "0.75", "self.kept"),
    "njit's constant": ("X = ?\nf = numba.njit(lambda: X)", "0.25", "0.75", "f()"),
    "njit's signature": ("f = numba.njit('?(f8)')(lambda x: x)", "i8", "f8", "0.25 + f(0.5)"),
    "njit's locals": (
        "@numba.njit(locals={'y': numba.?})\ndef f(x):\n y = x\n return y",
        *("int64", "float64", "0.25 + f(0.5)"),
    ),
    "recursive njit": (
        "@numba.njit\ndef f(k): return ? if k == 0 else f(k - 1)",
        *("0.25", "0.75", "f(day.t)"),
    ),
    "jitable": ("@register_jitable\ndef f(): return ?", "0.25", "0.75", "f()"),
}
UNSAVED = {
    "vectorize": ("f = numba.vectorize(lambda x: x * ?)", "0.25", "0.75", "f(1.0)"),
    "overload": (
        "def f(): pass\n@overload(f)\ndef choose(): return lambda: ?",
        *("0.25", "0.75", "f()"),
    ),
    "large array": ("f = np.full(200_000, ?)", "0.25", "0.75", "f[day.t]"),
    "jitclass as state": (
        "@numba.experimental.jitclass([])\nclass C:\n def __init__(self): pass\n"
        " def get(self): return ?\nKEPT = C()",
        *("0.25", "0.75", "self.kept.get()"),
    ),
}
RUN_ALL = """
import sys, pandas as pd, portfolio as pf
for file in sys.argv[1:]:
    print(pf.backtest(pd.DataFrame([[5, 5], [5, 5], [15, 5]]), file).final_wealth["s"])
"""


def source(case, edited):
    setting, *texts, share = case
    return SOURCE.format(setting=setting.replace("?", texts[edited]), share=share)


def in_notebook(monkeypatch, text):
    monkeypatch.setitem(sys.modules, "notebook", module := ModuleType("notebook"))
    exec(text, vars(module))
    return module


def in_new_process(*files, **variables):
    done = run_python("-c", RUN_ALL, *files, env=os.environ | variables)
    assert done.returncode == 0, done.stderr
    assert "Warning" not in done.stderr
    said = [line for line in done.stderr.splitlines() if line.startswith("Compiling s ")]
    return [float(line) for line in done.stdout.split()], said


@pytest.mark.parametrize("name", SAVED | UNSAVED)
def test_a_cell_that_is_edited_and_run_again(name, monkeypatch):
    for edited, wealth in [(False, 1.5), (True, 2.5), (False, 1.5)]:
        cell = in_notebook(monkeypatch, source((SAVED | UNSAVED)[name], edited))
        assert final(TRIPLING, cell.S) == pytest.approx(wealth)


@thorough
def test_files_are_compiled_once_for_each_edit_unless_the_message_says_otherwise():
    cases = SAVED | UNSAVED
    files = [f"case{at}.py" for at in range(len(cases))]
    for edited, wealth in [(False, 1.5), (True, 2.5)]:
        for file, case in zip(files, cases.values(), strict=True):
            Path(file).write_text(source(case, edited))
        assert in_new_process(*files)[0] == pytest.approx([wealth] * len(cases))
    wealths, said = in_new_process(*files)
    assert wealths == pytest.approx([2.5] * len(cases))
    assert said == [
        f"Compiling s (not saved for later runs, since it uses {what})..."
        for what in ("f", "f", "f, an array of over 1 MB", "self.kept")
    ]


@pytest.mark.parametrize(
    "setting",
    [
        "f = numba.njit(lambda: X)\nf()",
        "f = numba.njit('f8()')(lambda: X)",
        "f = register_jitable(lambda: X)",
        "def f(): pass\noverload(f)(lambda: lambda: X)",
        "f = pf.jit.kernel(lambda: X)",
    ],
)
def test_a_constant_may_change_after_numba_has_compiled_its_reader(setting, monkeypatch):
    cell = in_notebook(monkeypatch, SOURCE.format(setting=f"X = 0.25\n{setting}", share="f()"))
    assert final(TRIPLING, cell.S) == pytest.approx(1.5)
    cell.X = 0.75
    assert final(TRIPLING, cell.S) == pytest.approx(2.5)


def test_an_option_of_a_users_helper_is_part_of_the_version(monkeypatch):
    case = ("f = numba.njit(error_model=?)(lambda x: 1 / x)", "'numpy'", "'python'")
    case += ("min(f(0.0 * day.t), 0.25)",)
    assert final(TRIPLING, in_notebook(monkeypatch, source(case, False)).S) == pytest.approx(1.5)
    with pytest.raises(pf.StrategyError, match="ZeroDivisionError"):
        final(TRIPLING, in_notebook(monkeypatch, source(case, True)).S)


@pytest.mark.filterwarnings("ignore:Code running in object mode")
def test_a_block_in_object_mode_reads_the_users_globals(monkeypatch):
    setting = "D = {'a': 0.25}\ndef f():\n with numba.objmode(y='f8'):\n  y = D['a']\n return y"
    cell = in_notebook(monkeypatch, SOURCE.format(setting=setting, share="f()"))
    assert final(TRIPLING, cell.S) == pytest.approx(1.5)
    cell.D["a"] = 0.75
    assert final(TRIPLING, cell.S) == pytest.approx(2.5)


def test_a_method_added_to_arrays_is_not_saved():
    setting = "numba.extending.overload_method(numba.types.Array, 'share')(lambda a: lambda a: ?)"
    for edited, wealth in [(False, 1.5), (True, 2.5)]:
        Path("s.py").write_text(source((setting, "0.25", "0.75", "day.held.share()"), edited))
        wealths, (said,) = in_new_process("s.py")
        assert (wealths, "not saved" in said) == (pytest.approx([wealth]), True)


def test_a_module_on_the_path_may_have_a_standard_name():
    Path("own").mkdir()
    Path("own/s.py").write_text(SOURCE.format(setting="import colorsys", share="colorsys.share()"))
    for share, wealth in [(0.25, 1.5), (0.75, 2.5)]:
        Path("colorsys.py").write_text(f"X = {share}\ndef share(): return X")
        wealths, _ = in_new_process("own/s.py", PYTHONDONTWRITEBYTECODE="1")
        assert wealths == pytest.approx([wealth])


def test_a_global_that_only_shares_an_attributes_name_is_ignored(monkeypatch):
    cell = in_notebook(monkeypatch, SOURCE.format(setting="held = object()", share="day.held[0]"))
    assert jit.pack(cell.S(), ["update"])._numba_type_.obstacle is None


def test_a_method_replaced_on_the_instance_is_not_passed_over():
    class Own(pf.Strategy, compiled=True):
        def start(self, n):
            self.choose = lambda day: day.held

        def choose(self, day):
            return day.ratios / day.ratios.sum()

        def update(self, day):
            return self.choose(day)

    with pytest.raises(pf.StrategyError, match="Unknown attribute 'choose'"):
        final(TRIPLING, Own)


def test_every_built_in_can_be_saved():
    setup = setup_of(("A", "B"), 2, Trading(), np.zeros(2), False, lambda close: None)
    for (name, cls), may_change in product(ON_CLOSES.items(), (False, True)):
        player, _ = players.start(cls(), setup._replace(may_change=may_change))
        if jit.can_compile(player):
            assert jit.pack(player, ["update"])._numba_type_.obstacle is None, name
        else:
            assert (may_change, cls.restarts_with_universe) == (True, True)
    written = [kernel for kernel in KERNELS.values() if kernel.function.__name__ != "construct"]
    assert not [kernel for kernel in written if version_of_kernel(kernel).obstacle]


def test_a_profiler_changes_no_version():
    Path("s.py").write_text(SOURCE.format(setting="", share=np.random.default_rng().random()))
    Path("run.py").write_text(RUN_ALL)
    done = run_python("-m", "cProfile", "-o", "profile", "run.py", "s.py")
    assert "Compiling s (once" in done.stderr
    assert in_new_process("s.py")[1] == []


PROBE = {
    "low.py": """
from typing import NamedTuple
from portfolio.jit import inner, kernel
from portfolio.probe.settings import SCALE
class Pair(NamedTuple):
    first: float
    second: float
@inner
def scaled(x):
    return x * SCALE
@kernel
def shifted(x):
    return scaled(x) + 1
""",
    "settings.py": "SCALE = 2\n",
    "high.py": """
from portfolio import jit
from portfolio.probe import low, settings
@jit.kernel
def first(pair):
    return low.shifted(pair.first)
@jit.kernel
def ask(outer):
    return outer.part.answer()
class Inner(jit.Part, compiled=True):
    def answer(self):
        return first(low.Pair(10.0, 20.0))
class Outer(jit.Part, compiled=True):
    def __init__(self):
        self.part = Inner()
    def update(self):
        return ask(self)
@jit.kernel
def play(outer):
    return outer.update()
def main():
    with jit.announcing("it"):
        struct = jit.pack(Outer(), ["update"])
        print(first(low.Pair(10.0, 20.0)), play(struct))
""",
}


@thorough
def test_a_kernel_follows_edits_to_any_file_of_the_package():
    shutil.copytree(ROOT / "portfolio", "portfolio", ignore=shutil.ignore_patterns("__pycache__"))
    (folder := Path("portfolio/probe")).mkdir()
    for name, text in PROBE.items():
        (folder / name).write_text(text)

    def run(before=""):
        script = f"from portfolio.probe.high import *\n{before}\nmain()"
        done = run_python("-B", "-c", script)
        assert done.returncode == 0, done.stderr
        (answer,) = set(done.stdout.split())
        return float(answer), "once" in done.stderr

    def edit(name, old, new):
        (folder / name).write_text((folder / name).read_text().replace(old, new))

    # Code that mixes an old constant with a new one is not saved.
    run("low.shifted(1.0); low.SCALE = 3")
    assert run() == (10 * 2 + 1, True)
    assert run() == (21, False)
    edit("low.py", "+ 1", "+ 5")
    assert run() == (10 * 2 + 5, True)
    edit("settings.py", "2", "3")
    assert run() == (10 * 3 + 5, True)
    edit("low.py", "first: float\n    second", "second: float\n    first")
    assert run() == (20 * 3 + 5, True)
