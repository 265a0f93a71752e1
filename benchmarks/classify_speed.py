"""`taalash classify` against Essentia: whole processes, in one run, with no cached results.

python -m benchmarks.classify_speed
"""

from benchmarks.common import TAALASH, measure, parser, print_table, songs, three_hours
from benchmarks.peer import essentia_command

MODELS = ("quick", "default")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--songs", type=int, default=8)
    options = arguments.parse_args()
    long, clip = songs(options.data, options.songs), [options.data / "gtzan" / "jazz" / "jazz.00001.mp3"]
    concert = three_hours(options.data)
    for model in MODELS:
        measure([*TAALASH, "classify", "-m", model, *clip])  # fetches the encoders, and warms the disk cache
    measure(essentia_command(clip))

    def rows():
        for name, files, flags, overlap in (
            (f"{len(long)} four-minute MP3s", long, [], True),
            ("The same, `--full`; Essentia without overlap", long, ["--full"], False),
            ("One 30 s clip", clip, [], True),
        ):
            peer = measure(essentia_command(files, overlap=overlap), repeats=3 if len(files) == 1 else 1)
            for model in MODELS:
                ours = measure([*TAALASH, "classify", "-m", model, *flags, *files], repeats=3)
                times = (f"{run.seconds / len(files):.2f} s" for run in (ours, peer))
                peaks = (f"{run.peak_mb:.0f} MB" for run in (ours, peer))
                yield name, f"`{model}`", *times, f"{peer.seconds / ours.seconds:.1f}", *peaks
        for model in MODELS:
            ours = measure([*TAALASH, "classify", "-m", model, "--full", concert])
            yield "Three hours, `--full`", f"`{model}`", f"{ours.seconds:.0f} s", "", "", f"{ours.peak_mb:.0f} MB", ""

    header = ("", "Model", "taalash, a file", "Essentia", "Times as fast", "taalash, peak", "Essentia, peak")
    print_table(header, rows())


if __name__ == "__main__":
    main()
