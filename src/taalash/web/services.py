"""What the routes share."""

from typing import Annotated, Any, TypeAlias

import anyio
from fastapi import Depends, Path, Request
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from taalash.genre.model import Model
from taalash.library import Library, Track
from taalash.web.hearing import Hearing
from taalash.web.jobs import Jobs
from taalash.web.lanes import Lane
from taalash.web.settings import Settings
from taalash.web.shelf import Shelf

LARGEST_ID = 2**53


class Services:
    """One server's library, workers and lanes."""

    def __init__(self, library: Library, model: Model, settings: Settings) -> None:
        self.library, self.settings = library, settings
        self.hearing = Hearing(model, seconds=settings.work_seconds)
        self.jobs = Jobs(library.folder)
        self.shelf = Shelf(library.folder / "taught")
        self.decoding = Lane(at_once=settings.workers, waiting=settings.waiting)
        self.reading = Lane(at_once=4, waiting=60)

    def track(self, number: int) -> Track:
        """A track of the library, or 404. It blocks, so call it in a lane."""
        if track := self.library.get(number):
            return track
        raise HTTPException(404, f"there is no track {number} in the library")

    async def hear(self, request: Request, method: str, path: str, *arguments: Any) -> Any:
        """Ask a worker, for a caller who holds a place in `decoding`. A request that was given up is not worked on."""

        def work() -> Any:
            if anyio.from_thread.run(request.is_disconnected):
                raise ClientDisconnect
            return self.hearing.ask(method, path, *arguments)

        return await self.decoding.in_turn(work)

    def close(self) -> None:
        """Stop every process that was started."""
        self.jobs.stop()
        self.hearing.close()


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Shared: TypeAlias = Annotated[Services, Depends(_services)]
TrackId: TypeAlias = Annotated[int, Path(ge=1, le=LARGEST_ID, description="A track's `id`.")]
