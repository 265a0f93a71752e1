import os
import pickle
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest

from taalash.core.errors import AudioError, SetupError
from taalash.core.executors import TimedOut, try_in_threads
from taalash.core.executors.processes import Worker, Workers, map_in_processes


def misbehave(item):
    if item == "hang":
        time.sleep(600)
    if item == "crash":
        os._exit(9)
    if item == "unreadable":
        raise AudioError("not audio", item)
    if item == "fatal":
        raise SetupError("nothing can work")
    if item == "pid":
        return os.getpid()
    if item == "unsendable":
        return lambda: None
    print("chatter")
    return 1 / item


def count_to(total, progress):
    for done in range(total + 1):
        progress("Counting", done, total)
    return "counted"


def first_import(name):
    return name in sys.modules, __import__(name).__name__


class Unloadable:
    def __reduce__(self):
        return __import__, ("no_such_module",)


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        for _ in range(200):
            if not process.is_running() or process.status() == psutil.STATUS_ZOMBIE:
                return True
            time.sleep(0.05)
        return False
    return True


def test_a_hang_a_crash_or_an_error_costs_only_its_item():
    before = psutil.Process().children()
    items = ["hang", "crash", "unreadable", "unsendable", 0, 1, 2, 4]
    outcomes = dict(map_in_processes(misbehave, items, workers=2, timeout=2))
    assert [outcomes.pop(item) for item in (1, 2, 4)] == [1, 0.5, 0.25]
    assert all(isinstance(outcome, AudioError) for outcome in outcomes.values())
    assert [item for item, outcome in outcomes.items() if isinstance(outcome, TimedOut)] == ["hang"]
    assert outcomes["crash"].cause == "reading it crashed the decoder"
    assert str(outcomes["unreadable"]) == "unreadable: not audio"
    assert "ZeroDivisionError" in outcomes[0].cause
    assert set(psutil.Process().children()) <= set(before)


@pytest.mark.parametrize("workers", [1, 2])
def test_threads_report_a_failed_file_as_processes_do(workers):
    (_, failed), good = try_in_threads(misbehave, ["unreadable", 2], workers=workers)
    assert (type(failed), str(failed), good) == (AudioError, "unreadable: not audio", (2, 0.5))


@pytest.mark.parametrize("run", [map_in_processes, try_in_threads])
def test_an_error_of_the_whole_run_ends_it(run):
    with pytest.raises(SetupError, match="nothing can work"):
        list(run(misbehave, ["fatal"], workers=1))


def test_a_function_that_cannot_be_loaded_ends_the_run_with_the_cause():
    with pytest.raises(SetupError, match=r"could not be started.*no_such_module"):
        list(map_in_processes(Unloadable(), [1], workers=1))


def test_work_in_flight_is_bounded():
    items = iter(range(1, 1000))
    with closing(map_in_processes(misbehave, items, workers=1)) as outcomes:
        next(outcomes)
    assert next(items) <= 4


def test_an_item_is_not_blamed_for_a_worker_killed_while_idle():
    with closing(Workers(pickle.dumps(misbehave))) as workers:
        first = workers.call("pid", 60)
        assert workers.call("pid", 60) == first
        victim = psutil.Process(first)
        victim.kill()
        assert has_ended(victim)
        assert workers.call(2, 60) == 0.5


def test_progress_reaches_the_parent_thinned_out():
    seen, worker = [], Worker(pickle.dumps(count_to))
    try:
        assert worker.call(10_000, 60, lambda *step: seen.append(step)) == "counted"
    finally:
        worker.stop()
    assert (seen[0], seen[-1]) == (("Counting", 0, 10_000), ("Counting", 10_000, 10_000))
    assert len(seen) < 1_000


def test_a_worker_can_first_import_numpy_while_at_work():
    """On Windows this hangs while any thread of the worker is reading stdin."""
    assert dict(map_in_processes(first_import, ["numpy"], timeout=60)) == {"numpy": (False, "numpy")}


def test_a_script_without_a_guard_runs_once_and_its_busy_workers_die_with_it(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from taalash.core.executors.processes import map_in_processes\n"
        "import os\n"
        "print(os.getpid(), flush=True)\n"
        "code = 'import os, time; print(os.getpid(), flush=True); time.sleep(600)'\n"
        "list(map_in_processes(exec, [code]))\n"
    )
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as started:
        parent, worker = (psutil.Process(int(started.stdout.readline())) for _ in range(2))
        try:
            assert parent in worker.parents()
            parent.kill()
            assert has_ended(worker)
        finally:
            with suppress(psutil.NoSuchProcess):
                worker.kill()
        assert started.stdout.read() == b""


def test_workers_serve_one_map_after_another():
    with closing(Workers(pickle.dumps(misbehave))) as workers:
        first, second = (dict(workers.map(["pid"], timeout=60)) for _ in range(2))
    assert first == second
    assert not psutil.pid_exists(first["pid"])
