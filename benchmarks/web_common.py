"""What the web benchmarks share: a server in a process of its own, and a browser."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
from playwright.sync_api import Browser, sync_playwright

from benchmarks.common import TAALASH

_OFFLINE = ("--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update")


@contextmanager
def served(home: Path, *arguments: str) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    """`taalash serve` on a free loopback port: a client of it, and its process."""
    command = [*TAALASH, "serve", "--port", "0", *arguments]
    environment = os.environ | {"TAALASH_HOME": str(home)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = server.stderr.readline().split()[3]
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                client.get("/api/about").raise_for_status()
                yield client, psutil.Process(server.pid)
        finally:
            server.send_signal(signal.SIGINT)
            server.communicate()


@contextmanager
def chromium(*flags: str) -> Iterator[Browser]:
    """The `chromium` on PATH, headless and asking nothing of the internet."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[*_OFFLINE, *flags])
        yield browser
        browser.close()


def milliseconds(action: Callable[[], object]) -> float:
    """How long `action` takes. If it gives a response, that must be a success."""
    began = time.perf_counter()
    outcome = action()
    elapsed = time.perf_counter() - began
    if isinstance(outcome, httpx.Response):
        outcome.raise_for_status()
    return 1000 * elapsed
