"""The tracks of an album lend each other evidence. `tag`, the web page and the beets plugin share this.

An album is taken to be of one of two kinds. In one, each track has the album's genre with a fixed probability and
is otherwise of any genre. In the other, the tracks have nothing to do with each other. The tracks' scores tell how
likely each kind is, and Bayes' rule then gives each track new scores.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from taalash.theory import genres
from taalash.theory.spelling import folded
from taalash.theory.vocabulary import OTHER, label_key

if TYPE_CHECKING:
    from taalash.core.results import Result
    from taalash.library.track import Track

Basis: TypeAlias = Literal["label", "track", "album"]

MOST_TRACKS = 100  # a larger folder is a collection
_VARIOUS = frozenset(map(folded, ("various artists", "various", "va", "v.a.", "v/a", "विविध कलाकार")))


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


@dataclass(frozen=True)
class Pooling:
    """How readily tracks follow their album."""

    one_genre_prior: float = 0.5  # that a folder is an album of one genre, before its sound is known
    in_genre: float = 0.97  # that a track of such an album has its genre
    sharpness: float = 0.5  # below 1, because a model errs alike on the tracks of one album
    threshold: float = 0.7  # the probability from which a track takes the album's genre
    least_score: float = 0.005  # a track that gives that genre less clearly differs
    sure_share: float = 0.2  # of the tracks must be sure of it alone, since scores cannot say "none of these"


def is_compilation(tracks: Sequence[tuple[str | None, str | None, bool]]) -> bool:
    """From each track's artist, album artist and compilation flag: whether the album is no one's own.

    Guests may join an artist who is on most tracks.
    """
    artists = [folded(artist) for artist, _, _ in tracks if artist]
    owners = {folded(owner) for _, owner, _ in tracks if owner}
    if any(flag for _, _, flag in tracks) or _VARIOUS & {*artists, *owners}:
        return True
    if owners or not artists:
        return len(owners) > 1
    return all(2 * sum(name in other for other in artists) <= len(artists) for name in set(artists))


def pooled(verdicts: Sequence[Verdict], pooling: Pooling = Pooling()) -> list[Verdict]:
    """The verdicts for one album's tracks, in order. Labels stay, as does a track that clearly differs."""
    labels = next((list(v.scores) for v in verdicts if v.scores and v.basis != "label"), [])
    evidence = {n: row for n, verdict in enumerate(verdicts) if (row := _evidence(verdict, labels))}
    if len(evidence) < 2 or len(verdicts) > MOST_TRACKS:
        return list(verdicts)
    best, shares = _album_genre(np.array(list(evidence.values())), pooling)
    genre, lent = labels[best], dict(zip(evidence, shares.tolist(), strict=True))
    sure = sum(label_key(verdicts[n].label or OTHER) == label_key(genre) for n in evidence)
    if sure < pooling.sure_share * len(evidence):
        return list(verdicts)
    return [_lent(verdict, genre, lent.get(n, 0.0), pooling) for n, verdict in enumerate(verdicts)]


def _evidence(verdict: Verdict, labels: list[str]) -> list[float] | None:
    """The probability of each label. A user's label that the model lacks says nothing of the model's."""
    if verdict.basis == "label":
        row = [float(genres.is_within(verdict.label, label)) for label in labels]
    else:
        row = [(verdict.scores or {}).get(label, 0.0) for label in labels]
    return row if any(row) else None


def _album_genre(scores: np.ndarray, pooling: Pooling) -> tuple[int, np.ndarray]:
    """From (tracks, labels) probabilities: the album's likeliest label, and each track's probability of it."""
    own = scores**pooling.sharpness
    own /= own.sum(axis=1, keepdims=True)
    # The likelihood of a track in an album of each genre, over that of a track on its own, in its two parts.
    member = pooling.in_genre * own * own.shape[1]
    stray = 1 - pooling.in_genre
    log_odds = np.log(member + stray).sum(axis=0) + np.log(pooling.one_genre_prior / own.shape[1])
    album = np.exp(log_odds - np.logaddexp(np.logaddexp.reduce(log_odds), np.log(1 - pooling.one_genre_prior)))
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
