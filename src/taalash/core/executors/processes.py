"""Calling a function in child processes, so that an item that hangs or crashes costs only itself.

`multiprocessing` is not used: it cannot stop one task, it runs the caller's script again in each child, and a
Dask worker may not start its processes.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

from taalash.core.errors import SetupError, TaalashError
from taalash.core.executors.threads import Item, Outcome, as_finished, core_count

_START = "import sys; sys.path[:] = sys.argv[1:]; from taalash.core.executors.processes import serve; serve()"
_STARTING_SECONDS = 600
_ENDED = object()


@dataclass(frozen=True)
class Lost:
    """What stands in for the outcome of an item that hung, crashed its process or raised an unforeseen error."""

    cause: str
    hung: bool = False


class Workers:
    """Child processes that each hold a copy of a pickled function: one for each thread that calls at once."""

    def __init__(self, pickled_function: bytes) -> None:
        self._function = pickled_function
        self._idle: list[_Child] = []
        self._living: set[_Child] = set()
        self._closed = False
        self._lock = threading.Lock()

    def call(self, item: Any, timeout: float | None) -> Any:
        """The function's outcome, or `Lost`. A `TaalashError` that it raises is raised here."""
        for _ in range(2):  # a process may be killed from outside, through no fault of the item
            child = self._take()
            try:
                reply = child.ask(item, timeout)
            except queue.Empty:
                self._retire(child)
                return Lost(f"reading it did not end within {timeout:g} s", hung=True)
            if reply is not _ENDED:
                self._idle.append(child)
                return _unless_error(reply)
            self._retire(child)
        return Lost("reading it crashed the decoder")

    def _take(self) -> "_Child":
        for _ in range(3):
            with self._lock:
                if self._closed:
                    raise SetupError("the worker processes were stopped")
                if self._idle:
                    return self._idle.pop()
                self._living.add(child := _Child())
            with suppress(queue.Empty):
                if (reply := child.ask(self._function, _STARTING_SECONDS)) is not _ENDED:
                    _unless_error(reply)
                    return child
            self._retire(child)
        raise SetupError("a worker process could not be started")

    def _retire(self, child: "_Child") -> None:
        child.stop()
        self._living.discard(child)

    def release_idle(self) -> None:
        """Stop the processes that are not at work. Others start if they are needed again."""
        with self._lock:
            while self._idle:
                self._retire(self._idle.pop())

    def close(self) -> None:
        """Stop every process, at work or not."""
        with self._lock:
            self._closed = True
        for child in list(self._living):
            self._retire(child)


def map_in_processes(
    function: Callable[[Item], Outcome],
    items: Iterable[Item],
    *,
    workers: int | None = None,
    timeout: float | None = None,
) -> Generator[tuple[Item, Outcome | Lost]]:
    """Yield each item with its outcome, in any order. `timeout` is in seconds an item."""
    count = workers or core_count()
    children, threads = Workers(pickle.dumps(function)), ThreadPoolExecutor(count)
    try:
        for item, future in as_finished(
            lambda item: threads.submit(children.call, item, timeout), items, in_flight=lambda: 2 * count
        ):
            yield item, future.result()
    finally:
        children.close()
        threads.shutdown(cancel_futures=True)


class _Child:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"} | dict(os.environ),
            process_group=0 if os.name == "posix" else None,  # Ctrl-C is for the parent to handle
        )
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self._process.stdout is not None
        _read_all(self._process.stdout, self._replies)
        self._replies.put(_ENDED)
        self._process.wait()

    def ask(self, message: Any, timeout: float | None) -> Any:
        assert self._process.stdin is not None
        with suppress(OSError, ValueError):  # it has died, and `_ENDED` is on its way
            _send(message, self._process.stdin)
        return self._replies.get(timeout=timeout)

    def stop(self) -> None:
        assert self._process.stdin is not None
        self._process.kill()
        with suppress(OSError):
            self._process.stdin.close()
        with suppress(subprocess.TimeoutExpired):  # a process stuck on a dead drive cannot be killed
            self._process.wait(1)


def _unless_error(reply: Any) -> Any:
    if isinstance(reply, _Raised):
        raise reply.error
    return reply


@dataclass(frozen=True)
class _Raised:
    error: TaalashError


def _send(message: Any, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _read_all(pipe: IO[bytes], messages: "queue.SimpleQueue[Any]") -> None:
    with pipe, suppress(EOFError, pickle.UnpicklingError):
        while True:
            messages.put(pickle.load(pipe))


def serve() -> None:
    """The life of a child: load the function, then answer items until the parent goes."""
    if os.name == "posix":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not get into the replies
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            _read_all(sys.stdin.buffer, requests)
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    try:
        function = pickle.loads(requests.get())
    except TaalashError as error:
        _send(_Raised(error), replies)
        os._exit(1)
    _send(None, replies)
    while True:
        _send(_outcome(function, requests.get()), replies)


def _outcome(function: Callable[[Any], Any], item: Any) -> Any:
    try:
        return function(item)
    except TaalashError as error:
        return _Raised(error)
    except Exception as error:
        return Lost(f"reading it failed ({type(error).__name__}: {error})")
