"""Feature extraction on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from taalash.core.errors import AudioError
from taalash.core.executors.cluster import map_on_cluster
from taalash.encoders.extraction import Job, Mapper, Outcome


def cluster_mapper(address: str) -> Mapper:
    """The `mapper` for `train` that decodes on a scheduler's workers, which must see the files at the same paths."""

    def mapper(function: Callable[[Job], Outcome], jobs: Iterable[Job]) -> Iterator[Outcome]:
        located = (replace(job, path=job.path.absolute()) for job in jobs)
        for job, outcome in map_on_cluster(function, located, address=address):
            yield (job, AudioError(outcome.cause, job.path)) if isinstance(outcome, AudioError) else outcome

    return mapper
