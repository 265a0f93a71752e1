"""What a worker does with one file. It touches no store, so it may run on another machine."""

from dataclasses import dataclass, field, replace

from taalash.audio.identity import IdentifiedFile
from taalash.core.errors import AudioError
from taalash.core.results import Result
from taalash.encoders.summary import Summary
from taalash.genre.model import Model
from taalash.library.places import Stamp

_LONGEST_TAG = 300


@dataclass(frozen=True)
class Job:
    """One file. If it turns out to hold a `known` recording it is not decoded."""

    path: str
    stamp: Stamp
    known: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Analysis:
    """`summary` and `result` are None for a known recording."""

    recording: str
    tags: dict[str, str | None] = field(default_factory=dict)
    summary: Summary | None = None
    result: Result | None = None


@dataclass(frozen=True)
class Analyst:
    """Analyses files with one model."""

    model: Model

    def __call__(self, job: Job) -> Analysis | AudioError:
        try:
            with IdentifiedFile(job.path) as file:
                tags = {name: file.tags.get(name, "")[:_LONGEST_TAG] or None for name in ("title", "artist", "album")}
                analysis = Analysis(file.recording, tags)
                if analysis.recording in job.known:
                    return analysis
                summary = self.model.summarise(file)
                return replace(analysis, summary=summary, result=self.model.answer(summary))
        except AudioError as error:
            return error
