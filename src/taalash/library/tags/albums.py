"""The tracks of an album lend each other evidence. `tag`, the web page and the beets plugin share this.

An album is taken to be of one of two kinds. In one, each track has the album's genre with a fixed probability and
is otherwise of any genre. In the other, the tracks have nothing to do with each other. The tracks' scores tell how
likely each kind is, and Bayes' rule then gives each track new scores.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

import numpy as np

from taalash.library.track import VARIOUS_ARTISTS, Track
from taalash.theory import genres
from taalash.theory.spelling import folded
from taalash.theory.vocabulary import OTHER

if TYPE_CHECKING:
    from taalash.core.results import Result

Basis: TypeAlias = Literal["label", "track", "album"]

MOST_TRACKS = 100  # a larger folder is a collection
_NO_ONE = frozenset(map(folded, ("", "unknown", "unknown artist", "<unknown>", "artist")))


@dataclass(frozen=True)
class Verdict:
    """One track's genre, if it is sure, and what that rests on: the user's label, its own sound, or its album's."""

    label: str | None
    family: str | None = None
    confidence: float | None = None
    scores: dict[str, float] | None = None  # the model's, for this track alone
    basis: Basis = "track"

    @classmethod
    def of(cls, answer: "Result | Track") -> "Verdict":
        """The verdict for a model's answer."""
        confidence = answer.scores[answer.label] if answer.scores and answer.label else None
        return cls(answer.label, answer.family, confidence, answer.scores)

    @classmethod
    def given(cls, label: str, scores: dict[str, float] | None = None) -> "Verdict":
        """The verdict for a track that the user labelled."""
        return cls(None if label == OTHER else label, genres.family_of(label), 1.0, scores, "label")


class Credit(NamedTuple):
    """Whose a track is, as its tags say."""

    artist: str | None = None
    album_artist: str | None = None
    compilation: bool = False


@dataclass(frozen=True)
class Pooling:
    """Chosen on GTZAN's training and validation artists, by `benchmarks.album_tags --choose`."""

    named_prior: float = 0.5  # that one artist's album is of one genre, before its sound is known
    unnamed_prior: float = 0.05  # the same for a folder whose tags name no artist
    in_genre: float = 0.98  # that a track of such an album has its genre
    threshold: float = 0.7  # the probability from which a track takes the album's genre
    least_score: float = 0.03  # a track that gives that genre less clearly differs
    sure_share: float = 0.1  # of the tracks must vouch for it, as scores cannot say "none of these"


def pooled(verdicts: Sequence[Verdict], credited: Sequence[Credit] = (), pooling: Pooling = Pooling()) -> list[Verdict]:
    """The verdicts for one album's tracks, in order. Labels stay, as does a track that clearly differs."""
    labels = next((list(v.scores) for v in verdicts if v.scores and v.basis != "label"), [])
    evidence = {n: row for n, verdict in enumerate(verdicts) if (row := _evidence(verdict, labels))}
    if len(evidence) < 2 or len(verdicts) > MOST_TRACKS or not (prior := _prior(credited, pooling)):
        return list(verdicts)
    best, shares = _album_genre(np.array(list(evidence.values())), prior, pooling.in_genre)
    genre, lent = labels[best], dict(zip(evidence, shares.tolist(), strict=True))
    if sum(_vouches(verdicts[n], genre) for n in evidence) < pooling.sure_share * len(evidence):
        return list(verdicts)
    return [_lent(verdict, genre, lent.get(n, 0.0), pooling) for n, verdict in enumerate(verdicts)]


def _prior(credited: Sequence[Credit], pooling: Pooling) -> float:
    """Zero for a compilation. Guests may join an artist who is on most tracks."""
    artists = [name for credit in credited if (name := folded(credit.artist or "")) not in _NO_ONE]
    owners = {folded(credit.album_artist or "") for credit in credited} - _NO_ONE
    if any(credit.compilation for credit in credited) or VARIOUS_ARTISTS & {*artists, *owners} or len(owners) > 1:
        return 0.0
    if any(2 * sum(name in other for other in artists) > len(artists) for name in set(artists)):
        return pooling.named_prior
    # Many artists under one album artist may be a film's singers, or a label's sampler.
    return pooling.unnamed_prior if owners or not artists else 0.0


def _vouches(verdict: Verdict, genre: str) -> bool:
    """An Indian family does not: most of its forms have no label, and an album of thumris would pass for ghazals."""
    if verdict.label:
        return genres.is_within(verdict.label, genre)
    return "western" in genres.lineage(verdict.family)[1:] and verdict.family == genres.family_of(genre)


def _evidence(verdict: Verdict, labels: list[str]) -> list[float] | None:
    """The probability of each label. A user's label that the model lacks says nothing of the model's."""
    if verdict.basis == "label":
        row = [float(genres.is_within(verdict.label, label)) for label in labels]
    else:
        row = [(verdict.scores or {}).get(label, 0.0) for label in labels]
    return row if any(row) else None


def _album_genre(scores: np.ndarray, prior: float, in_genre: float) -> tuple[int, np.ndarray]:
    """From (tracks, labels) probabilities: the album's likeliest label, and each track's probability of it."""
    own, labels = scores / scores.sum(axis=1, keepdims=True), scores.shape[1]
    # The likelihood of a track in an album of each genre, over that of a track on its own, in its two parts.
    member, stray = in_genre * own * labels, 1 - in_genre
    log_odds = np.log(member + stray).sum(axis=0) + np.log(prior / labels)
    album = np.exp(log_odds - np.logaddexp(np.logaddexp.reduce(log_odds), np.log(1 - prior)))
    best = int(album.argmax())
    is_member = album * member / (member + stray)
    return best, is_member[:, best] + (1 - is_member.sum(axis=1)) * own[:, best]


def _lent(verdict: Verdict, genre: str, probability: float, pooling: Pooling) -> Verdict:
    if verdict.basis == "label" or probability < pooling.threshold:
        return verdict
    if (verdict.scores or {}).get(genre, 0.0) < pooling.least_score:
        return verdict
    if verdict.label == genre:
        return replace(verdict, confidence=max(verdict.confidence or 0.0, probability))
    return replace(verdict, label=genre, family=genres.family_of(genre), confidence=probability, basis="album")
