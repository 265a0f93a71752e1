"""`taalash classify` against Essentia: whole processes, in one run, with no cached results.

python -m benchmarks.classify_speed
"""

from benchmarks.common import TAALASH, measure, parser, print_table, songs, three_hours
from benchmarks.peer import essentia_command


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--songs", type=int, default=8)
    options = arguments.parse_args()
    long, clip = songs(options.data, options.songs), [options.data / "gtzan" / "jazz" / "jazz.00001.mp3"]
    concert = three_hours(options.data)
    classify = (*TAALASH, "classify")
    measure([*classify, *clip])  # fetches the encoder, and warms the disk cache for both programs
    measure(essentia_command(clip))

    def rows():
        for name, files, flags, overlap in (
            (f"{len(long)} four-minute MP3s", long, [], True),
            ("The same, `--full`; Essentia without overlap", long, ["--full"], False),
            ("One 30 s clip", clip, [], True),
        ):
            ours = measure([*classify, *flags, *files], repeats=3)
            peer = measure(essentia_command(files, overlap=overlap), repeats=3 if len(files) == 1 else 1)
            times = (f"{run.seconds / len(files):.2f} s" for run in (ours, peer))
            yield name, *times, f"{peer.seconds / ours.seconds:.1f}", f"{ours.peak_mb:.0f} MB", f"{peer.peak_mb:.0f} MB"
        ours = measure([*classify, "--full", concert])
        yield "Three hours, `--full`", f"{ours.seconds:.0f} s", "", "", f"{ours.peak_mb:.0f} MB", ""

    print_table(("", "taalash, a file", "Essentia", "Times as fast", "taalash, peak", "Essentia, peak"), rows())


if __name__ == "__main__":
    main()
