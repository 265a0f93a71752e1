"""The recordings, real and made, on which the later stages are fitted. No real one has a known tala."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from recipes.tala import sources
from recipes.tala.batches import make_each
from recipes.tala.cycles import USUAL_TALAS, choose_performance, own_talas
from recipes.tala.player import Player, invent_tala, invent_variant, practise
from recipes.tala.studio import draw
from taalash.audio import read_audio
from taalash.tala.onsets import Onsets
from taalash.tala.tradition import tradition_features
from taalash.theory.talas import TALAS

RENDERED, CONCERTS, TAKES = 400, 300, 160
TRADITION_OF_STYLE = {
    **dict.fromkeys(("hindustani", "raga excerpt", "made hindustani", "made khayal"), "hindustani"),
    **dict.fromkeys(("filmi", "punjabi", "devotional", "ghazal", "qawwali"), "song"),
    **dict.fromkeys(("carnatic", "thiruppugazh", "made carnatic"), "carnatic"),
}
"""Any further style, such as a Western genre, is `other`."""
STYLES_OF_SCORED_SINGERS = ("ghazal", "qawwali")
_STYLE_OF_SONGS = {"filmi": "filmi", "folk": "filmi", "punjabi": "punjabi", "sufi": "devotional"}
_STYLE_OF_SONGS |= {"hindustani": "hindustani", "dhun": "hindustani", "thiruppugazh": "thiruppugazh"}


def tradition_of(style):
    return style and TRADITION_OF_STYLE.get(style, "other")


class Case(NamedTuple):
    """A recording as the later stages see it. `truth` is its tala's name, "" for none, and None if it is not known."""

    name: str
    group: str
    style: str | None
    truth: str | None
    own: dict
    is_song: bool
    onsets: Onsets
    features: np.ndarray | None

    @property
    def tradition(self):
        return tradition_of(self.style)


def real_recordings(data):
    """Path, collection or artist, and style. Other music and Carnatic music are in no Hindustani tala."""
    tested = {row["path"].name for row in sources.rows_of(data / "tala/songs.csv")}
    for row in sources.rows_of(data / "indian/labels.csv"):
        yield row["path"], row["source"], "raga excerpt" if row["label"] == "hindustani" else "carnatic"
    for row in sources.rows_of(data / "indian-songs/labels.csv"):
        if row["label"] in _STYLE_OF_SONGS and row["path"].name not in tested:
            yield row["path"], row["group"], _STYLE_OF_SONGS[row["label"]]
    for row in sources.rows_of(data / "gtzan/filtered.csv"):
        if row["split"] == "train":
            yield row["path"], row["artist"], row["label"]
    for path in sources.lehras(data, for_training=True) + sources.stems(data):
        yield path, path.stem.split("-")[0], None
    for row in sources.western_clips(data, for_training=True):
        yield row["path"], row["artist"], row["label"]
    for row in sources.devotional(data, for_training=True):
        yield row["path"], row["group"], "devotional"
    for row in sources.rows_of(data / "indian-songs/labels.csv"):
        if row["label"] in STYLES_OF_SCORED_SINGERS and row["path"].name not in tested:
            yield row["path"], row["group"], row["label"]


def real_case(recording, detector, encoders):
    path, group, style = recording
    rate, tradition = detector.frontend.sample_rate, tradition_of(style)
    onsets = detector.detect([read_audio(path, rate)])
    features = next(tradition_features(onsets, rate, encoders)) if tradition else None
    truth = None if tradition in ("hindustani", "song") else ""
    return Case(path.name, group, style, truth, {}, tradition == "song", replace(onsets, excerpts=()), features)


def rendered_case(number, studio, detector, encoders):
    """Any performance that the windows were trained on, or a lesson, now through sound."""
    rng = np.random.default_rng((4, number))
    own = {f"own {index}": replace(tala, name=f"own {index}") for index, tala in enumerate(own_talas(rng))}
    tala, tempo, is_song, target = choose_performance(list(own.values()), rng)
    names = [*TALAS, *own]
    seconds = float(np.clip(rng.uniform(1.2, 4) * max(tala.matras % 100, 10) * 60 / tempo, 8, 45))
    played = Player(tala, tempo, rng, song=is_song).perform(seconds)
    is_lesson = not is_song and 60 < tempo < 140 and tala.matras < 17 and rng.random() < 0.3
    if is_lesson:
        speeds = np.repeat([1, 2, 2, 1] if rng.random() < 0.5 else [1, 1, 1], tala.matras * (1 + (tala.matras < 9)))
        tempos = tempo * speeds * np.linspace(1, rng.choice([1, 1.3]), len(speeds))
        played = practise(tala, tempos, rng, jitter_seconds=rng.uniform(0, 0.04), drop=rng.integers(2 * len(speeds)))
    drum = draw({"tabla": 5, "dholak": 5} if is_song else {"tabla": 9, "pakhawaj": 1}, rng)
    samples = studio.record(played, drum, rng, accompanied=1 if is_song else 0.2 if is_lesson else 0.6)
    onsets = detector.detect([samples])
    # A made song's accompaniment is any sound at all, so it says nothing of what songs are like.
    style = "made hindustani" if not is_song and number % 2 else None
    features = next(tradition_features(onsets, detector.frontend.sample_rate, encoders)) if style else None
    truth = names[target] if target < len(names) else ""
    return Case(f"made {number}", f"made {number}", style, truth, own, is_song, replace(onsets, excerpts=()), features)


def concert_case(number, studio, detector):
    """A free player's tabla, faint under real Hindustani music in a hall. One theka in six is not a known one."""
    rng = np.random.default_rng((9, number))
    tala = TALAS[draw(USUAL_TALAS, rng)]
    tempo = float(np.exp(rng.uniform(*np.log([max(45, tala.tempo[0]), tala.tempo[1]]))))
    if rng.random() < 1 / 6:
        tala = invent_tala(rng.integers(5, 17), rng)
    elif rng.random() < 0.6:
        tala = invent_variant(tala, rng)
    played = Player(tala, tempo, rng).perform(float(np.clip(rng.uniform(2, 6) * tala.matras * 60 / tempo, 12, 40)))
    onsets = replace(detector.detect([studio.record_concert(played, rng)]), excerpts=())
    name = f"made concert {number}"
    return Case(name, name, None, tala.name if tala.name in TALAS else "", {}, False, onsets, None)


def take_case(number, studio, detector):
    """A tabla alone: a player's own form of a known tala or, half the time, another theka as long as one."""
    rng = np.random.default_rng((10, number))
    known = TALAS[draw(USUAL_TALAS, rng)]
    tala = invent_tala(known.matras, rng) if number % 2 else invent_variant(known, rng)
    tempo = rng.uniform(max(60, known.tempo[0]), min(220, known.tempo[1]))
    played = practise(tala, np.full(min(64, rng.integers(2, 8) * tala.matras), tempo), rng)
    onsets = replace(detector.detect([studio.record(played, "tabla", rng, accompanied=0)]), excerpts=())
    name = f"made take {number}"
    return Case(name, name, None, "" if number % 2 else known.name, {}, False, onsets, None)


def rendered(case, count, detector, studio, folder, deadline):
    return make_each(lambda number: case(number, studio(), detector), range(count), folder, deadline, before=studio)


def all_cases(detector, encoders, studio, data, work, deadline):
    """The real recordings, then the made ones."""
    real = partial(real_case, detector=detector, encoders=encoders)
    cases = make_each(real, list(real_recordings(data)), work / "real", deadline)
    return cases + make_each(
        lambda number: rendered_case(number, studio(), detector, encoders),
        range(RENDERED),
        work / "made",
        deadline,
        before=studio,
    )
