"""Browsing and playing the library. Files are reached by a track's id, and in no other way."""

import os
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response

from taalash.library import Track, m3u8
from taalash.web import playback, schemas
from taalash.web.responses import Json, download
from taalash.web.services import Services, Shared, TrackId

router = APIRouter(tags=["Library"], responses=schemas.refusals(404))
_SIMILAR = 50
_RANGES: dict[int | str, dict[str, Any]] = {
    206: {"description": "The range that was asked for."},
    400: {"description": "The range is malformed."},
    416: {"description": "The range lies beyond the file."},
}


@router.get("/library", response_model=schemas.Contents)
async def contents(services: Shared) -> Response:
    """How many tracks there are in all, in each genre and in each tala."""
    library = services.library
    return await services.reading.run(
        lambda: Json({"tracks": library.count(), "genres": library.genres(), "talas": library.talas()})
    )


@router.get("/tracks", response_model=schemas.TrackPage)
async def tracks(services: Shared, wanted: Annotated[schemas.PageOfSelection, Query()]) -> Response:
    """One page of the tracks that match. `order=doubt` puts the least certain first."""

    def page() -> Response:
        if wanted.similar_to:
            nearest = _similar(services, wanted.similar_to, wanted)
            total, found = len(nearest), nearest[wanted.offset :][: wanted.limit]
        else:
            total = services.library.count(wanted.query())
            found = services.library.find(wanted.query(), order=wanted.order, limit=wanted.limit, offset=wanted.offset)
        return Json({"total": total, "tracks": [track.to_dict() for track in found]})

    return await services.reading.run(page)


@router.get("/playlist", response_class=Response, responses=schemas.a_file("audio/x-mpegurl"))
async def playlist(services: Shared, wanted: Annotated[schemas.Selection, Query()]) -> Response:
    """All the tracks that match, as an M3U8 playlist of their paths."""

    def text() -> str:
        if wanted.similar_to:
            return m3u8(_similar(services, wanted.similar_to, wanted))
        return m3u8(services.library.each(wanted.query(), order=wanted.order))

    return download(await services.decoding.run(text), "taalash.m3u8", "audio/x-mpegurl")


def _similar(services: Services, number: int, wanted: schemas.Selection) -> list[Track]:
    return services.library.similar(services.track(number).id, wanted.query(), limit=_SIMILAR)


@router.get("/tracks/{id}", response_model=schemas.TrackRow)
async def track(services: Shared, id: TrackId) -> Response:
    """One track."""
    return await services.reading.run(lambda: Json(services.track(id).to_dict()))


@router.get(
    "/tracks/{id}/audio",
    response_class=Response,
    responses=schemas.a_file("audio/*") | _RANGES,
)
async def audio(
    request: Request,
    services: Shared,
    id: TrackId,
    convert: Annotated[bool, Query(description="Convert it even if most browsers play it.")] = False,
) -> Response:
    """The track's file, with range requests; as mono FLAC if browsers cannot play its format."""
    path, media_type = await services.reading.run(lambda: _sound(services, id))
    if media_type and not convert:
        return FileResponse(path, media_type=media_type)
    kept = await services.reading.run(lambda: playback.kept_path(path))
    if not kept.exists():
        kept = await _hear(request, services, id, "convert_and_keep")
    return FileResponse(kept, media_type="audio/flac")


@router.get("/tracks/{id}/waveform", response_model=schemas.Waveform)
async def track_waveform(request: Request, services: Shared, id: TrackId) -> Response:
    """The outline of the track's sound."""
    return Json(await _hear(request, services, id, "waveform"))


@router.get("/tracks/{id}/timeline", response_model=schemas.GenreRow)
async def track_timeline(request: Request, services: Shared, id: TrackId) -> Response:
    """The model's answer for the whole track, with its sections."""
    return Json(await _hear(request, services, id, "classify", True))


@router.get("/tracks/{id}/tala", response_model=schemas.TalaRow)
async def track_tala(request: Request, services: Shared, id: TrackId) -> Response:
    """The tala of the whole track, with the time of every matra."""
    return Json(await _hear(request, services, id, "tala", True))


def _sound(services: Services, number: int) -> tuple[str, str | None]:
    """A track's path and browser type. Whatever is at that path now is refused unless it is audio."""
    found = services.track(number)
    if found.error:
        raise HTTPException(422, found.error)
    if not os.path.isfile(found.path):
        raise HTTPException(404, "the track's file is gone; if it is on a drive, is that mounted?")
    return found.path, playback.browser_type(found.path)


async def _hear(request: Request, services: Services, number: int, method: str, *arguments: Any) -> Any:
    path, _ = await services.reading.run(lambda: _sound(services, number))
    with services.decoding.place():
        return await services.hear(request, method, path, *arguments)
