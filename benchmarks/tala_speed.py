"""Time and peak memory of `taalash tala`, from process start to exit.

python -m benchmarks.tala_speed [--data ../shared/data]
"""

import json

import numpy as np

from benchmarks.common import TAALASH, measure, parser, print_table
from taalash.audio import read_audio, write_audio
from taalash.core.storage import cache_dir

RATE = 44_100


def recitals(data):
    """Five minutes of fast thekas, as an MP3 at 44.1 kHz, and its frames repeated for three hours."""
    short, long = (cache_dir("benchmarks") / f"tabla-{name}.mp3" for name in ("five-minutes", "three-hours"))
    if not long.exists():
        clips = [data / "tala" / name / "tablamachine-06.opus" for name in ("teentaal", "ektaal")]
        write_audio(
            short, np.concatenate([np.tile(read_audio(clip, RATE), 5) for clip in clips]), RATE, bit_rate=128_000
        )
        long.write_bytes(short.read_bytes() * 36)
    return short, long


def main():
    data = parser(__doc__).parse_args().data
    short, long = recitals(data)
    rows = []
    for title, path in (
        ("five-minute MP3", short),
        ("three-hour MP3", long),
        ("85 clips of up to 30 s", data / "tala"),
    ):
        run = measure([*TAALASH, "tala", path, "--format", "json"])
        heard = sum(row["duration"] for row in json.loads(run.stdout))
        rows.append((title, f"{run.seconds:.1f} s", f"{heard / run.seconds:.0f}", f"{run.peak_mb:.0f} MB"))
    print_table(("Input", "Time", "Times real time", "Peak memory"), rows)


if __name__ == "__main__":
    main()
