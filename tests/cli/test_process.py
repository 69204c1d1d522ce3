"""The command as a process, under interruptions and shortages."""

import json
import os
import resource
import runpy
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import portfolio as pf
from tests.depth import thorough
from tests.support import ROOT, market_of

PORTFOLIO = [sys.executable, "-m", "portfolio"]
BACKTEST = [*PORTFOLIO, "backtest", "--prices", ROOT / "data/prices.csv", "-s", "ucrp"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("others", [[], ["-s", "bk"]], ids=["alone", "in threads"])
def test_ctrl_c_stops_compiled_work_and_leaves_nothing(others):
    command = [*PORTFOLIO, "backtest", "--dataset", "sample", "-s", "bnn", *others]
    with subprocess.Popen(command, **PIPES) as process:
        next(line for line in process.stderr if line.startswith("Running"))
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert files() == {}


ENDLESS = """
import portfolio as pf

class Endless(pf.Strategy, compiled=True):
    def start(self, n):
        self.count = 0.0

    def update(self, day):
        if day.t == 2:
            print("stuck")
            while day.ratios[0] > 0:
                self.count += 1
        return day.held
"""


@pytest.mark.parametrize("others", [[], ["-s", "ucrp"]], ids=["alone", "in threads"])
def test_ctrl_c_ends_an_endless_compiled_loop(others):
    Path("endless.py").write_text(ENDLESS)
    command = [*BACKTEST[:-1], "endless.py", *others]
    with subprocess.Popen(command, **PIPES) as process:
        next(line for line in process.stderr if line == "stuck\n")
        for _ in range(1 + bool(others)):
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
        try:
            assert "Traceback" not in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == 130


WITHOUT_NUMBA = """
import copy, json, portfolio as pf
from tests.support import ON_CLOSES, ragged_closes

def wealths(names):
    closes, stream = ragged_closes(3, 10, 3), pf.Stream("ogd", ["A"])
    stream.push([1.0])
    copy.deepcopy(stream).push([2.0])
    rules = {"max_weight": 0.6, "cost_bps": 10}, {"leverage": 2, "capital": 1e4, "fee": 1}
    runs = [pf.backtest(closes, names), *(pf.backtest(closes, ["eg"], **one) for one in rules)]
    return [[run.final_wealth["eg"], run.bcrp.wealth] for run in runs]

if __name__ == "__main__":
    print(json.dumps(wealths(list(ON_CLOSES))))
"""


def test_everything_runs_as_python_with_numba_turned_off():
    Path("plain.py").write_text(WITHOUT_NUMBA)
    turned_off = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": str(ROOT)}
    run = subprocess.run([sys.executable, "plain.py"], env=turned_off, check=False, **PIPES)
    assert run.returncode == 0, run.stderr
    compiled = runpy.run_path("plain.py")["wealths"](["eg"])
    np.testing.assert_allclose(json.loads(run.stdout), compiled, rtol=1e-9)


@pytest.mark.parametrize("option", ["--report=report.html", "--export=out"])
def test_a_full_disk_leaves_what_was_there(option, cli):
    cli(*BACKTEST[3:], "--report=report.html", "--export=out")
    before = files()

    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))

    command = [sys.executable, "-B", *BACKTEST[1:], "--cost-bps=9", option]
    run = subprocess.run(command, preexec_fn=fill_up, check=False, **PIPES)
    assert run.returncode == 2
    assert run.stderr.splitlines()[-1].startswith("Error: Cannot write")
    assert files() == before


def test_output_that_cannot_be_written_is_no_traceback():
    with Path("/dev/full").open("w") as full:
        run = subprocess.run([*BACKTEST, "--json"], **PIPES | {"stdout": full}, check=False)
    assert run.returncode == 2
    assert "Traceback" not in run.stderr
    assert "Exception" not in run.stderr
    assert files() == {}


def test_files_are_written_though_the_reader_of_the_output_has_left():
    reader, closed = os.pipe()
    os.close(reader)
    command = [*BACKTEST, "--report", "x.html", "--export", "out"]
    assert subprocess.run(command, stdout=closed, stderr=closed, check=False).returncode == 0
    assert Path("x.html").read_text("utf-8").endswith("</html>")
    assert Path("out/run.json").is_file()


@thorough
def test_two_first_runs_at_once_share_a_cache_outside_a_read_only_install():
    shutil.copytree(ROOT / "portfolio", "portfolio", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [path.parent for path in Path("portfolio").rglob("__init__.py")]:
        (folder / "__pycache__").touch()  # Permissions would not stop root.
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"}
    environment["XDG_CACHE_HOME"] = str(Path("home").resolve())
    script = "import portfolio as pf; print(pf.backtest(pf.dataset('sample'), 'ucrp').final_wealth)"

    def start():
        return subprocess.Popen([sys.executable, "-c", script], env=environment, **PIPES)

    first = [process.communicate() for process in [start(), start()]]
    assert all("248.4244" in out and "Compiling" in err for out, err in first)
    out, err = start().communicate()
    assert out == first[0][0]
    assert "Compiling" not in err

    for entry in Path("home").rglob("*construct*.nbc"):
        entry.write_bytes(entry.read_bytes()[:99])
    assert start().communicate()[0] == first[0][0]


@pytest.mark.parametrize(
    "strategies", ["ons", ["bah", "ons2006"], "flh", "min-variance", "anticor"]
)
def test_a_run_too_large_for_memory_is_refused(strategies, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"available": 16e9}))
    with pytest.raises(pf.InputError, match=r"on 50,000 assets and 2 periods needs about .* GB"):
        pf.backtest(market_of(np.ones((2, 50_000))), strategies)
