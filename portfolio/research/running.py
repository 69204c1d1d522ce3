"""Running all of a plan's trials, in batches, through a pool."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing, contextmanager
from time import monotonic
from typing import Any

from portfolio import progress
from portfolio.engine import faults
from portfolio.errors import InputError, PortfolioError, counted
from portfolio.research.checkpoint import Checkpoint
from portfolio.research.pools import Pool, pool_for
from portfolio.research.trials import Plan, TrialResult

_BATCH_SECONDS, _LARGEST_BATCH = 0.25, 256
_CRASHED = TrialResult(error="It crashed the process that ran it.")
Runner = Callable[[Plan], list[TrialResult]]


@contextmanager
def resumable(workers: int, scheduler: Any) -> Iterator[Runner]:
    """Yield a function that runs a plan. Its trials stay on disk until the block ends well."""
    checkpoints: list[Checkpoint] = []

    def run(plan: Plan) -> list[TrialResult]:
        checkpoints.append(checkpoint := cleanup.enter_context(closing(Checkpoint(plan))))
        outcomes, total = dict(checkpoint.finished()), len(plan.trials)
        if outcomes:
            progress.say(f"Resuming: {len(outcomes):,} of {counted(total, 'backtest')} are done.")
        if waiting := deque(at for at in range(total) if at not in outcomes):
            with (
                pool_for(plan, workers, scheduler) as pool,
                progress.task(f"Running {counted(total, 'backtest')}", total) as report,
            ):
                for finished in _batches(pool, waiting):
                    checkpoint.add(finished.items())
                    outcomes |= finished
                    report(len(outcomes))
        return [outcomes[at] for at in range(total)]

    with ExitStack() as cleanup:
        yield run
        for checkpoint in checkpoints:
            checkpoint.discard()


def _batches(pool: Pool, waiting: deque[int]) -> Iterator[dict[int, TrialResult]]:
    """Yield trials as they finish. Those lost with a process are tried again, alone, at the end."""
    running: dict[Future[list[TrialResult]], tuple[Sequence[int], float]] = {}
    suspects: list[int] = []
    size = 1
    while waiting or running:
        slots = 2 * pool.size()
        while waiting and len(running) < slots:
            batch = [waiting.popleft() for _ in range(min(size, -(-len(waiting) // slots)))]
            running[pool.submit(batch)] = batch, monotonic()
        for future in wait(running, 1.0, FIRST_COMPLETED).done:
            done, began = running.pop(future)
            if (outcomes := _result(future, pool)) is None:
                suspects += done
                continue
            fitting = len(done) * 2 * _BATCH_SECONDS / (monotonic() - began + 1e-9)
            size = max(1, min(int(fitting), 2 * size, _LARGEST_BATCH))
            yield dict(zip(done, outcomes, strict=True))
    for at in suspects:
        yield {at: (_result(pool.submit([at]), pool) or [_CRASHED])[0]}


def _result(future: Future[list[TrialResult]], pool: Pool) -> list[TrialResult] | None:
    try:
        return future.result()
    except pool.crash:
        return None
    except PortfolioError:
        raise
    except Exception as error:
        raise InputError(
            f"The workers were lost: {faults.describe(error)}. Run the sweep again to resume it."
        ) from error
