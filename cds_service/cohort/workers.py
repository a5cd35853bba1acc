"""Where tasks run on one machine: in this process, or in a pool of others."""

import multiprocessing
import os
import signal
import threading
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
    executor = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _follow_the_parent)
    try:
        yield _Pool(executor, count)
    except BrokenProcessPool:
        raise InputError("A worker process was killed, perhaps for want of memory. Try fewer --workers.") from None
    except BaseException:
        executor.kill_workers()
        raise
    finally:
        executor.shutdown()


def _follow_the_parent() -> None:
    """Ctrl+C reaches every process, and only the parent is to answer it. If that is killed, no worker stays behind."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    assert parent

    def end_with_it() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=end_with_it, daemon=True).start()
