"""Work that is cut into batches, shared between the cores, and kept on disk so that a run can go on.

A batch depends only on its items, so the result is the same on any number of cores. Workers are forked, which spares
them loading the sounds and the networks again.
"""

import multiprocessing
import pickle
import time

import numpy as np

from taalash.core.executors import core_count


class OutOfTime(Exception):
    """The work so far is saved, and the same command goes on from it."""


def side_by_side(*jobs):
    """Run each job in a process of its own. They leave their results on disk."""

    def run(job):
        try:
            job()
        except OutOfTime:
            return  # the caller finds the work unfinished

    workers = [multiprocessing.get_context("fork").Process(target=run, args=(job,)) for job in jobs]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    if any(worker.exitcode for worker in workers):
        raise RuntimeError("a worker failed")


def in_batches(maker, items, folder, deadline, *, batch, join=list, before=None):
    """For each batch of `items`, what `join` makes of their results. `before` is called first if any is missing."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = {first: folder / f"{first}.pickle" for first in range(0, len(items), batch)}
    missing = [first for first, path in paths.items() if not path.exists()]
    taken = multiprocessing.get_context("fork").Value("i", 0)

    def work():
        while time.time() < deadline:
            with taken.get_lock():
                number, taken.value = taken.value, taken.value + 1
            if number >= len(missing):
                return
            first = missing[number]
            draft = paths[first].with_suffix(".part")
            draft.write_bytes(pickle.dumps(join([maker(item) for item in items[first : first + batch]])))
            draft.replace(paths[first])

    if missing:
        started = time.time()
        if before:
            before()
        side_by_side(*[work] * core_count())
        if not all(path.exists() for path in paths.values()):
            raise OutOfTime(f"the batches of {folder.name}")
        print(f"{folder.name}: made in {time.time() - started:.0f} s", flush=True)
    return [pickle.loads(path.read_bytes()) for path in paths.values()]


def make_each(maker, items, folder, deadline, before=None):
    """What `maker` returns for each item."""
    return [made for batch in in_batches(maker, items, folder, deadline, batch=10, before=before) for made in batch]


def make_examples(maker, count, *, seed, folder, deadline, batch=100, join=np.stack, before=None):
    """What `maker(rng)` returns `count` times, each of its arrays joined."""
    batches = in_batches(
        lambda index: maker(np.random.default_rng((seed, index))),
        range(count),
        folder,
        deadline,
        batch=batch,
        join=lambda examples: [join(column) for column in zip(*examples, strict=True)],
        before=before,
    )
    return [np.concatenate(column) for column in zip(*batches, strict=True)]
