"""Where jobs run: threads for compiled strategies, processes for plain ones, or a cluster."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from contextvars import copy_context
from multiprocessing import current_process
from threading import Event, Thread
from typing import Any, NamedTuple
from uuid import uuid4

import psutil

from portfolio.engine import faults
from portfolio.errors import InputError
from portfolio.research import serialization
from portfolio.research.work import Work, run_some

_PATIENCE_SECONDS = 20


class Pool(NamedTuple):
    submit: Callable[[Sequence[int]], Future[list[Any] | Exception]]
    size: Callable[[], int]
    crash: tuple[type[Exception], ...] = ()
    """What a batch raises when its process has died."""


def pool_for(work: Work[object], workers: int, scheduler: Any) -> AbstractContextManager[Pool]:
    if scheduler is not None:
        return _cluster(work, scheduler)
    # A daemon, such as a worker of `multiprocessing.Pool`, may start no processes.
    if workers > 1 and not (work.is_compiled or current_process().daemon):
        with suppress(InputError):  # What cannot be sent to a process can still run here.
            return _processes(_payload(work), workers)
    return _threads(work, workers)


def _payload(work: Work[object]) -> serialization.Payload:
    try:
        return serialization.Payload.of(work)
    except Exception as error:
        cause = faults.describe(error)
        raise InputError(f"The strategy cannot be sent to a worker: {cause}") from error


@contextmanager
def _threads(work: Work[object], workers: int) -> Iterator[Pool]:
    abandoned = Event()

    def submit(indices: Sequence[int]) -> Future[list[Any] | Exception]:
        return threads.submit(copy_context().run, run_some, work, indices, abandoned.is_set)

    threads = ThreadPoolExecutor(workers)
    try:
        yield Pool(submit, lambda: workers)
    finally:
        abandoned.set()
        threads.shutdown(wait=False)  # One may be compiling, which cannot be cut short.


def _receive(payload: serialization.Payload, parent: int) -> None:
    def end_with_parent() -> None:
        with suppress(psutil.NoSuchProcess):
            watched = psutil.Process(parent)
            while watched.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    Thread(target=end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C, and ends this process.
    sys.stdout = sys.stderr  # What a strategy prints must not spoil the JSON.
    serialization.RECEIVED[""] = payload


@contextmanager
def _processes(payload: serialization.Payload, workers: int) -> Iterator[Pool]:
    from loky import ProcessPoolExecutor

    def start() -> Any:
        return ProcessPoolExecutor(workers, initializer=_receive, initargs=(payload, os.getpid()))

    others, processes = set(threading.enumerate()), start()

    def submit(indices: Sequence[int]) -> Any:
        nonlocal processes
        with suppress(BrokenExecutor):
            return processes.submit(serialization.run_batch, "", indices)
        processes = start()
        return processes.submit(serialization.run_batch, "", indices)

    try:
        yield Pool(submit, lambda: workers, (BrokenExecutor,))
    finally:
        processes.shutdown(kill_workers=True)
        # Its queue's thread ends a moment later, and only then frees the queue's semaphores.
        for thread in set(threading.enumerate()) - others:
            if thread.name == "QueueFeederThread":
                thread.join(1.0)


@contextmanager
def _cluster(work: Work[object], scheduler: Any) -> Iterator[Pool]:
    try:
        from distributed import Client, KilledWorker, WorkerPlugin
    except ImportError:
        raise InputError("A scheduler needs Dask: pip install distributed") from None

    class Delivery(WorkerPlugin):  # type: ignore[misc]
        """The scheduler hands it to every worker, also those that join or restart later."""

        def __init__(self, name: str, payload: serialization.Payload) -> None:
            self.name, self.payload = name, payload

        def setup(self, worker: object) -> None:
            serialization.RECEIVED.setdefault(self.name, self.payload)

        def teardown(self, worker: object) -> None:
            serialization.RECEIVED.pop(self.name, None)

    def withdraw() -> None:
        serialization.RECEIVED.pop(name, None)
        if client.status == "running":
            executor.shutdown(wait=False)
            client.unregister_worker_plugin(name)

    name, payload = f"portfolio-{uuid4().hex}", _payload(work)
    with ExitStack() as cleanup:
        try:
            client = scheduler
            if not isinstance(scheduler, Client):
                connection = Client(scheduler, timeout=_PATIENCE_SECONDS / 2, set_as_default=False)
                client = cleanup.enter_context(connection)
            client.wait_for_workers(1, _PATIENCE_SECONDS)
            serialization.RECEIVED[name] = work  # For workers that are threads of this process.
            client.register_plugin(Delivery(name, payload))
        except Exception as error:
            serialization.RECEIVED.pop(name, None)
            cause = faults.describe(error)
            raise InputError(f"Cannot use the Dask cluster at {scheduler}. {cause}") from error
        executor = client.get_executor(pure=False)
        cleanup.callback(withdraw)
        yield Pool(
            lambda indices: executor.submit(serialization.run_batch, name, indices),
            lambda: max(sum(client.nthreads().values()), 1),
            (KilledWorker,),
        )
