"""Work in other processes, on a real Dask cluster, and across an interruption."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from matplotlib import pyplot

import portfolio as pf
from portfolio import memory
from portfolio.engine.parallel import cores
from portfolio.research import fingerprint
from portfolio.strategies.catalogue import build
from tests.depth import thorough
from tests.support import ROOT, final, frame, run_python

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


def test_a_table_is_the_same_wherever_it_runs(cluster, tilt, cli):
    options = ["table", "--prices", PRICES, "--dataset", "sample", "--start", 2022, "--json"]
    options += ["-s", tilt, "-s", "eg", "--grid", "power=2,3", "--switches", 1]
    options += ["--metric", "wealth,alpha_t,break_even_bps,interval_regret,switching_regret"]
    alone = cli(*options, "--workers", 1).json
    assert {pid for _, pid in starts()} == {str(os.getpid())}
    for pool in (["--workers", 2], ["--scheduler", cluster.scheduler_address]):
        Path("log").write_text("")
        assert cli(*options, *pool).json == alone
        assert str(os.getpid()) not in {pid for _, pid in starts()}


def test_a_tables_cell_that_kills_its_process_loses_no_other(tilt):
    named = {"fatal": f"{tilt}:power=13", "sound": tilt}
    found = pf.literature_table(named, {"own": PRICES}, 0, workers=2)
    assert found.wealth.loc["sound"].item() == pytest.approx(final(pf.load(PRICES), tilt), 1e-12)
    assert any("fatal" in warning and "crashed" in warning for warning in found.warnings)


def test_a_table_moves_to_processes_only_once_it_proves_long(tilt, monkeypatch):
    def processes():
        Path("log").write_text("")
        pf.literature_table(tilt, {"own": PRICES}, [0, 1, 2])
        return [pid == str(os.getpid()) for _, pid in starts()]

    monkeypatch.setattr("portfolio.research.running.cores", lambda: 2)
    monkeypatch.setattr("portfolio.research.running._WORTH_PROCESSES", 1e9)
    assert processes() == [True] * 3
    monkeypatch.setattr("portfolio.research.running._WORTH_PROCESSES", 0)
    monkeypatch.setattr("portfolio.research.running._SERIAL_SECONDS", 0)
    assert processes() == [True, False, False]


@pytest.mark.parametrize("market", ["adversary", "iid", lambda t, seed: pf.synthetic.cover(t)])
def test_runs_over_seeds_are_the_same_wherever_they_run(market, cluster, tilt):
    def runs(**pool):
        return pf.plot_regret([tilt, "ogd"], market, [10, 30], 3, **pool).runs

    alone = runs(workers=1)
    for pool in ({"workers": 2}, {"scheduler": cluster.scheduler_address}):
        pd.testing.assert_frame_equal(runs(**pool), alone, check_exact=True)
    assert len({pid for _, pid in starts()}) > 2
    pyplot.close("all")


def test_a_run_over_seeds_that_fails_in_a_worker_says_why(tilt):
    with pytest.raises(pf.StrategyError, match=r"failed on 10 periods, seed 0: It crashed"):
        pf.plot_regret(f"{tilt}:power=13", "iid", [10], 2, workers=2)
    with pytest.raises(pf.InputError, match="max_weight"):
        pf.plot_regret(tilt, "iid", [10], 2, workers=2, max_weight=0.1)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_failed_trial_names_keywords_in_python_and_options_in_a_command(workers, tilt, cli):
    found = pf.sweep(pf.load(PRICES), tilt, {"max_weight": [0.01, 1]}, workers=workers)
    assert "max_weight=0.01" in found.trials["error"][0]
    options = ["--prices", PRICES, "-s", tilt, "--grid", "max_weight=0.01,1", "--workers", workers]
    trials = cli("sweep", *options, "--json", "--no-report").json["trials"]
    assert "--max-weight 0.01" in trials[0]["error"]


def test_a_plain_class_is_swept_inside_a_multiprocessing_pool():
    Path("script.py").write_text("""
import multiprocessing, pandas as pd, portfolio as pf

class Fixed(pf.Strategy):
    share: float = 1.0
    def start(self, n):
        return [self.share, 1 - self.share]
    def update(self, day):
        return self.start(2)

def swept(last):
    closes = pd.DataFrame({"A": [1, 1, last], "B": [1, 1, 1]})
    return pf.sweep(closes, Fixed, {"share": [0.25, 0.5]}, workers=2).trials["wealth"].tolist()

if __name__ == "__main__":
    with multiprocessing.Pool(1) as pool:
        print([round(wealth, 9) for wealth in pool.apply(swept, [3])])
""")
    run = run_python("script.py")
    assert run.stdout == "[1.5, 2.0]\n", run.stderr


def test_an_imported_module_reaches_a_cluster_with_its_lock_and_late_imports(cluster, monkeypatch):
    """cloudpickle's pickling of modules by value can carry neither."""
    Path("late_share.py").write_text("SHARE = 0.25")
    Path("locking.py").write_text("""
import threading, portfolio as pf
LOCK = threading.Lock()

class Locking(pf.Strategy):
    scale: float = 1.0
    def update(self, day):
        from late_share import SHARE
        with LOCK:
            return [self.scale * SHARE, 1 - self.scale * SHARE]
""")
    monkeypatch.syspath_prepend(Path.cwd())
    from locking import Locking

    closes, scheduler = frame(A=[5, 5, 15], B=[5, 5, 5]), cluster.scheduler_address
    trials = pf.sweep(closes, Locking, {"scale": [1, 2]}, scheduler=scheduler).trials
    assert trials["wealth"].tolist() == pytest.approx([1.5, 2])


def test_line_ends_do_not_change_the_packages_version(monkeypatch):
    def version(text):
        Path("module.py").write_bytes(text)
        return fingerprint.package_digest.__wrapped__()

    monkeypatch.setattr(fingerprint, "_PACKAGE", Path.cwd())
    assert version(b"a = 1\nb = 2\n") == version(b"a = 1\r\nb = 2\r\n") != version(b"a = 2\n")


@pytest.mark.parametrize(
    "files",
    [
        {
            "memory.max": "500000000\n",
            "memory.current": "400000000\n",
            "memory.stat": "anon 7\nactive_file 150000000\ninactive_file 50000000\n",
        },
        {
            "memory/memory.limit_in_bytes": "500000000\n",
            "memory/memory.usage_in_bytes": "400000000\n",
            "memory/memory.stat": "inactive_file 7\ntotal_inactive_file 200000000\n",
        },
    ],
)
def test_memory_is_that_of_the_container(files, monkeypatch):
    monkeypatch.setattr(memory, "_CGROUP", Path.cwd())
    Path("memory").mkdir()
    for name, text in files.items():
        Path(name).write_text(text)
    memory.require(2.9e8 / 8, "This", "")
    with pytest.raises(pf.InputError, match=r"0\.4 GB of memory, and 0\.3 GB is free"):
        memory.require(4e8 / 8, "This", "")
    Path(next(iter(files))).write_text("max\n")
    memory.require(4e8 / 8, "This", "")


def test_cores_are_limited_as_loky_limits_them(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert cores() == 1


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
@thorough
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
    assert len(starts()) <= 10 - 6 + 1 + 2 * int(workers)  # One check, and those in flight.
    assert not list(Path("cache/sweeps").iterdir())


def test_old_checkpoints_go_and_another_sweeps_vanishing_file_does_no_harm(capsys):
    (folder := Path("cache/sweeps")).mkdir(parents=True)
    (folder / "old.sqlite").touch()
    os.utime(folder / "old.sqlite", (0, 0))
    (folder / "other.sqlite-journal").symlink_to("gone")  # Listed, and then not there.
    pf.sweep(pf.load(PRICES), "eg", {"eta": [0.1, 0.2]}, workers=1)
    assert "resume" not in capsys.readouterr().err
    assert not (folder / "old.sqlite").exists()


def interrupted_sweep(monkeypatch, *arguments, **options):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("portfolio.research.results.judge", interrupt)
        with pytest.raises(KeyboardInterrupt):
            pf.sweep(*arguments, **options)


class FromFile(pf.Strategy):
    number: int = 0

    def start(self, n):
        return np.loadtxt(f"weights-{self.number}.txt")

    def update(self, day):
        return day.held


class FromDatabase(FromFile):
    def start(self, n):
        with closing(sqlite3.connect("weights.sqlite")) as database:
            return database.execute("SELECT * FROM weights").fetchone()


@pytest.mark.parametrize("workers", [1, 2])
def test_a_sweep_starts_afresh_if_a_file_that_one_trial_read_has_changed(
    workers, monkeypatch, capsys
):
    sweep = frame(A=[1, 2], B=[1, 3]), FromFile, {"number": [0, 1]}
    for number in (0, 1):
        Path(f"weights-{number}.txt").write_text("1 0")
    for _ in range(2):
        interrupted_sweep(monkeypatch, *sweep, workers=workers)
    assert "Resuming: 2 of 2" in capsys.readouterr().err
    Path("weights-0.txt").write_text("0.5 0.5")
    assert pf.sweep(*sweep, workers=workers).trials["wealth"].tolist() == pytest.approx([2.5, 2])
    assert "weights-0.txt has changed" in capsys.readouterr().err


def test_a_sweep_starts_afresh_if_a_source_that_python_cannot_see_has_changed(monkeypatch):
    sweep = frame(A=[1, 2], B=[1, 3]), FromDatabase, {"number": [0, 1]}
    with closing(sqlite3.connect("weights.sqlite")) as database:
        database.executescript("CREATE TABLE weights (a, b); INSERT INTO weights VALUES (1, 0);")
        interrupted_sweep(monkeypatch, *sweep, workers=1)
        database.executescript("UPDATE weights SET a = 0, b = 1;")
    assert pf.sweep(*sweep, workers=1).trials["wealth"].tolist() == pytest.approx([3, 3])


@pytest.mark.parametrize(
    "change", ["nothing", "data", "code", "helper", "cost", "parameter", "damage"]
)
def test_cells_are_reused_only_if_nothing_changed(change, tilt, monkeypatch):
    market, strategy, rules = pf.load(PRICES), tilt, {}
    interrupted_sweep(monkeypatch, market, tilt, {"power": [1, 2]}, workers=1)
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
    assert len(starts()) == (3 if change == "nothing" else 4)  # One is run again, as a check.


def test_a_class_in_a_script_reaches_the_workers_and_is_part_of_the_key():
    script = """
import numpy as np, portfolio as pf, sys
from portfolio.research.fingerprint import Fingerprint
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
