"""Running one function over many items on this machine's cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def core_count() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_in_threads(
    function: Callable[[Item], Outcome], items: Iterable[Item], *, workers: int | None = None
) -> Iterator[Outcome]:
    """Like `map`, in order, with only a few items in flight.

    Threads suffice because FFmpeg, NumPy and ONNX Runtime release the interpreter's lock, and unlike
    processes they share one copy of the encoder.
    """
    workers = workers or core_count()
    if workers == 1:
        yield from map(function, items)
        return
    pending: deque[Future[Outcome]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            while len(pending) > 4 * workers or (pending and pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def as_finished(
    submit: Callable[[Item], Future[Outcome]], items: Iterable[Item], *, in_flight: Callable[[], int]
) -> Iterator[tuple[Item, Future[Outcome]]]:
    """Yield each item with its finished future, in any order, so that a slow item holds up no other.

    At most `in_flight()` items are submitted and not yet yielded.
    """
    pending: dict[Future[Outcome], Item] = {}

    def down_to(count: int) -> Iterator[tuple[Item, Future[Outcome]]]:
        while len(pending) > count:
            for future in wait(pending, return_when=FIRST_COMPLETED).done:
                yield pending.pop(future), future

    try:
        for item in items:
            pending[submit(item)] = item
            yield from down_to(in_flight() - 1)
        yield from down_to(0)
    finally:
        for future in pending:
            future.cancel()
