"""Finished trials, kept on disk until their sweep is done, so that it can be resumed."""

import json
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import numba
import numpy as np

from portfolio import progress
from portfolio.errors import counted
from portfolio.market.datasets import cache_folder
from portfolio.research.fingerprint import Fingerprint
from portfolio.research.reading import stamp
from portfolio.research.running import CRASHED, in_batches
from portfolio.research.trials import Plan, TrialResult
from portfolio.settings.sweeps import Workers
from portfolio.text import printable

_KEPT_SECONDS = 30 * 24 * 3600
_LARGEST_BATCH = 256
Runner = Callable[[Plan], list[TrialResult]]


@contextmanager
def resumable(workers: Workers) -> Iterator[Runner]:
    """Yield a function that runs a plan. Its trials stay on disk until the block ends well."""
    checkpoints: list[Checkpoint] = []

    def run(plan: Plan) -> list[TrialResult]:
        checkpoints.append(checkpoint := cleanup.enter_context(closing(Checkpoint(plan))))
        outcomes, total = dict(checkpoint.finished()), len(plan.trials)
        if outcomes and (change := _change_since(outcomes, checkpoint, plan, workers)):
            progress.say(f"Starting afresh, since {change}.")
            outcomes.clear()
            checkpoint.clear()
        if outcomes:
            progress.say(f"Resuming: {len(outcomes):,} of {counted(total, 'backtest')} are done.")
        waiting = deque(at for at in range(total) if at not in outcomes)
        with (
            progress.task(f"Running {counted(total, 'backtest')}", total) as report,
            closing(in_batches(plan, waiting, total, workers, _LARGEST_BATCH)) as batches,
        ):
            for batch in batches:
                finished = {at: one or TrialResult(error=CRASHED) for at, one in batch.items()}
                checkpoint.add(finished)
                outcomes |= finished
                report(len(outcomes))
        return [outcomes[at] for at in range(total)]

    with ExitStack() as cleanup:
        yield run
        for checkpoint in checkpoints:
            checkpoint.discard()


def _change_since(
    outcomes: dict[int, TrialResult], checkpoint: "Checkpoint", plan: Plan, workers: Workers
) -> str | None:
    """Why saved trials no longer hold, though the data, code and settings are the same."""
    if plan.is_built_in:
        return None
    for path, then in checkpoint.files():
        if stamp(path) != then:
            return f"{printable(path)} has changed"
    # Python does not see what a database or a library in another language reads.
    last = max(outcomes)
    *_, again = in_batches(plan, deque([last]), 1, workers, largest_batch=1)
    now, before = (again[last] or TrialResult()).growth, outcomes[last].growth
    is_same = now is not None and np.allclose(now, np.asarray(before), rtol=1e-12, atol=0)
    return None if is_same else "a finished trial now gives another result"


class Checkpoint:
    """The file is named by a digest of the data, code and settings, so no other sweep finds it.

    It is a convenience: if it cannot be read or written, the sweep goes on without it.
    """

    def __init__(self, plan: Plan) -> None:
        self._path: Path | None = None
        self._database: sqlite3.Connection | None = None
        with self._optional(Exception):
            market, year = plan.market, (plan.periods_per_year, plan.risk_free)
            data = market.digest(), np.__version__, numba.__version__
            name = Fingerprint((data, year, plan.trading, plan.strategies, plan.trials)).digest
            (folder := cache_folder() / "sweeps").mkdir(parents=True, exist_ok=True)
            for old in folder.glob("*.sqlite*"):
                with suppress(OSError):  # Another sweep's file may go at any moment.
                    if old.stat().st_mtime < time.time() - _KEPT_SECONDS:
                        old.unlink()
            self._path = folder / f"{name}.sqlite"
            self._database = sqlite3.connect(self._path)
            self._database.executescript(
                "PRAGMA synchronous = OFF; PRAGMA page_size = 16384;"
                "CREATE TABLE IF NOT EXISTS trials (at INTEGER PRIMARY KEY, growth, figures);"
                "CREATE TABLE IF NOT EXISTS files (entry PRIMARY KEY);"
            )

    @contextmanager
    def _optional(self, failure: type[Exception] = sqlite3.Error) -> Iterator[None]:
        try:
            yield
        except failure as error:
            progress.say(f"This sweep will not be able to resume if it is interrupted: {error}")
            self.discard()

    def finished(self) -> Iterator[tuple[int, TrialResult]]:
        if self._database:
            with self._optional():
                for at, growth, figures in self._database.execute("SELECT * FROM trials"):
                    yield at, TrialResult(np.frombuffer(growth), json.loads(figures))

    def files(self) -> Iterator[list[str]]:
        """The path and stamp of each file that a trial read."""
        if self._database:
            with self._optional():
                for (entry,) in self._database.execute("SELECT * FROM files").fetchall():
                    yield json.loads(entry)

    def add(self, outcomes: Mapping[int, TrialResult]) -> None:
        """Failures are not kept, so they are tried again."""
        files = {(json.dumps(file),) for one in outcomes.values() for file in one.files.items()}
        rows = (
            (at, outcome.growth.tobytes(), json.dumps(outcome.figures))
            for at, outcome in outcomes.items()
            if outcome.growth is not None
        )
        if self._database:
            with self._optional(), self._database:
                self._database.executemany("INSERT OR REPLACE INTO trials VALUES (?, ?, ?)", rows)
                self._database.executemany("INSERT OR IGNORE INTO files VALUES (?)", files)

    def clear(self) -> None:
        if self._database:
            with self._optional():
                self._database.executescript("DELETE FROM trials; DELETE FROM files;")

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def discard(self) -> None:
        self.close()
        if self._path:
            with suppress(OSError):
                self._path.unlink()
