"""Sweeps in other processes, on a real Dask cluster, and across an interruption."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

import portfolio as pf
from portfolio.strategies.catalogue import build
from tests.support import ROOT, final, frame

PRICES = ROOT / "data/prices.csv"
STRATEGY = """
import os, time
import numpy as np
import portfolio as pf

class Tilt(pf.Strategy):
    power: float = 1.0
    pause: float = 0.0

    def start(self, n):
        print("starting")
        with open({log!r}, "a") as log:
            print(self.power, os.getpid(), file=log)
        if self.power == 13:
            os._exit(1)
        time.sleep(self.pause)

    def update(self, day):
        from tilt_helper import SCALE
        weights = day.ratios ** (SCALE * self.power)
        return weights / weights.sum()
"""


@pytest.fixture
def tilt(tmp_path):
    """A strategy file that imports a neighbour, in a folder that no worker has on its path."""
    Path("own").mkdir()
    Path("own/tilt_helper.py").write_text("SCALE = 2")
    Path("own/tilt.py").write_text(STRATEGY.format(log=str(tmp_path / "log")))
    Path("log").touch()
    return "own/tilt.py"


def starts():
    return [line.split() for line in Path("log").read_text().splitlines()]


def wait_for_starts(count):
    deadline = time.monotonic() + 120
    while len(starts()) < count:
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address=None
    ) as started:
        yield started


def test_a_cell_that_kills_its_process_loses_no_other(tilt, cli):
    options = ["--prices", PRICES, "-s", tilt, "--grid", "power=11..15", "--workers", 2]
    trials = cli("sweep", *options, "--json", "--no-report").json["trials"]
    assert "crashed" in trials.pop(2)["error"]
    expected = [final(pf.load(PRICES), f"{tilt}:power={power}") for power in (11, 12, 14, 15)]
    assert [trial["wealth"] for trial in trials] == expected


def test_a_cluster_gives_the_local_result(cluster, tilt, cli):
    options = ["sweep", "--prices", PRICES, "-s", tilt, "-s", "eg", "--json", "--no-report"]
    options += ["--grid", "power=1..4", "--grid", "eta=1,2", "--train", 9, "--leave-one-out"]
    for scale in (2, -30):  # The workers must see the edit.
        Path("own/tilt_helper.py").write_text(f"SCALE = {scale}")
        remote = cli(*options, "--scheduler", cluster.scheduler_address).json
        assert remote == cli(*options, "--workers", 1).json
    assert len({pid for _, pid in starts()}) > 1
    assert not [name for name in cluster.scheduler.worker_plugins if "portfolio" in name]


SHARING = """
import numpy as np
import portfolio as pf
import statistics

class S(pf.Strategy, compiled={compiled}):
    scale: float = 1.0

    def update(self, day):
        {lazily}
        share = self.scale * statistics.share()
        return np.array([share, 1 - share])
"""


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("where", ["threads", "processes", "cluster"])
def test_each_file_takes_its_own_neighbours_to_the_workers(where, compiled, cluster):
    lazily = "pass" if compiled else "from kit.late import statistics"
    for folder, share in [("a", 0.125), ("b", 0.375)]:
        Path(folder, "kit").mkdir(parents=True)
        Path(folder, "s.py").write_text(SHARING.format(compiled=compiled, lazily=lazily))
        Path(folder, "kit/late.py").write_text("import statistics")
        Path(folder, "statistics.py").write_text("import params\ndef share(): return params.SHARE")
        Path(folder, "params.py").write_text(f"SHARE = {share}")
    strategies = {"a": build("a/s.py"), "b": build("b/s.py"), "mix": build("mix:a/s.py+b/s.py")}
    for folder in "ab":  # What was loaded is sent, whatever the disk has now.
        shutil.rmtree(folder)
    options = {"workers": 1 if where == "threads" else 2}
    if where == "cluster":
        options = {"scheduler": cluster.scheduler_address}
    closes = frame(A=[5, 5, 15], B=[5, 5, 5])  # A share s of A ends at 1 + 2s.
    trials = pf.sweep(closes, strategies, {"scale": [1, 2]}, **options).trials
    assert trials["wealth"].tolist() == pytest.approx([1.25, 1.5, 1.75, 2.5, 1.5, 2])


def test_a_worker_killed_midway_changes_nothing(cluster, tilt):
    def kill_one():
        wait_for_starts(4)
        os.kill(int(starts()[-1][1]), signal.SIGKILL)

    market, grid = pf.load(PRICES), {"power": "20..43"}
    (killer := threading.Thread(target=kill_one)).start()
    with Client(cluster, set_as_default=False) as client:
        remote = pf.sweep(market, f"{tilt}:pause=0.05", grid, scheduler=client).trials
    killer.join()
    assert len(starts()) > 24
    assert (
        remote["wealth"].tolist()
        == pf.sweep(market, tilt, grid, workers=1).trials["wealth"].tolist()
    )


@pytest.mark.parametrize(
    ("stop", "workers"), [(signal.SIGINT, "1"), (signal.SIGINT, "2"), (signal.SIGKILL, "2")]
)
def test_an_interrupted_sweep_resumes(stop, workers, tilt):
    command = [sys.executable, "-m", "portfolio", "sweep", "--prices", PRICES, "--no-report"]
    command += ["-s", f"{tilt}:pause=0.2", "--grid", "power=1..10", "--workers", workers]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as first:
        wait_for_starts(7)
        first.send_signal(stop)
        said = first.communicate(timeout=20)[1]  # It returns only once every worker has ended.
    assert "Traceback" not in said
    assert stop == signal.SIGKILL or "Warning" not in said
    Path("log").write_text("")
    second = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Resuming" in second.stderr
    assert len(starts()) <= 10 - 6 + 2 * int(workers)  # Those in flight may be lost.
    assert not list(Path("cache/sweeps").iterdir())


def test_old_checkpoints_go_and_another_sweeps_vanishing_file_does_no_harm(capsys):
    (folder := Path("cache/sweeps")).mkdir(parents=True)
    (folder / "old.sqlite").touch()
    os.utime(folder / "old.sqlite", (0, 0))
    (folder / "other.sqlite-journal").symlink_to("gone")  # Listed, and then not there.
    pf.sweep(pf.load(PRICES), "eg", {"eta": [0.1, 0.2]}, workers=1)
    assert "resume" not in capsys.readouterr().err
    assert not (folder / "old.sqlite").exists()


@pytest.mark.parametrize(
    "change", ["nothing", "data", "code", "helper", "cost", "parameter", "damage"]
)
def test_cells_are_reused_only_if_nothing_changed(change, tilt, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    market, strategy, rules = pf.load(PRICES), tilt, {}
    with monkeypatch.context() as patch:
        patch.setattr("portfolio.research.results.judge", interrupt)
        with pytest.raises(KeyboardInterrupt):
            pf.sweep(market, tilt, {"power": [1, 2]}, workers=1)
    match change:
        case "data":
            market = market.select(market.assets[::-1])
        case "code":
            Path(tilt).write_text(Path(tilt).read_text().replace("SCALE *", "SCALE +"))
        case "helper":
            Path("own/tilt_helper.py").write_text("SCALE = 3")
        case "cost":
            rules = {"cost_bps": 1}
        case "parameter":
            strategy += ":pause=1e-9"
        case "damage":
            next(Path("cache/sweeps").iterdir()).write_text("not a database" * 99)
    trials = pf.sweep(market, strategy, {"power": [1, 2]}, workers=1, **rules).trials
    assert trials["error"].isna().all()
    assert len(starts()) == (2 if change == "nothing" else 4)


def test_a_class_in_a_script_reaches_the_workers_and_is_part_of_the_key():
    script = """
import numpy as np, portfolio as pf, sys
from portfolio.research.serialization import Fingerprint
TABLE = {"scale": float(sys.argv[2])}
class Own(pf.Strategy):
    power: float = 1.0
    def update(self, day):
        weights = day.ratios ** (TABLE["scale"] * self.power)
        return weights / weights.sum()
market = pf.load(sys.argv[1])
print(Fingerprint(Own()).digest)
if sys.argv[3:]:
    swept = pf.sweep(market, Own, {"power": [2, 3]}, workers=2).trials["wealth"][1]
    assert swept == pf.backtest(market, {"own": Own(power=3)}).final_wealth["own"]
"""
    runs = [
        subprocess.run(
            [sys.executable, "-c", script, PRICES, *more], capture_output=True, check=True
        )
        for more in (["1", "sweep"], ["1"], ["2"])
    ]
    assert runs[0].stdout == runs[1].stdout != runs[2].stdout


def test_an_absent_scheduler_is_named(cli, monkeypatch):
    monkeypatch.setattr("portfolio.research.pools._PATIENCE_SECONDS", 0.5)
    options = ["--prices", PRICES, "-s", "eg", "--scheduler", "tcp://127.0.0.1:9"]
    assert "Cannot use the Dask cluster at tcp://127.0.0.1:9" in cli("sweep", *options).error
