"""Running one function over many items: in threads here, in `processes` that may die, or on a `cluster`.

There is one way to report a file that failed. Work on one file raises `AudioError`. Work on many yields each item
with its outcome, and that error is the outcome of its item. Any other `TaalashError` ends the run.
"""

from taalash.core.executors.threads import TimedOut, core_count, map_in_threads, try_in_threads

__all__ = ["TimedOut", "core_count", "map_in_threads", "try_in_threads"]
