import json
import socket
import subprocess
import sys
import time

import psutil
import pytest

import taalash
from taalash.core.errors import SetupError
from taalash.library import Library, ScanOptions

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(home, tmp_path):
    """A scheduler's address and its two worker processes, on loopback."""
    processes, contact = [], tmp_path / "scheduler.json"

    def start(*arguments):
        common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *common, "--scheduler-file", contact]
        processes.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path)
        with distributed.Client(scheduler_file=contact, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads(contact.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_result(cluster, made_classes, made_model, tmp_path, cli):
    address, workers = cluster
    orphans = []

    def kill_a_worker(stage, done, total):
        if (stage, done) == ("Scanning", 3):
            victim = max(workers, key=lambda worker: len(psutil.Process(worker.pid).children()))
            orphans.extend(psutil.Process(victim.pid).children())
            victim.kill()

    remote, local = Library(tmp_path / "remote"), Library(tmp_path / "local")
    report = remote.scan(made_classes, made_model, options=ScanOptions(cluster=address), progress=kill_a_worker)
    assert report == local.scan(made_classes, made_model) and report.decoded == 12
    assert [t.to_dict() | {"id": 0} for t in remote.find()] == [t.to_dict() | {"id": 0} for t in local.find()]
    assert orphans and not any(map(_is_at_work, orphans))

    [survivor] = (psutil.Process(worker.pid) for worker in workers if worker.poll() is None)
    assert not survivor.children()
    before, output = survivor.cpu_times().children_user, tmp_path / "remote.taalash"
    cli("train", made_classes.name, "-o", output, "--augment", "0", "--cluster", address, cwd=made_classes.parent)
    assert survivor.cpu_times().children_user > before
    song = made_classes / "dance" / "0.wav"
    assert taalash.classify(song, output).scores == pytest.approx(taalash.classify(song, made_model).scores)


def _is_at_work(process):
    for _ in range(100):
        if not process.is_running() or process.status() == psutil.STATUS_ZOMBIE:
            return False
        time.sleep(0.05)
    return True


def test_an_absent_scheduler_is_reported(home, music, monkeypatch):
    monkeypatch.setattr("taalash.core.executors.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(SetupError, match="no Dask scheduler answers"):
            Library().scan(music, options=ScanOptions(cluster=f"127.0.0.1:{closed.getsockname()[1]}"))
