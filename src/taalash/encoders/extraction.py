"""Everything that training and evaluation need from each file, decoded once and then cached."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias, cast

import numpy as np

from taalash.audio import Audio, AudioArray, AudioFile, fingerprint
from taalash.audio.base import joined
from taalash.audio.effects import augmented
from taalash.core.arrays import Floats, Ints
from taalash.core.errors import AudioError
from taalash.core.executors import map_in_threads
from taalash.core.progress import Progress, no_progress
from taalash.encoders import musicnn
from taalash.encoders.cache import Arrays, content_hash, entry_path, load_entry, store_entry
from taalash.encoders.listening import WHOLE_SECONDS, Window, every_window
from taalash.encoders.recipe import Recipe
from taalash.encoders.summary import Sound, Summary, summarise

_TAGS = ("artist", "album_artist", "album")
_WINDOWS_A_COPY = 5
_VERSION = 1  # of the cache; raise it when the same recipe comes to give other arrays


@dataclass(frozen=True)
class Recording:
    """A file as training sees it."""

    content: str
    summary: Summary
    peaks: Ints
    tags: dict[str, str]
    copies: Floats  # features of augmented versions, (copies, width)
    window_file: Path | None  # `mels` and `features` of each window, if the recipe has spectrograms


@dataclass(frozen=True)
class Job:
    """One file to decode. It and its outcome can be sent to another process."""

    path: Path
    content: str
    recipe: Recipe
    copies: int


Outcome: TypeAlias = tuple[Job, Arrays | AudioError]
# Runs the function over the jobs, in any order.
Mapper: TypeAlias = Callable[[Callable[[Job], Outcome], Iterable[Job]], Iterator[Outcome]]


def extract(
    paths: Sequence[Path],
    recipe: Recipe,
    *,
    copies: int = 0,
    progress: Progress = no_progress,
    mapper: Mapper = map_in_threads,
) -> list[Recording | AudioError]:
    """Each file's recording, or why it cannot be read. Each is cached as soon as it is done."""
    contents: list[str | AudioError] = []
    found: dict[str, Recording | AudioError] = {}
    jobs: dict[str, Job] = {}
    for path, content in zip(paths, map_in_threads(_hash_or_error, paths), strict=True):
        progress("Checking files", len(contents), len(paths))
        contents.append(content)
        if isinstance(content, str) and content not in found and content not in jobs:
            job = Job(path, content, recipe, copies)
            if arrays := load_entry(entry_of(job)):
                found[content] = _recording(job, arrays)
            else:
                jobs[content] = job
    if jobs:
        musicnn.prepare()
    for done, (job, outcome) in enumerate(mapper(run_job, jobs.values()) if jobs else (), start=1):
        if isinstance(outcome, AudioError):
            found[job.content] = outcome
        else:
            store_entry(entry_of(job), outcome)
            found[job.content] = _recording(job, outcome)
        progress("Listening", done, len(jobs))
    results = [content if isinstance(content, AudioError) else found[content] for content in contents]
    return [
        AudioError(result.cause, path) if isinstance(result, AudioError) else result
        for path, result in zip(paths, results, strict=True)
    ]


def _hash_or_error(path: Path) -> str | AudioError:
    try:
        return content_hash(path)
    except AudioError as error:
        return error


def entry_of(job: Job) -> Path:
    """Where the cache keeps what a job gives."""
    return entry_path(f"{_VERSION}-{job.recipe.key}-{job.copies}", job.content)


def _recording(job: Job, arrays: Arrays) -> Recording:
    summary = Summary(
        float(arrays["duration"]),
        cast(Sound, str(arrays["sound"])),
        arrays.get("pooled"),
        arrays.get("embedding"),
        warnings=tuple(arrays["warnings"].tolist()),
    )
    tags = dict(zip(_TAGS, arrays["tags"].tolist(), strict=True))
    window_file = entry_of(job) if "mels" in arrays else None
    return Recording(job.content, summary, arrays["peaks"], tags, arrays["copies"], window_file)


def run_job(job: Job) -> Outcome:
    """Decode one file."""
    try:
        with AudioFile(job.path) as file:
            return job, _arrays(file, job)
    except AudioError as error:
        return job, error


def _arrays(file: AudioFile, job: Job) -> Arrays:
    recipe, tags = job.recipe, file.tags
    audio: Audio = file
    if file.duration <= WHOLE_SECONDS - 1:  # a clip is decoded once, for the windows and the fingerprint
        audio = AudioArray(joined(file.stream(recipe.rate)), recipe.rate)
    heard: list[Window] = []
    summary = summarise(audio, recipe, heard=heard)
    arrays: Arrays = {
        "duration": np.array(file.duration),
        "sound": np.array(summary.sound),
        "peaks": fingerprint.fingerprint(audio.stream(fingerprint.RATE)),
        "tags": np.array([tags.get(name, "") for name in _TAGS]),
        "warnings": np.array(file.warnings, str),
        "copies": np.empty((0, 0), np.float32),
    }
    if summary.features is None or summary.embedding is None:
        return arrays
    rng = np.random.default_rng(int(job.content[:16], 16))
    copies = [row for _ in range(job.copies) for row in _copy(heard, recipe, rng)]
    arrays |= {
        "pooled": summary.features,
        "embedding": summary.embedding,
        "copies": np.array(copies, np.float32).reshape(len(copies), summary.features.size),
    }
    if recipe.spectrogram:
        arrays |= {"mels": np.array([w.mel for w in heard], np.float16), "features": recipe.encode(heard)}
    return arrays


def _copy(heard: list[Window], recipe: Recipe, rng: np.random.Generator) -> list[Floats]:
    """The features of a few windows after augmentation; none if nothing audible is left."""
    chosen = np.sort(rng.permutation(len(heard))[:_WINDOWS_A_COPY])
    samples = augmented(np.concatenate([heard[number].samples for number in chosen]), recipe.rate, rng)
    windows = list(filter(None, every_window(AudioArray(samples, recipe.rate), recipe.rate)))
    return [recipe.encode(windows).mean(axis=0)] if windows else []
