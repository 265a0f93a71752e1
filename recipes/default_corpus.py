"""The recordings behind the built-in model `default` and the music gate, as encoder windows."""

import csv
import hashlib
import re
import subprocess
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import soxr

from recipes import made_noises
from taalash import demo
from taalash.audio import read_audio
from taalash.audio.effects import augmented
from taalash.core.arrays import Floats
from taalash.core.errors import AudioError
from taalash.core.storage import cache_dir
from taalash.encoders import musicnn
from taalash.encoders.cache import load_entry, store_entry
from taalash.encoders.windows import RATE, consecutive_windows, levelled, window_mel

NOT_MUSIC, UNLABELLED = "not_music", "unlabelled"

# Debian package -> the paths in it that hold no music
SOUND_PACKAGES = {
    "tuxpaint-stamps-default": r"^(?!.*(_desc|music|symbols|christmas|hanukkah|newyears)).*\.ogg$",
    "scratch": r"Sounds/(Human|Animal|Effects|Electronic)/.*\.(wav|mp3)$",
    "lincity-ng-data": r"sounds/.*\.wav$",
    "minetest-data": r"sounds/.*\.ogg$",
    "sound-theme-freedesktop": r"\.oga$",
}
# Debian package -> its speech, with a group that names the speaker
SPEECH_PACKAGES = {
    "tuxpaint-stamps-default": r"_desc_?(\w*)\.ogg$",
    "ktuberling-data": r"sounds/([^/]+)/.*\.(?:ogg|wav|opus)$",
    "pocketsphinx-testdata": r"data/(\w+)/.*\.wav$",
}


@dataclass(frozen=True)
class Item:
    """One recording. `group` never lies on both sides of a split; `copies` counts its augmented versions."""

    name: str
    label: str
    source: str
    group: str
    copies: int
    load: Callable[[], Floats]
    path: Path | None = None


def items(data: Path) -> list[Item]:
    """Everything that may be trained on. GTZAN's test rows are not among it."""
    whole = [*_labelled_music(data), *_other_music(data), *_real_noises(data), *_made_noises()]
    return [*whole, *(_fragment_of(item) for number, item in enumerate(whole) if number % 3 == 0)]


def embeddings(corpus: list[Item]) -> list[list[Floats]]:
    """For each item its versions, the clean one first, each (windows, 674). Cached."""
    musicnn.prepare()
    with ProcessPoolExecutor() as pool:
        return list(pool.map(_versions, corpus, chunksize=8))


def _rng(name: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(name.encode()))


def _versions(item: Item) -> list[Floats]:
    key = hashlib.sha256(f"{item.name} {item.copies}".encode()).hexdigest()
    path = cache_dir("recipes", "default") / f"{key}.npz"
    if not (stored := load_entry(path)):
        clean, rng = item.load(), _rng(item.name)
        # Indian musicians choose their own tonic, and sounds have no key, so their pitch may move further.
        speed = 0.06 if item.source == "gtzan" or item.source.startswith("western") else 0.2
        versions = [clean, *(augmented(clean, RATE, rng, speed=speed) for _ in range(item.copies))]
        stored = {str(number): _embedded(samples) for number, samples in enumerate(versions)}
        store_entry(path, stored)
    return list(stored.values())


def _embedded(samples: Floats) -> Floats:
    windows = [levelled(window) for window in consecutive_windows([samples])]
    return musicnn.embed(np.array([window_mel(window) for window in windows if window is not None]))


def _rows(manifest: Path) -> Iterator[tuple[dict[str, str], Path]]:
    with manifest.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            yield row, manifest.parent / row["path"]


def _file(path: Path, label: str, source: str, group: str, copies: int) -> Item:
    name = f"{source}/{path.parent.name}/{path.name}"
    return Item(name, label, source, group, copies, partial(read_audio, path, RATE), path)


def _labelled_music(data: Path) -> Iterator[Item]:
    for row, path in _rows(data / "gtzan" / "filtered.csv"):
        if row["split"] != "test":
            yield _file(path, row["label"], "gtzan", row["artist"].casefold() or path.name, 4)
    for row, path in _rows(data / "western" / "labels.csv"):
        yield _file(path, row["label"], f"western/{row['source']}", row["artist"].casefold() or path.name, 4)
    for row, path in _rows(data / "indian" / "labels.csv"):
        yield _file(path, row["label"], f"indian/{row['source']}", row["group"], 10)


def _other_music(data: Path) -> Iterator[Item]:
    melodies = sorted((data / "accompaniment").glob("*.opus"))
    for path in melodies:
        yield _file(path, "hindustani", "lehra", path.stem.split("-")[0], 3)
    for kit in sorted((data / "strokes").iterdir()):
        for number in range(20):
            name = f"tabla/{kit.name}/{number}"
            yield Item(name, "hindustani", "tabla", kit.name, 2, partial(_tabla, name, kit, melodies))
    # Few of the Hindustani clips have a drum and most Carnatic ones do, which must not be how they are told apart.
    kits = sorted((data / "strokes").iterdir())
    for number, (row, path) in enumerate(_rows(data / "indian" / "labels.csv")):
        if row["label"] == "hindustani":
            name = f"with tabla/{path.name}"
            load = partial(_with_tabla, name, path, kits[number % len(kits)])
            yield Item(name, "hindustani", "ragaveda with tabla", row["group"], 3, load)
        else:
            name = f"with northern accompanists/{path.name}"
            load = partial(_with_northern_accompanists, name, path, kits[number % len(kits)], melodies)
            yield Item(name, "hindustani", "made concert", row["group"], 3, load)
    for make, label in ((demo.dance_loop, "electronic"), (demo.keyboard_piece, "classical")):
        for seed in range(1000, 1015):  # the demo and the tests use low seeds
            name = f"made/{make.__name__}/{seed}"
            yield Item(name, label, "made music", name, 1, partial(_made_music, make, seed))


def _fragment_of(item: Item) -> Item:
    """For the gate alone: a clip shorter than a window, which is repeated to fill one or sits in silence."""
    name, label = f"fragment/{item.name}", NOT_MUSIC if item.label == NOT_MUSIC else UNLABELLED
    return Item(name, label, f"{item.source} fragment", item.group, 1, partial(_fragment, name, item.load))


def _fragment(name: str, load: Callable[[], Floats]) -> Floats:
    rng, samples = _rng(name), load()
    length = round(RATE * rng.uniform(1, 2.2))
    part = samples[rng.integers(max(1, len(samples) - length)) :][:length]
    return part if rng.random() < 0.7 else np.roll(np.pad(part, (0, 3 * RATE - len(part))), rng.integers(RATE // 2))


def _made_music(make: Callable[..., Floats], seed: int) -> Floats:
    return soxr.resample(make(9, seed=seed), demo.RATE, RATE)


def _tabla(name: str, kit: Path, melodies: list[Path]) -> Floats:
    """A repeating pattern of random strokes, under a melody half of the time."""
    rng, files = _rng(name), sorted(kit.glob("*/*"))
    pattern = [read_audio(files[i], RATE) for i in rng.integers(len(files), size=rng.integers(6, 17))]
    step = RATE * 60 / rng.uniform(80, 360)
    track = np.zeros(12 * RATE, np.float32)
    for count in range(int(len(track) / step)):
        stroke, span = pattern[count % len(pattern)], track[round(count * step) :]
        span[: len(stroke)] += stroke[: len(span)] / np.abs(stroke).max() * rng.uniform(0.5, 1)
    if melodies and rng.random() < 0.5:
        melody = np.resize(read_audio(melodies[rng.integers(len(melodies))], RATE), len(track))
        track += melody * track.std() / melody.std() * rng.uniform(0.3, 1.5)
    return track


def _with_tabla(name: str, path: Path, kit: Path) -> Floats:
    drums = _tabla(name, kit, [])
    melody = np.resize(read_audio(path, RATE), len(drums))
    return melody + drums * melody.std() / drums.std() * _rng(name).uniform(0.25, 0.9)


def _with_northern_accompanists(name: str, path: Path, kit: Path, melodies: list[Path]) -> Floats:
    """A Carnatic clip slowed down, under tabla and harmonium or sarangi.

    The Hindustani clips hold few concert voices, so without these every such voice would be called Carnatic.
    """
    rng, drums = _rng(name), _tabla(name, kit, [])
    voice = np.resize(soxr.resample(read_audio(path, RATE), RATE, RATE * rng.uniform(1.1, 1.4)), len(drums))
    sustained = [melody for melody in melodies if melody.stem.startswith(("harmonium", "sarangi", "esraj"))]
    melody = np.resize(read_audio(sustained[rng.integers(len(sustained))], RATE), len(drums))
    return voice + sum(part * voice.std() / part.std() * rng.uniform(0.3, 0.7) for part in (drums, melody))


def _unpacked(package: str) -> Path:
    """A Debian package's files, fetched and unpacked in the cache. Nothing is installed."""
    folder = cache_dir("recipes", "debian") / package
    if not folder.exists():
        subprocess.run(["apt-get", "download", package], cwd=folder.parent, check=True)
        subprocess.run(["dpkg", "-x", next(folder.parent.glob(f"{package}_*.deb")), folder], check=True)
    return folder


def _matching(package: str, pattern: str) -> Iterator[tuple[Path, re.Match[str]]]:
    folder = _unpacked(package)
    for path in sorted(folder.rglob("*")):
        if not path.is_symlink() and (match := re.search(pattern, str(path.relative_to(folder)))):
            yield path, match


def _real_noises(data: Path) -> Iterator[Item]:
    for path in sorted((data / "not-music").glob("*.opus")):
        yield _file(path, NOT_MUSIC, "not-music", path.name, 6)
    for package, pattern in SOUND_PACKAGES.items():
        for path, _ in _matching(package, pattern):
            name = f"{package}/{path.parent.name}/{path.name}"
            kind = re.sub(r"[\d.]+$", "", path.stem)
            yield Item(name, NOT_MUSIC, package, kind, 4, partial(_strung_together, name, [path]))
    for package, pattern in SPEECH_PACKAGES.items():
        speakers: dict[str, list[Path]] = {}
        for path, match in _matching(package, pattern):
            speakers.setdefault(match[1], []).append(path)
        for speaker, paths in speakers.items():
            for number in range(min(8, len(paths))):
                name = f"speech/{package}/{speaker}/{number}"
                yield Item(name, NOT_MUSIC, f"{package} speech", speaker, 2, partial(_strung_together, name, paths))


def _strung_together(name: str, paths: list[Path]) -> Floats:
    """Six seconds of short sounds with pauses between them."""
    rng, parts = _rng(name), []
    longest_pause = rng.uniform(0.05, 1.2 if len(paths) == 1 else 0.3)
    while sum(map(len, parts)) < made_noises.LENGTH:
        try:
            sound = read_audio(paths[rng.integers(len(paths))], RATE)
        except AudioError:
            sound = np.zeros(1, np.float32)
        loud = np.flatnonzero(np.abs(sound) >= 0.02 * np.abs(sound).max())
        pause = np.zeros(round(RATE * rng.uniform(0, longest_pause)), np.float32)
        parts += [sound[loud[0] : loud[-1] + 1], pause]
    return np.concatenate(parts)[: made_noises.LENGTH]


def _made_noises() -> Iterator[Item]:
    for make in (*made_noises.NOISES, made_noises.speech):
        for number in range(60):
            name = f"made/{make.__name__}/{number}"
            yield Item(name, NOT_MUSIC, "made noise", name, 1, partial(_made_noise, make, name))


def _made_noise(make: Callable[[np.random.Generator], Floats], name: str) -> Floats:
    sound = make(_rng(name))
    return (0.5 * sound / np.abs(sound).max()).astype(np.float32)
