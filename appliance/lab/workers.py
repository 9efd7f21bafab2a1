"""Run jobs on every core, with a progress bar on standard error."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import cv2
from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import BarColumn, Progress, TimeElapsedColumn, track

T = TypeVar("T")
Item = TypeVar("Item")

PROBES_A_JOB = 50
# Below this many images, starting more processes takes longer than the work.
IMAGES_WORTH_WORKERS = 300


@dataclass(frozen=True)
class Workers:
    count: int | None = None
    """None for one a core."""

    @classmethod
    def for_images(cls, count: int) -> "Workers":
        return cls(None if count >= IMAGES_WORTH_WORKERS else 1)

    def map(
        self, title: str, job: Callable[..., T], arguments: Sequence[tuple[Any, ...]]
    ) -> Iterator[T]:
        """Results come in the order of the arguments."""
        pool = Parallel(self.count or -1, batch_size=1, return_as="generator", max_nbytes=None)
        results = pool(delayed(_on_one_thread)(job, *each) for each in arguments)
        return progress(title, results, len(arguments))


def progress(title: str, items: Iterator[T], total: int) -> Iterator[T]:
    console = Console(stderr=True)
    if console.is_terminal:
        yield from track(items, f"{title:<20}", total, console=console)
        return
    # A log cannot redraw a bar, so it gets a line for each quarter.
    for done, item in enumerate(items, start=1):
        if done * 4 // total > (done - 1) * 4 // total:
            console.print(f"{title}: {done / total:.0%}", highlight=False)
        yield item


@contextmanager
def busy(title: str) -> Iterator[None]:
    """A bar for one long step that cannot say how far it is."""
    console = Console(stderr=True)
    columns = f"{title:<20}", BarColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        bar.add_task(title, total=None)
        yield


def chunks(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _on_one_thread(job: Callable[..., T], *arguments: Any) -> T:
    cv2.setNumThreads(1)
    return job(*arguments)
