"""Bounding work: a few jobs run, a few wait, and the rest are told to come back."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import anyio
from starlette.exceptions import HTTPException

Outcome = TypeVar("Outcome")


class Lane:
    """One kind of work, with threads of its own so that it cannot starve another. Use it from the event loop."""

    def __init__(self, *, at_once: int, waiting: int) -> None:
        self._threads = anyio.CapacityLimiter(at_once)
        self._free_places = at_once + waiting

    @contextmanager
    def place(self) -> Iterator[None]:
        """Hold a place in the lane, or refuse with 503."""
        if not self._free_places:
            raise HTTPException(503, "the server is busy; try again in a moment", {"Retry-After": "1"})
        self._free_places -= 1
        try:
            yield
        finally:
            self._free_places += 1

    async def in_turn(self, work: Callable[[], Outcome]) -> Outcome:
        """Run `work` in a thread, for a caller who holds a place."""
        return await anyio.to_thread.run_sync(work, limiter=self._threads)

    async def run(self, work: Callable[[], Outcome]) -> Outcome:
        """Take a place and run `work`."""
        with self.place():
            return await self.in_turn(work)
