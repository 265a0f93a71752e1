"""Questions about an uploaded recording. Nothing of it is kept."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Annotated, Any

from fastapi import APIRouter, Query, Request
from starlette.responses import Response, StreamingResponse

from taalash import __version__
from taalash.core.errors import AudioError
from taalash.core.results import Result
from taalash.tala.result import TalaResult
from taalash.theory.talas import TALAS
from taalash.web import schemas
from taalash.web.responses import Json
from taalash.web.services import Services, Shared
from taalash.web.uploads import TAKES_A_FILE, Upload, received

router = APIRouter(tags=["Identify"])
_UPLOADS = APIRouter(responses=schemas.refusals(400, 408, 413, 415))


@router.get("/about", response_model=schemas.About)
async def about(services: Shared) -> Response:
    """The version, the model in use, the upload limit and the talas' thekas."""
    model = services.hearing.model
    return Json(
        {
            "version": __version__,
            "model": {"name": Path(model.name).stem, "digest": model.card["digest"], "labels": model.labels},
            "max_upload_mb": services.settings.max_upload_mb,
            "talas": {name: tala.to_dict() for name, tala in TALAS.items()},
        }
    )


@_UPLOADS.post("/classify", response_model=schemas.GenreRow, openapi_extra=TAKES_A_FILE)
async def classify(
    request: Request,
    services: Shared,
    timeline: Annotated[bool, Query(description="Hear all of it, and add its `sections`.")] = False,
) -> Response:
    """The genre, as `taalash classify` gives it. For an unreadable file, 422 and a row whose status is `error`."""
    try:
        upload, row = await _ask(request, services, "classify", timeline)
    except AudioError as error:
        return _unreadable(Result.failed(error.path, error))
    return Json(row | {"path": upload.name})


@_UPLOADS.post("/tala", response_model=schemas.TalaRow, openapi_extra=TAKES_A_FILE)
async def tala(
    request: Request,
    services: Shared,
    matras: Annotated[bool, Query(description="Add the time of every matra to each section.")] = False,
) -> Response:
    """The tala, as `taalash tala` gives it. For an unreadable file, 422 and a row whose status is `error`."""
    try:
        upload, row = await _ask(request, services, "tala", matras)
    except AudioError as error:
        return _unreadable(TalaResult.failed(error.path, error))
    return Json(row | {"path": upload.name})


@_UPLOADS.post("/waveform", response_model=schemas.Waveform, openapi_extra=TAKES_A_FILE)
async def waveform(request: Request, services: Shared) -> Response:
    """The outline of the sound."""
    return Json((await _ask(request, services, "waveform"))[1])


@_UPLOADS.post("/convert", response_class=Response, responses=schemas.a_file("audio/flac"), openapi_extra=TAKES_A_FILE)
async def convert(request: Request, services: Shared) -> Response:
    """The recording as mono FLAC, for a browser that cannot play it as it is."""

    def converted(source: Path) -> IO[bytes]:
        target = source.with_name("converted.flac")
        services.hearing.ask("convert", str(source), target)
        nameless = tempfile.TemporaryFile()  # noqa: SIM115 - it outlives the upload's folder, until it is sent
        with target.open("rb") as file:
            shutil.copyfileobj(file, nameless)
        return nameless

    with services.decoding.place():
        async with received(request) as upload:
            file = await services.decoding.in_turn(lambda: converted(upload.path))
    return StreamingResponse(_chunks(file), media_type="audio/flac", headers={"Content-Length": str(file.tell())})


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(2**20):
            yield chunk


async def _ask(request: Request, services: Services, method: str, *arguments: Any) -> tuple[Upload, dict[str, Any]]:
    """The place is taken before the body is read, so that a busy server stores nothing more."""
    with services.decoding.place():
        async with received(request) as upload:
            return upload, await services.hear(request, method, str(upload.path), *arguments)


def _unreadable(result: Result | TalaResult) -> Response:
    return Json(result.to_dict() | {"detail": result.error}, 422)


router.include_router(_UPLOADS)
