"""Running one function over many items: in threads here, in `processes` that may die, or on a `cluster`."""

from taalash.core.executors.threads import as_finished, core_count, map_in_threads

__all__ = ["as_finished", "core_count", "map_in_threads"]
