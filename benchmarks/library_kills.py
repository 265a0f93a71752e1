"""Kill `scan` and `tag --write` at random moments, and run them on a full disk; then check every file (Linux).

python -m benchmarks.library_kills
python -m benchmarks.library_kills --small-disk DIR    # an empty file system of 40 to 100 MB, which this fills
"""

import os
import shutil
import sqlite3
import subprocess
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from benchmarks.common import TAALASH, parser, print_table
from benchmarks.library_common import empty_home
from taalash.audio import read_audio
from taalash.core.executors import map_in_threads
from taalash.library import Library, tags
from tests.library import formats

_RATE = 48_000


class Trial:
    """A folder of every format, with lyrics and cover art, and a library for it."""

    def __init__(self, home: str, data: Path) -> None:
        self.home, self.music, self.library = home, Path(home, "music"), Library(Path(home, "library"))
        self.music.mkdir()
        clips = sorted((data / "gtzan").glob("*/*.mp3"))[::40]
        for number, (clip, suffix) in enumerate(zip(clips, list(formats.FORMATS) * 3, strict=False)):
            samples = read_audio(clip, _RATE)[: 4 * _RATE]
            formats.decorate(formats.encode(self.music / f"{number}.{suffix}", samples, _RATE, title=clip.stem))
        self.before = {path: (formats.packets(path), formats.all_tags(path)) for path in self.music.iterdir()}
        self.run("scan", self.music)
        self.answers = self._answers()

    def _answers(self) -> dict[str, tuple]:
        return {track.path: (track.label, track.scores) for track in self.library.find()}

    def start(self, *words: str | Path) -> subprocess.Popen:
        environment = os.environ | {"TAALASH_HOME": self.home}
        return subprocess.Popen([*TAALASH, *words], env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def run(self, *words: str | Path) -> int:
        process = self.start(*words)
        assert b"Traceback" not in (errors := process.communicate()[1]), errors.decode()
        return process.returncode

    def forget_tracks(self) -> None:
        for path in self.library.folder.glob("index.sqlite*"):
            path.unlink()

    def check_whole(self) -> None:
        for path, (sound, held) in self.before.items():
            assert formats.packets(path) == sound and formats.all_tags(path) >= held, path
        self.library.count()
        for path in self.library.folder.glob("*.sqlite"):
            with closing(sqlite3.connect(path)) as store:
                assert store.execute("PRAGMA integrity_check").fetchone() == ("ok",), path

    def finish_and_undo(self) -> None:
        """The next run completes the job, and undoing every run gives the first tags back."""
        assert self.run("tag", self.music, "--write", "--by", "track") == 0
        assert self._answers() == self.answers
        assert set(self.music.iterdir()) == set(self.before)
        for path, (label, _) in self.answers.items():
            assert formats.genres(path) == ([label] if label else []), path
        self.check_whole()
        while actions := {change.action for change in tags.undo(self.library)}:
            assert actions <= {"restored", "unchanged"}, actions
        assert all(formats.all_tags(path) == held for path, (_, held) in self.before.items())


def kill_often(data: Path, kills: int, seed: int) -> Counter[str]:
    """Each kill comes after a random wait from the moment the command starts to work, and must find it running."""
    rng, landed = np.random.default_rng(seed), Counter()
    with empty_home() as home:
        trial = Trial(home, data)
        while landed.total() < kills:
            command = "scan" if landed["scan"] < landed["tag"] else "tag"
            if command == "scan":
                trial.forget_tracks()
            for _ in range(min(5, kills - landed.total())):
                process = trial.start(command, trial.music, *["--write", "--by", "track"] * (command == "tag"))
                if command == "tag":
                    process.stdout.readline()
                done = trial.library.count()
                while (
                    command == "scan"
                    and process.poll() is None
                    and trial.library.count() == done
                    and rng.random() > 0.01
                ):
                    time.sleep(0.01)
                time.sleep(rng.uniform(0, 0.15))
                process.kill()
                process.communicate()
                trial.check_whole()
                if process.returncode >= 0:
                    break
                landed[command] += 1
            trial.finish_and_undo()
    return landed


def fill_disk(data: Path, disk: Path) -> Counter[int]:
    """Run both commands with ever more room, from none."""
    statuses = Counter()
    with empty_home(disk) as home:
        trial, filler = Trial(home, data), Path(home, "filler")
        for command in (["tag", trial.music, "--write", "--by", "track"], ["scan", trial.music]):
            if command[0] == "scan":
                trial.forget_tracks()
                trial.library.count()
            for room in (0, 20_000, 60_000, 150_000, 300_000, 600_000):
                with suppress(OSError), filler.open("wb", buffering=0) as file:
                    while True:
                        file.write(bytes(65_536))
                assert shutil.disk_usage(disk).free == 0
                os.truncate(filler, filler.stat().st_size - room)
                statuses[trial.run(*command)] += 1
                assert trial.run("find") == 0, "the index must open on a full disk"
                filler.unlink()
                trial.check_whole()
            trial.finish_and_undo()
    return statuses


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--kills", type=int, default=200)
    arguments.add_argument("--small-disk", type=Path)
    options = arguments.parse_args()
    if options.small_disk:
        if shutil.disk_usage(options.small_disk).total > 2**28:
            arguments.error("that file system is not small")
        print_table(("Exit status", "Runs on a full disk"), sorted(fill_disk(options.data, options.small_disk).items()))
    else:
        halves = map_in_threads(lambda seed: kill_often(options.data, options.kills // 2, seed), range(2))
        print_table(("Command", "Kills"), sum(halves, Counter()).items())
    print("No file was damaged, no tag was lost, the stores opened, and the next run finished the job.")


if __name__ == "__main__":
    main()
