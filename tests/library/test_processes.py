import os
import signal
import time

import psutil
import pytest

from taalash.core.errors import SetupError
from taalash.core.executors.processes import Lost, map_in_processes
from taalash.library import Library, ScanOptions
from taalash.library.analysis import Analyst
from tests.library.conftest import counts


def misbehave(item):
    if item == "hang":
        time.sleep(600)
    if item == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if item == "fatal":
        raise SetupError("nothing can work")
    print("chatter")
    return 1 / item


class HangingAnalyst(Analyst):
    def __call__(self, job):
        return misbehave("hang") if job.path.endswith("dance0.wav") else super().__call__(job)


def test_a_hang_a_crash_or_an_error_costs_only_its_item():
    before = psutil.Process().children()
    outcomes = dict(map_in_processes(misbehave, ["hang", "crash", 0, 1, 2, 4], workers=2, timeout=1))
    assert [outcomes[item] for item in (1, 2, 4)] == [1, 0.5, 0.25]
    assert outcomes["hang"].hung and outcomes["crash"] == Lost("reading it crashed the decoder")
    assert "ZeroDivisionError" in outcomes[0].cause
    assert set(psutil.Process().children()) <= set(before)


def test_an_error_of_the_whole_run_ends_it():
    with pytest.raises(SetupError, match="nothing can work"):
        list(map_in_processes(misbehave, ["fatal"], workers=1))


def test_work_in_flight_is_bounded():
    items = iter(range(1, 1000))
    outcomes = map_in_processes(misbehave, items, workers=1)
    next(outcomes)
    outcomes.close()
    assert next(items) <= 4


def test_a_file_that_hung_is_tried_again_only_on_request(home, music, made_model, monkeypatch):
    library = Library()
    with monkeypatch.context() as patch:
        patch.setattr("taalash.library.scan.Analyst", HangingAnalyst)
        report = library.scan(music, made_model, options=ScanOptions(workers=2, timeout=3))
    assert counts(report) == {"tracks": 4, "decoded": 3, "failed": 1}
    assert counts(library.scan(music)) == {"tracks": 4, "unchanged": 3, "failed": 1}
    assert counts(library.scan(music, options=ScanOptions(retry=True))) == {"tracks": 4, "unchanged": 3, "decoded": 1}
