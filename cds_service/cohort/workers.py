"""Where tasks run on one machine: in this process, or in a pool of others."""

import multiprocessing
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Protocol

from risk_scores.errors import InputError


class Workers(Protocol):
    @property
    def count(self) -> int: ...

    def map[A, R](self, task: Callable[[A], R], arguments: Iterable[A]) -> Iterator[R]:
        """The results in any order. The first failure is raised as soon as it is known."""


class ThisProcess:
    count = 1

    def map[A, R](self, task: Callable[[A], R], arguments: Iterable[A]) -> Iterator[R]:
        return map(task, arguments)


class _Pool:
    def __init__(self, executor: ProcessPoolExecutor, count: int) -> None:
        self._executor = executor
        self.count = count

    def map[A, R](self, task: Callable[[A], R], arguments: Iterable[A]) -> Iterator[R]:
        return (done.result() for done in as_completed(self._executor.submit(task, one) for one in arguments))


@contextmanager
def on_this_machine(count: int) -> Iterator[Workers]:
    if count == 1:
        yield ThisProcess()
        return
    # Ctrl+C reaches every process, and only this one is to answer it.
    quiet = (signal.SIGINT, signal.SIG_IGN)
    executor = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), signal.signal, quiet)
    try:
        yield _Pool(executor, count)
    except BrokenProcessPool:
        raise InputError("A worker process was killed, perhaps for want of memory. Try fewer --workers.") from None
    except BaseException:
        executor.kill_workers()
        raise
    finally:
        executor.shutdown()
