"""`taalash scan` of four-minute MP3s against Essentia, with one worker and two, and against decoding alone.

python -m benchmarks.library_scan
"""

import json
import time
from pathlib import Path

from benchmarks.common import TAALASH, measure, parser, print_table, songs
from benchmarks.library_common import empty_home, recut
from benchmarks.peer import essentia_command
from recipes.tala import sources
from taalash.audio import AudioFile, read_audio, write_audio
from taalash.core.executors.processes import map_in_processes
from taalash.core.storage import cache_dir
from taalash.encoders.recipe import Recipe

RECIPE = Recipe()


def decode_excerpts(path: Path) -> None:
    with AudioFile(path) as audio:
        for number in range(excerpts := RECIPE.sampling.excerpts):
            audio.excerpt((number + 0.5) * audio.duration / excerpts, RECIPE.detector.span_seconds, RECIPE.rate)


def decode_whole(path: Path) -> None:
    with AudioFile(path) as audio:
        for _ in audio.stream(RECIPE.rate):
            pass


def indian_songs(data: Path, count: int) -> list[Path]:
    """Four minutes each of a film song's or a bhajan's excerpt, repeated. A scan also looks for their talas."""
    folder, rate = cache_dir("benchmarks", f"indian-{count}"), 44_100
    clips = sources.songs(data, ("filmi", "bhajan"))
    files = [folder / f"{number:03}.mp3" for number in range(count)]
    for number, path in enumerate(files):
        if not path.exists():
            samples = read_audio(clips[number * len(clips) // count], rate)
            write_audio(path, samples, rate, bit_rate=192_000)
            path.write_bytes(path.read_bytes() * round(240 * rate / len(samples)))
        path.read_bytes()
    return files


def scan_seconds(folder: Path, count: int, model: str, workers: int) -> float:
    with empty_home() as home:
        options = ["-m", model, "--workers", str(workers), "--format", "json"]
        run = measure([*TAALASH, "scan", folder, *options], TAALASH_HOME=home)
    assert json.loads(run.stdout)["decoded"] == count
    return run.seconds / count


def pool_seconds(function, items: list) -> float:
    began = time.perf_counter()
    list(map_in_processes(function, items, workers=2))
    return (time.perf_counter() - began) / len(items)


def main() -> None:
    from benchmarks import library_scan as importable  # workers cannot load functions of `__main__`

    arguments = parser(__doc__)
    arguments.add_argument("--songs", type=int, default=160)
    arguments.add_argument("--peer-songs", type=int, default=4)
    options = arguments.parse_args()
    western, folder = songs(options.data, 8), cache_dir("benchmarks", f"scan-{options.songs}")
    files = [folder / f"{number:03}.mp3" for number in range(options.songs)]
    for number, path in enumerate(files):
        recut(western[number % 8], path, number / len(files))
        path.read_bytes()  # both programs read from memory
    indian = indian_songs(options.data, options.songs // 2)

    # Essentia's start-up would weigh on its few files, so it is taken off. taalash's stays in.
    start_up = measure(essentia_command([]), repeats=2).seconds
    seconds = {
        "Essentia": (measure(essentia_command(files[: options.peer_songs])).seconds - start_up) / options.peer_songs,
        "`scan`, two workers": scan_seconds(folder, len(files), "default", 2),
        "`scan` of Indian songs, with their talas": scan_seconds(indian[0].parent, len(indian), "default", 2),
        "`scan -m quick`, two workers": scan_seconds(folder, len(files), "quick", 2),
        "`scan -m quick`, one worker": scan_seconds(folder, len(files), "quick", 1),
        "Decoding the excerpts alone, two workers": pool_seconds(importable.decode_excerpts, files),
        "Decoding all of each file alone, two workers": pool_seconds(importable.decode_whole, files[:32]),
    }
    rows = [
        (name, f"{1000 * s:.0f} ms", f"{1 / s:.2f}", f"{seconds['Essentia'] / s:.1f}") for name, s in seconds.items()
    ]
    print_table(("", "A file", "Files a second", "Times Essentia"), rows)


if __name__ == "__main__":
    main()
