"""A progress bar on standard error. Away from a terminal, a line for each step."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.filesize import decimal
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn


class Display:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._step = "Asking the server"
        self._task = progress.add_task(self._step, total=None, count="", size="")
        self._bytes = 0
        self._lock = threading.Lock()

    def say(self, sentence: str) -> None:
        self._progress.console.print(sentence, soft_wrap=True)

    def preparing(self, percent: int | None) -> None:
        self._begin("The server is preparing the files")
        if percent is not None:
            self._progress.update(self._task, total=100, completed=min(percent, 99), count=f"{percent}%")

    def fetching[T](self, files: Iterable[T], total: int) -> Iterator[T]:
        self._begin(f"Fetching {total:,} file{'s' * (total != 1)}")
        self._progress.update(self._task, total=total, completed=0, count="")
        for done, file in enumerate(files, 1):
            self._progress.update(self._task, completed=done, count=f"{done:,}")
            yield file

    def received(self, size: int) -> None:
        with self._lock:
            self._bytes += size
            self._progress.update(self._task, size=decimal(self._bytes))

    def _begin(self, step: str) -> None:
        if step != self._step and self._progress.disable:
            self.say(f"{step}.")
        self._step = step
        self._progress.update(self._task, description=step)


@contextmanager
def showing_progress() -> Iterator[Display]:
    console = Console(stderr=True, highlight=False, markup=False)
    figures = TextColumn("{task.fields[count]}  {task.fields[size]}")
    columns = (TextColumn("{task.description}"), BarColumn(), figures, TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        yield Display(progress)
