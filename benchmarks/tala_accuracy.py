"""How often `taalash tala` is right on real recordings, and how often it names a tala where there is none.

python -m benchmarks.tala_accuracy [--data ../shared/data] [--parts theka melody concert none]
"""

from collections import Counter

import numpy as np

from benchmarks.common import parser, percent, print_table
from recipes import made_noises
from recipes.tala.sources import lehras, rows_of
from recipes.tala.studio import overlay
from taalash.audio import find_audio, read_audio
from taalash.core.executors import map_in_threads
from taalash.datasets.load import load_dataset
from taalash.evaluation.tala import read_annotation, timing_scores
from taalash.tala.drums import RATE
from taalash.tala.recognise import find_tala

HEADER = ("Recordings", "n", "Top-1", "Answered `ok`", "Wrong `ok`", "Tempo within 4 %", "Sam F-measure")


def hear(sources):
    return list(map_in_threads(lambda source: find_tala(source, sample_rate=RATE), sources))


def figures(title, pairs):
    right = [result.best == example.label for example, result in pairs]
    answered = np.array([result.status == "ok" for _, result in pairs])
    tempos, sams = timing_scores([read_annotation(e) for e, _ in pairs], [result for _, result in pairs])
    return (
        *(
            title,
            len(pairs),
            f"{percent(np.mean(right))} ({sum(right)})",
            answered.sum(),
            answered[~np.array(right)].sum(),
        ),
        f"{sum(tempos)} of {len(tempos)}" if tempos else "",
        f"{np.mean(sams):.3f}" if sams else "",
    )


def long_and_short(title, pairs):
    yield figures(title, [pair for pair in pairs if pair[0].fields["kind"] != "short"])
    yield figures(f"{title}, `short` rows", [pair for pair in pairs if pair[0].fields["kind"] == "short"])


def theka(data):
    examples = load_dataset(data / "tala/labels.csv").examples
    pairs = list(zip(examples, hear(example.path for example in examples), strict=True))
    sources = dict.fromkeys(example.fields["source"] for example in examples)
    by_source = (figures(name, [pair for pair in pairs if pair[0].fields["source"] == name]) for name in sources)
    print_table(HEADER, [*long_and_short("all sources", pairs), *by_source])
    for example, result in pairs:
        if result.best != example.label:
            print(f"missed {example.label}/{example.path.name}: {result.summary}")


def melody(data):
    examples = load_dataset(data / "tala/labels.csv").examples
    tunes = [read_audio(path, RATE) for path in lehras(data, for_training=False)]
    rows = []
    for decibels in (0, 6):
        mixes = (
            overlay(read_audio(example.path, RATE), tunes[number % len(tunes)], decibels=decibels)
            for number, example in enumerate(examples)
        )
        rows += long_and_short(f"melody at +{decibels} dB", list(zip(examples, hear(mixes), strict=True)))
    print_table(HEADER, rows)


def concert(data):
    rows = []
    for example in load_dataset(data / "tala/concert.csv").examples:
        result = find_tala(example.path)
        _, sams = timing_scores([read_annotation(example)], [result])
        rows.append((example.path.stem, example.label, result.summary, f"{sams[0]:.2f}" if sams else ""))
    print_table(("Excerpt", "Tala", "Answer", "Sam F-measure"), rows)


def none(data):
    rng = np.random.default_rng(1000)
    spoken = list(find_audio([data / "not-music"]))
    kinds = {
        "Western music": [row["path"] for row in rows_of(data / "western/labels.csv")],
        "Carnatic music": [row["path"] for row in rows_of(data / "indian/labels.csv") if row["label"] == "carnatic"],
        "lehras without drums": lehras(data, for_training=False),
        "speech and street sound": spoken,
        "the same, joined nine at a time": [
            np.concatenate([read_audio(path, RATE) for path in spoken[start : start + 9]])
            for start in range(0, len(spoken), 9)
        ],
        "made noise, looped to 24 s": [np.tile(make(rng), 4) for make in made_noises.NOISES * 6],
    }
    counts = {kind: Counter(result.status for result in hear(sources)) for kind, sources in kinds.items()}
    rows = (
        (kind, c.total(), f"{percent(c['ok'] / c.total())} ({c['ok']})", c["unsure"], c["no_tala"])
        for kind, c in counts.items()
    )
    print_table(("Sound", "n", "`ok`", "`unsure`", "`no_tala`"), rows)


def main():
    parts = {part.__name__: part for part in (theka, melody, concert, none)}
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    options = arguments.parse_args()
    for name in options.parts:
        parts[name](options.data)
        print()


if __name__ == "__main__":
    main()
