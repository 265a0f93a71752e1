"""Time and memory of `taalash scan` at 1,000 and 10,000 files, of scanning them again and of labelling them (Linux).

The files are 3 s cuts of the GTZAN clips, so that the index's share of the time is as large as it can be.

python -m benchmarks.library_scale
"""

import json
import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.common import TAALASH, measure, parser, print_table
from benchmarks.library_common import empty_home, recut
from taalash.core.storage import cache_dir


def watched_scan(folder: Path, model: str, home: str) -> tuple[float, float, dict]:
    """Seconds, the peak of all the processes' resident memory together in MB, and the report."""
    began, peak = time.perf_counter(), 0
    command = [*TAALASH, "scan", folder, "-m", model, "--format", "json"]
    environment = os.environ | {"TAALASH_HOME": home}
    with psutil.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as scan:
        while scan.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(process.memory_info().rss for process in (scan, *scan.children())))
            time.sleep(0.2)
        return time.perf_counter() - began, peak / 2**20, json.load(scan.stdout)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--clips", type=int, default=1000, help="files in the smaller scan, a tenth of the larger")
    options = arguments.parse_args()
    clips = sorted((options.data / "gtzan").glob("*/*.mp3"))[: options.clips]
    root = cache_dir("benchmarks", f"cuts-{len(clips)}")
    for cut in range(10):
        for clip in clips:
            recut(clip, root / str(cut) / clip.parent.name / f"{clip.stem}.{cut}.mp3", cut / 10, 0.1)

    def rows():
        for folder, model in ((root / "0", "default"), (root / "0", "quick"), (root, "quick")):
            with empty_home() as home:
                seconds, peak, report = watched_scan(folder, model, home)
                again = measure([*TAALASH, "scan", folder], repeats=3, TAALASH_HOME=home).seconds
                labelling = measure([*TAALASH, "label", folder, "--genre", "mine"], TAALASH_HOME=home).seconds
                size = Path(home, "library", "index.sqlite").stat().st_size
            count = report["tracks"]
            first = f"{seconds:.1f} s", f"{1000 * seconds / count:.1f} ms", f"{peak:.0f} MB"
            later = f"{again:.2f} s", f"{seconds / again:.0f}", f"{labelling:.2f} s", f"{size / 2**20:.0f} MB"
            yield count, model, report["decoded"], *first, *later

    titles = ("Files", "Model", "Decoded", "Scan", "A file", "All processes", "Rescan", "Times as fast", "`label`")
    print_table((*titles, "Index"), rows())


if __name__ == "__main__":
    main()
