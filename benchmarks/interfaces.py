"""Each feature through each interface, on a small and a large input, beside the least that it could cost.

python -m benchmarks.interfaces [recordings] [collections]

The command line and beets are whole processes. Python is a call in a process that has its models loaded, and HTTP a
request to a server that has. Nothing is cached, but for the files in the system's memory.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

import httpx
from mutagen.id3 import ID3, TALB, TIT2, TPE1

import taalash
from benchmarks import decoding
from benchmarks.common import TAALASH, measure, print_table, run_parts, songs
from benchmarks.library_common import empty_home, recut
from benchmarks.web_common import milliseconds, served
from taalash.audio import AudioFile
from taalash.library import Library, tags

ALBUM_TRACKS = 10
# A feature's command, call and route, and what it must decode.
FEATURES = {
    "classify": (["classify"], taalash.classify, "/api/classify", decoding.excerpts),
    "embed": (["embed", "-o", "rows.npz"], lambda path: taalash.embed([path]), None, decoding.excerpts),
    "classify --full": (["classify", "--full"], partial(taalash.classify, full=True), None, decoding.whole),
    "classify --timeline": (
        ["classify", "--timeline"],
        taalash.timeline,
        "/api/classify?timeline=true",
        decoding.whole,
    ),
    "tala": (["tala"], taalash.find_tala, "/api/tala", decoding.whole),
}
# What decodes a whole file is timed on the song, and on one of the long files.
LONG_FILE = {"classify --full": ".flac", "classify --timeline": ".m4a", "tala": ".mkv", "embed": ".flac"}


def seconds(action: Callable[[], object] | None) -> str:
    return f"{milliseconds(action) / 1000:.2f} s" if action else ""


def recordings(data: Path) -> None:
    files = decoding.recordings(data)
    song = next(iter(files.values()))

    def command(words: list[str], path: Path) -> str:
        with empty_home() as home:
            words = [Path(home, word) if word.endswith(".npz") else word for word in words]
            return f"{measure([*TAALASH, *words, path], TAALASH_HOME=home).seconds:.2f} s"

    def upload(client: httpx.Client, route: str, path: Path) -> httpx.Response:
        with path.open("rb") as file:
            return client.post(route, files={"file": file})

    def decode(work: Callable[[AudioFile], None], path: Path) -> None:
        with AudioFile(path) as file:
            work(file)

    def rows(client: httpx.Client) -> Iterator[tuple[str, ...]]:
        clip = data / "gtzan" / "jazz" / "jazz.00001.mp3"
        for feature, (words, call, route, floor) in FEATURES.items():
            call(clip)
            if route:
                upload(client, route, clip)
            for name, path in files.items():
                if path == song or LONG_FILE.get(feature, path.suffix) == path.suffix:
                    actions = partial(call, path), route and partial(upload, client, route, path)
                    times = map(seconds, (*actions, partial(decode, floor, path)))
                    yield f"`{feature}`", name, command(words, path), *times

    with (
        empty_home() as home,
        patch.dict(os.environ, TAALASH_HOME=home),
        served(Path(home), "--max-upload-mb", "1024") as (client, _),
    ):
        print_table(("Feature", "Input", "Command", "Python", "HTTP", "Decoding, one core"), rows(client))


def make_albums(data: Path, folder: Path, count: int) -> None:
    """Albums of four-minute MP3s that all differ."""
    sources = songs(data, 8)
    for album in range(count):
        for track in range(ALBUM_TRACKS):
            path = folder / f"Album {album}" / f"{track}.mp3"
            recut(sources[album % 8], path, (album * ALBUM_TRACKS + track) / (count * ALBUM_TRACKS))
            tag = ID3()
            for frame, text in ((TIT2, f"Song {track}"), (TALB, f"Album {album}"), (TPE1, f"Artist {album}")):
                tag.add(frame(text=text))
            tag.save(path)


def by_command(home: Path, music: Path) -> dict[str, Callable[[], object]]:
    def run(*words: str | Path) -> Callable[[], object]:
        return partial(measure, [*TAALASH, *words], TAALASH_HOME=str(home))

    def extend() -> None:
        run("labels", "-o", home / "mine.csv")()
        run("train", home / "mine.csv", "--extend", "default", "-o", home / "mine.taalash")()

    return {
        "scan": run("scan", music),
        "label --from-tags --from-names": run("label", music, "--from-tags", "--from-names"),
        "tag": run("tag", music),
        "tag --write": run("tag", music, "--write"),
        "undo": run("undo"),
        "label --genre": run("label", music, "--genre", "mine"),
        "train --extend": extend,
        "scan -m": run("scan", music, "-m", home / "mine.taalash"),
    }


def by_python(home: Path, music: Path) -> dict[str, Callable[[], object]]:
    library = Library()
    return {
        "scan": partial(library.scan, music),
        "label --from-tags --from-names": lambda: list(library.proposals(music)),
        "tag": lambda: list(tags.tag(library, music)),
        "tag --write": lambda: list(tags.tag(library, music, write=True)),
        "undo": lambda: list(tags.undo(library)),
        "label --genre": partial(library.label, music, genre="mine"),
        "train --extend": lambda: taalash.train(library.labels_dataset(), home / "mine.taalash", extend="default"),
        "scan -m": partial(library.use_model, home / "mine.taalash"),
    }


def by_http(client: httpx.Client) -> dict[str, Callable[[], object]]:
    latest = {}

    def job(start: str, follow: str, **options) -> None:
        client.post(f"/api/{start}", **options).raise_for_status()
        while (state := client.get(f"/api/{follow}").json())["state"] == "running":
            time.sleep(0.02)
        assert state["state"] == "done", state
        latest.update(state)

    def label() -> None:
        for track in Library().find():
            client.put(f"/api/tracks/{track.id}/label", json={"label": "mine"}).raise_for_status()

    return {
        "label --from-tags --from-names": partial(client.get, "/api/proposals"),
        "tag": partial(job, "tags/preview", "tags"),
        "tag --write": lambda: job("tags/write", "tags", json={"plan": latest["plan"]}),
        "undo": partial(job, "tags/undo", "tags"),
        "label --genre": label,
        "train --extend": partial(job, "models?extend=true", "job"),
        "scan -m": lambda: job(f"models/{latest['model']}/use", "job"),
    }


def by_beets(home: Path, music: Path) -> dict[str, Callable[[], object]]:
    settings = {"plugins": ["taalash"], "library": str(home / "beets.db"), "import": {"copy": False, "write": False}}
    (home / "config.yaml").write_text(json.dumps(settings))

    def run(*words: str | Path) -> Callable[[], object]:
        return partial(measure, [sys.executable, "-m", "beets", *words], BEETSDIR=str(home))

    return {"scan": run("import", "--noautotag", music), "tag": run("taalash", "--pretend")}


def collections(data: Path) -> None:
    def timed(actions: dict[str, Callable[[], object]]) -> dict[str, str]:
        return {feature: seconds(action) for feature, action in actions.items()}

    def rows() -> Iterator[tuple[str, ...]]:
        for albums in (1, 20):
            columns = []
            with empty_home() as folder:
                make_albums(data, music := Path(folder, "music"), albums)
                for interface in (by_command, by_python, by_http, by_beets):
                    with empty_home() as home, patch.dict(os.environ, TAALASH_HOME=home):
                        if interface is by_http:
                            Library().scan(music)
                            with served(Path(home)) as (client, _):
                                columns.append(timed(by_http(client)))
                        else:
                            columns.append(timed(interface(Path(home), music)))
            for feature in columns[0]:
                yield f"`{feature}`", str(albums * ALBUM_TRACKS), *(column.get(feature, "") for column in columns)

    print_table(("Feature", "Songs", "Command", "Python", "HTTP", "beets"), rows())
    for name, words in (
        ("taalash", [*TAALASH, "find", "-n", "1"]),
        ("beets", [sys.executable, "-m", "beets", "version"]),
    ):
        with empty_home() as home:
            print(f"Start-up of {name}: {measure(words, repeats=3, TAALASH_HOME=home, BEETSDIR=home).seconds:.2f} s")


if __name__ == "__main__":
    run_parts(__doc__, recordings, collections)
