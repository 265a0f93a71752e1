"""The shapes of requests and answers, for the OpenAPI document. The answers themselves are the library's rows."""

from typing import Any

from pydantic import BaseModel, Field

from taalash.core.results import Status
from taalash.library import Order, Query
from taalash.library.labels import LONGEST_LABEL
from taalash.tala.result import Cycle
from taalash.web.services import LARGEST_ID

_MEANINGS = {
    400: "The request is malformed.",
    401: "The token is missing or wrong.",
    403: "The request comes from another site or machine.",
    404: "There is no such track, file or model.",
    408: "The sender stalled.",
    409: "Another job is running.",
    413: "The body is too large.",
    415: "The body is not a multipart form.",
    422: "The recording or a value is unusable.",
    503: "The server is busy, or cannot use its library or disk.",
}


class Refusal(BaseModel):
    detail: str = Field(description="The cause, in plain words.")


def refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that may refuse in these ways."""
    return {status: {"model": Refusal, "description": _MEANINGS[status]} for status in statuses}


def a_file(*media_types: str) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that answers with a file."""
    return {200: {"content": {media_type: {} for media_type in media_types}}}


class _Recording(BaseModel):
    path: str
    duration: float | None = Field(description="Seconds.")
    error: str | None


class _Genre(BaseModel):
    status: Status
    label: str | None = Field(description="Set only when `status` is `ok`.")
    scores: dict[str, float] | None = Field(description="Every label of the model, best first; they sum to 1.")
    family: str | None = Field(description="The narrowest group of genres that the answer is sure of.")


class _Tala(BaseModel):
    status: Status
    label: str | None
    scores: dict[str, float] | None
    confidence: float | None = Field(description="The probability that the best guess is right.")
    matras: int | None = Field(description="The length of the cycle.")
    matras_per_minute: float | None
    laya: str | None
    sam_times: list[float] = Field(description="Seconds.")
    cycles: list[Cycle]
    reason: str | None = Field(description="Why the answer is `unsure`.")


class GenreSection(_Genre):
    start: float
    end: float


class GenreRow(_Genre, _Recording):
    warnings: list[str]
    sections: list[GenreSection] = Field([], description="Only in a timeline.")


class TalaSection(_Tala):
    start: float
    end: float
    matra_times: list[float] = Field([], description="Seconds. Only with `matras`.")
    matra_numbers: list[int] = Field([], description="The place of each in the cycle; 1 is sam.")


class TalaRow(_Tala, _Recording):
    family: None
    warnings: list[str]
    sections: list[TalaSection]


class Waveform(BaseModel):
    duration: float
    peaks: list[float] = Field(description="The loudest sample of each equal stretch, from 0 to 1.")
    browser_plays: bool = Field(description="Whether browsers play the file as it is.")


class Theka(BaseModel):
    vibhags: list[list[str]] = Field(description="A bol a matra. `-` is a rest, and a dot joins bols in one matra.")
    tali: list[int]
    khali: list[int]


class TrackRow(_Genre, _Recording):
    id: int
    confidence: float | None
    given_label: str | None = Field(description="A person's label, which `status` and `label` follow.")
    prediction: str | None
    tala: str | None
    matras_per_minute: float | None
    title: str | None
    artist: str | None
    album: str | None
    recording: str | None = Field(description="Equal for copies.")
    similarity: float | None


class TrackPage(BaseModel):
    total: int
    tracks: list[TrackRow]


class Contents(BaseModel):
    tracks: int
    genres: dict[str, int]
    talas: dict[str, int]


class Selection(BaseModel):
    """Which tracks are wanted, and in what order."""

    text: str = Field("", max_length=500, description="Words in the path, title, artist or album.")
    genre: list[str] = Field([], max_length=100)
    tala: list[str] = Field([], max_length=100)
    status: list[Status] = Field([], max_length=100)
    min_tempo: float | None = Field(None, ge=0, le=10_000, description="Matras a minute.")
    max_tempo: float | None = Field(None, ge=0, le=10_000)
    min_confidence: float | None = Field(None, ge=0, le=1)
    max_confidence: float | None = Field(None, ge=0, le=1)
    labelled: bool | None = Field(None, description="By a person.")
    order: Order = Order.path
    similar_to: int | None = Field(None, ge=1, le=LARGEST_ID, description="The 50 nearest to this track instead.")

    def query(self) -> Query:
        """The library's form of the filters."""
        plain = {"text", "min_tempo", "max_tempo", "min_confidence", "max_confidence", "labelled"}
        return Query(
            genres=self.genre or (), talas=self.tala or (), statuses=self.status or (), **self.model_dump(include=plain)
        )


class PageOfSelection(Selection):
    limit: int = Field(50, ge=1, le=500)
    offset: int = Field(0, ge=0, le=LARGEST_ID)


class GivenLabel(BaseModel):
    label: str = Field(min_length=1, max_length=LONGEST_LABEL, description="`other` means none of the genres.")


class Labels(BaseModel):
    counts: dict[str, int] = Field(description="The recordings that were given each label.")
    fewest: int = Field(description="A label with fewer recordings is left out of training.")
    forms: list[str] = Field(description="The eleven light classical forms.")
    genres: list[str] = Field(description="Indian genres.")


class Figures(BaseModel):
    n: int
    accuracy: float
    accuracy_interval: tuple[float, float]
    macro_f1: float


class ModelRow(BaseModel):
    name: str
    path: str | None = Field(description="The file of a taught model, for `-m`.")
    digest: str
    labels: list[str]
    has_report: bool
    figures: Figures | None = Field(description="Of a taught model, on held-out groups.")
    notes: list[str]


class ModelInUse(BaseModel):
    name: str
    digest: str
    labels: list[str]


class About(BaseModel):
    version: str
    model: ModelInUse = Field(description="The model that answers for uploads.")
    max_upload_mb: int
    talas: dict[str, Theka]
