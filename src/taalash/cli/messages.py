"""Progress and messages on stderr."""

import logging
import shutil
import sys
import time

from taalash.core.text import printable


class StatusLine:
    """A `Progress` that stays quiet on short runs: one redrawn line on a terminal, a rare line in a log."""

    def __init__(self) -> None:
        self._stage = ""
        self._first_done = 0
        self._began = self._drawn = time.monotonic()
        self._showing = False

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        now = time.monotonic()
        if stage != self._stage or done < self._first_done:
            self._stage, self._began, self._first_done = stage, now, done
        on_terminal = sys.stderr.isatty()
        if now - self._drawn < (0.25 if on_terminal else 5) or (on_terminal and now - self._began < 0.5):
            return
        self._drawn = now
        line = f"{stage}: {done}" if total is None else f"{stage}: {done} of {total}"
        if done > self._first_done:
            rate = (done - self._first_done) / (now - self._began)
            line += f", {rate:.1f} a second" if rate >= 1 else f", {1 / rate:.0f} s each"
            if total is not None:
                left = (total - done) / rate
                line += f", {left:.0f} s left" if left < 120 else f", {left / 60:.0f} min left"
        line = printable(line)
        if on_terminal:
            line = f"\r{line[: shutil.get_terminal_size().columns - 1]}\x1b[K"
        print(line, end="" if on_terminal else "\n", file=sys.stderr, flush=True)
        self._showing = on_terminal

    def clear(self) -> None:
        """Make way for other output."""
        if self._showing:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._showing = False


status_line = StatusLine()


def say(message: str) -> None:
    """Print one line for people on stderr."""
    status_line.clear()
    print(printable(message), file=sys.stderr, flush=True)


class _SayHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def show_log_messages() -> None:
    """Send the library's log, from notes upwards, to `say`."""
    log = logging.getLogger("taalash")
    log.handlers, log.propagate = [_SayHandler()], False
    log.setLevel(logging.INFO)
