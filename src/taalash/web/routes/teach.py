"""Giving labels, training on them, and choosing the model."""

from fastapi import APIRouter
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response

from taalash.core.errors import DatasetError
from taalash.theory.vocabulary import known_names
from taalash.web import schemas
from taalash.web.jobs import Job
from taalash.web.responses import Json, download
from taalash.web.services import Services, Shared, TrackId

router = APIRouter(tags=["Teach"])
# A report is one file with its styles and plots inside, and runs no script.
_REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"


@router.put("/tracks/{id}/label", response_model=schemas.TrackRow, responses=schemas.refusals(400, 404, 408, 413))
async def give_label(services: Shared, id: TrackId, given: schemas.GivenLabel) -> Response:
    """Give a track, and its copies, a person's label."""
    return await services.reading.run(lambda: _labelled(services, id, given.label))


@router.delete("/tracks/{id}/label", response_model=schemas.TrackRow, responses=schemas.refusals(404))
async def remove_label(services: Shared, id: TrackId) -> Response:
    """Take a person's label away, so that the prediction shows again."""
    return await services.reading.run(lambda: _labelled(services, id, None))


def _labelled(services: Services, number: int, label: str | None) -> Response:
    return Json(services.library.set_label(services.track(number).id, label).to_dict())


@router.get("/labels", response_model=schemas.Labels)
async def labels(services: Shared) -> Response:
    """The labels given so far, and the vocabularies on offer."""

    def given() -> Response:
        from taalash.evaluation.teach import FEWEST_RECORDINGS  # slow to import, so neither at start nor in the loop

        offered = {"forms": known_names("form"), "genres": known_names("genre")}
        return Json({"counts": services.library.label_counts(), "fewest": FEWEST_RECORDINGS, **offered})

    return await services.reading.run(given)


@router.get("/labels/manifest", response_class=Response, responses=schemas.a_file("text/csv"))
async def manifest(services: Shared) -> Response:
    """The labels as a manifest that `taalash train` reads."""
    return download(await services.reading.run(services.library.labels_manifest), "labels.csv", "text/csv")


@router.get("/models", response_model=list[schemas.ModelRow])
async def models(services: Shared) -> Response:
    """The taught models, newest first, and the built-in ones."""
    return Json(await services.reading.run(services.shelf.describe))


@router.post("/models", response_model=Job, status_code=202, responses=schemas.refusals(409))
async def train(services: Shared) -> Response:
    """Begin to train a model on the labels. Follow it at `/api/job`."""

    def begin() -> Job:
        from taalash.evaluation.teach import FEWEST_RECORDINGS, lessons

        try:
            lessons(services.library.labels_dataset())  # too few labels are refused now, not in a failed job
        except DatasetError as error:
            raise DatasetError(
                f"training needs at least two labels with {FEWEST_RECORDINGS} recordings each"
            ) from error
        return services.jobs.start("train", str(services.shelf.new_path()))

    return Json((await services.reading.run(begin)).model_dump(), 202)


@router.post("/models/{name}/use", response_model=Job, status_code=202, responses=schemas.refusals(404, 409))
async def use(services: Shared, name: str) -> Response:
    """Begin to make this the model of the library and of uploads. Follow it at `/api/job`."""

    def begin() -> Job:
        if (source := services.shelf.sources().get(name)) is None:
            raise HTTPException(404, "there is no such model")
        return services.jobs.start("use", source, then=lambda: services.hearing.use(services.library.model()))

    return Json((await services.reading.run(begin)).model_dump(), 202)


@router.get(
    "/models/{name}/report", response_class=Response, responses=schemas.a_file("text/html") | schemas.refusals(404)
)
async def report(services: Shared, name: str) -> Response:
    """A taught model's report, from held-out groups of recordings."""
    if (path := services.shelf.report(name)) is None:
        raise HTTPException(404, "there is no such report")
    return FileResponse(path, media_type="text/html", headers={"Content-Security-Policy": _REPORT_POLICY})


@router.get("/job", response_model=Job)
async def job(services: Shared) -> Response:
    """The progress or the outcome of the latest job."""
    return Json(services.jobs.latest.model_dump())


@router.delete("/job", status_code=204, responses=schemas.refusals(409))
async def stop_job(services: Shared) -> Response:
    """Stop training. The recordings heard so far stay in the cache."""
    if services.jobs.latest.state == "running" and services.jobs.latest.kind == "use":
        raise HTTPException(409, "a change of model runs to its end, so that every track has the same one")
    services.jobs.stop()
    return Response(status_code=204)
