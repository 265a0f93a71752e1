"""The server on loopback: one clip against the Python call, 16 clients for a minute, and requests during training.

python -m benchmarks.web [--parts clip,load,training]
"""

import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import httpx
import psutil

import taalash
from benchmarks.common import fresh_home, parser, print_table
from benchmarks.web_common import milliseconds, served
from taalash.library import Library

CLIENTS = 16


def upload(client: httpx.Client, question: str, clip: Path) -> httpx.Response:
    return client.post(f"/api/{question}", files={"file": (clip.name, clip.read_bytes())})


def one_clip(home: Path, clips: list[Path]) -> None:
    """Medians over 20 clips. Both sides have their models loaded, and take turns."""
    calls: dict[str, Callable[[Path], object]] = {"classify": taalash.load_model().classify, "tala": taalash.find_tala}
    rows = []
    with served(home) as (client, _):
        for question, call in calls.items():
            pairs = [
                (milliseconds(partial(call, clip)), milliseconds(partial(upload, client, question, clip)))
                for clip in clips[:21]
            ]
            direct, served_ms = map(statistics.median, zip(*pairs[1:], strict=True))
            rows.append(
                (f"`POST /api/{question}`", f"{direct:.0f} ms", f"{served_ms:.0f} ms", f"{served_ms / direct:.2f}")
            )
    print_table(("A 30 s clip", "Python", "HTTP", "Ratio"), rows)


def tree_mb(server: psutil.Process) -> float:
    return sum(process.memory_info().rss for process in (server, *server.children(recursive=True))) / 2**20


def load(home: Path, clips: list[Path], seconds: int = 60) -> None:
    """Every fourth client asks for the tala. A refused client tries again after 0.1 s, not the second it is told."""

    def one_client(number: int) -> list[int]:
        statuses = []
        with httpx.Client(base_url=client.base_url, timeout=120, trust_env=False) as own:
            while time.monotonic() < end:
                clip = clips[(number + len(statuses)) % len(clips)]
                answer = upload(own, "classify" if number % 4 else "tala", clip)
                statuses.append(answer.status_code)
                if answer.status_code == 503:
                    assert "retry-after" in answer.headers, answer.text
                    time.sleep(0.1)
        return statuses

    with served(home) as (client, server), ThreadPoolExecutor(CLIENTS) as threads:
        end = time.monotonic() + seconds
        running = [threads.submit(one_client, number) for number in range(CLIENTS)]
        memory, pages = [], []
        while time.monotonic() < end:
            memory.append(tree_mb(server))
            pages.append(milliseconds(partial(client.get, "/api/tracks")))
            time.sleep(0.5)
        statuses = Counter(status for one in running for status in one.result())
    quarters = [max(memory[len(memory) * part // 4 : len(memory) * (part + 1) // 4]) for part in range(4)]
    print_table(
        (f"{CLIENTS} clients for {seconds} s", ""),
        [
            ("Answers", ", ".join(f"{count} with {status}" for status, count in sorted(statuses.items()))),
            ("Peak memory of server and workers, by quarter", ", ".join(f"{mb:.0f}" for mb in quarters) + " MB"),
            ("`GET /api/tracks` meanwhile", f"median {statistics.median(pages):.0f} ms, slowest {max(pages):.0f} ms"),
        ],
    )


def training(home: Path, clips: list[Path]) -> None:
    """The same requests before and during a job that decodes and learns every clip."""
    library = Library(home / "library")
    library.scan(clips)
    for clip in clips:
        library.set_label(clip, clip.parent.name)
    with served(home) as (client, _):
        requests = {f"`GET {address}`": partial(client.get, address) for address in ("/", "/api/tracks")}
        requests["`POST /api/classify`"] = partial(upload, client, "classify", clips[0])
        idle = {name: statistics.median(milliseconds(ask) for _ in range(5)) for name, ask in requests.items()}
        busy: dict[str, list[float]] = {name: [] for name in requests}
        began = time.monotonic()
        job = client.post("/api/models").json()
        while job["state"] == "running":
            for name, ask in requests.items():
                busy[name].append(milliseconds(ask))
            time.sleep(0.5)
            job = client.get("/api/job").json()
    assert job["state"] == "done", job
    print_table(
        (f"Training on {len(clips)} clips ({time.monotonic() - began:.0f} s)", "Idle", "Median", "Slowest"),
        [
            (name, *(f"{ms:.0f} ms" for ms in (idle[name], statistics.median(own), max(own))))
            for name, own in busy.items()
        ],
    )


def main() -> None:
    parts = {"clip": one_clip, "load": load, "training": training}
    arguments = parser(__doc__)
    arguments.add_argument("--parts", default=",".join(parts))
    options = arguments.parse_args()
    genres = sorted(folder for folder in (options.data / "gtzan").iterdir() if folder.is_dir())
    clips = [clip for genre in genres for clip in sorted(genre.glob("*.mp3"))[:6]]
    with tempfile.TemporaryDirectory() as folder:
        home = fresh_home(Path(folder))
        for name in options.parts.split(","):
            parts[name](home, clips)
            print()


if __name__ == "__main__":
    main()
