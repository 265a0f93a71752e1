"""Everything that training and evaluation need from each file, decoded once and then cached."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias, cast

import numpy as np

from taalash.audio import Audio, AudioArray, AudioFile, fingerprint
from taalash.audio.effects import augmented
from taalash.audio.framing import joined
from taalash.core.arrays import Floats, Ints
from taalash.core.errors import AudioError
from taalash.core.executors import map_in_threads
from taalash.core.progress import Progress, no_progress
from taalash.core.results import Sound
from taalash.encoders.base import Span
from taalash.encoders.cache import Arrays, content_hash, entry_path, load_entry, store_entry
from taalash.encoders.recipe import Recipe
from taalash.encoders.spectrogram import spectrogram
from taalash.encoders.summary import Summary, pool, summarise

_TAGS = ("artist", "album_artist", "album")
_SPANS_A_COPY = 5
_EMBEDDING = "embedding of "  # then the encoder's id
_VERSION = 2  # of the cache; raise it when the same recipe comes to give other arrays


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
        recipe.prepare()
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
    embeddings = {name.removeprefix(_EMBEDDING): row for name, row in arrays.items() if name.startswith(_EMBEDDING)}
    summary = Summary(
        float(arrays["duration"]),
        cast(Sound, str(arrays["sound"])),
        job.recipe.features(embeddings) if embeddings else None,
        embeddings,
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
    if file.duration <= recipe.sampling.whole_seconds - 1:  # a clip is decoded once, for spans and fingerprint
        audio = AudioArray(joined(file.stream(recipe.rate)), recipe.rate)
    heard: list[Span] = []
    summary = summarise(audio, recipe, heard=heard)
    arrays: Arrays = {
        "duration": np.array(file.duration),
        "sound": np.array(summary.sound),
        "peaks": fingerprint.fingerprint(audio.stream(fingerprint.RATE)),
        "tags": np.array([tags.get(name, "") for name in _TAGS]),
        "warnings": np.array(file.warnings, str),
        "copies": np.empty((0, 0), np.float32),
    }
    if summary.features is None:
        return arrays
    rng = np.random.default_rng(int(job.content[:16], 16))
    copies = [row for _ in range(job.copies) for row in _copy(heard, recipe, rng)]
    arrays |= {
        **{_EMBEDDING + name: row for name, row in summary.embeddings.items()},
        "copies": np.array(copies, np.float32).reshape(len(copies), summary.features.size),
    }
    if recipe.spectrogram:
        arrays |= {"mels": np.array(list(map(spectrogram, heard)), np.float16), "features": recipe.encode(heard)}
    return arrays


def _copy(heard: list[Span], recipe: Recipe, rng: np.random.Generator) -> list[Floats]:
    """The features of a few spans after augmentation; none if nothing audible is left."""
    chosen = np.sort(rng.permutation(len(heard))[:_SPANS_A_COPY])
    samples = augmented(np.concatenate([heard[number].samples for number in chosen]), recipe.rate, rng)
    recipe = replace(recipe, detector=replace(recipe.detector, threshold=0))  # they were music before
    spans = list(recipe.spans(AudioArray(samples, recipe.rate)))
    features = pool(spans, recipe).summary(recipe).features
    return [] if features is None else [features]
