import shutil
import socket
import tempfile
import threading
import time
from contextlib import contextmanager

import httpx
import pytest

from taalash.library import Library
from taalash.tala.render import render_theka
from taalash.web.app import create_app
from taalash.web.server import listen, server_for
from taalash.web.settings import Settings
from tests.media import save

MARKUP = "<img src=x onerror=alert(1)>"
FORM_START = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.wav"\r\n\r\n'


@contextmanager
def serving(library, *, model=None, **settings):
    """A real server on a free loopback port, in a thread; yields a client of it."""
    server = server_for(create_app(library=library, model=model, settings=Settings(**settings)))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        try:
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                client.services = server.config.app.state.services
                yield client
        finally:
            server.should_exit = True
            thread.join(30)


def post(client, address, path, name=None, **options):
    return client.post(address, files={"file": (name or path.name, path.read_bytes())}, **options)


def begin_upload(client, length):
    """A connection on which an upload's headers have been sent, and little more."""
    connection = socket.create_connection((client.base_url.host, client.base_url.port), timeout=60)
    headers = f"Host: localhost\r\nContent-Type: multipart/form-data; boundary=x\r\nContent-Length: {length}"
    connection.sendall(f"POST /api/classify HTTP/1.1\r\n{headers}\r\n\r\n".encode() + FORM_START)
    return connection


def ids(library):
    """Each track's id by its file's name."""
    return {track.path.rpartition("/")[2]: track.id for track in library.find()}


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return outcome


def finished_job(client):
    return eventually(lambda: (job := client.get("/api/job").json())["state"] != "running" and job)


@pytest.fixture(scope="session")
def theka():
    return render_theka("jhaptaal", matras_per_minute=150, seconds=20, seed=5)


@pytest.fixture(scope="session")
def music(made_classes, theka, tmp_path_factory):
    """Four each of `dance0.wav` and `keyboard0.wav`, a theka that browsers cannot play, and two odd files."""
    root = tmp_path_factory.mktemp("music")
    for label in ("dance", "keyboard"):
        for number in range(4):
            shutil.copy(made_classes / label / f"{number}.wav", root / f"{label}{number}.wav")
    shutil.copy(made_classes / "dance" / "4.wav", root / f"{MARKUP}.wav")
    (root / "broken.mp3").write_text("a private note, not audio\n" * 50)
    save(root / "theka.aiff", theka.samples, theka.sample_rate, "pcm_s16be")
    return root


@pytest.fixture(scope="session")
def scanned(music, tmp_path_factory):
    """A library of `music`. Do not change it."""
    library = Library(tmp_path_factory.mktemp("library"))
    library.scan(music)
    return library


@pytest.fixture
def library(scanned, tmp_path):
    """A copy of `scanned` that a test may change."""
    return Library(shutil.copytree(scanned.folder, tmp_path / "library"))


@pytest.fixture(scope="session")
def client(scanned):
    """A client of one server over `scanned`, for the tests that change nothing."""
    with serving(scanned) as client:
        yield client


@pytest.fixture
def temporary_folder(tmp_path, monkeypatch):
    """Where the server puts its temporary files during this test."""
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    return tmp_path / "temporary"
