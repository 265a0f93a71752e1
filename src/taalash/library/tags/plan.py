"""What a file's tags should become: the answers for its tracks, held against what it has."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from taalash.library.tags.albums import Basis, Verdict
from taalash.library.tags.base import GENRE
from taalash.library.tags.policy import Policy
from taalash.library.track import Track
from taalash.theory import genres

Action: TypeAlias = Literal["would write", "written", "unchanged", "kept", "restored", "skipped", "error"]


@dataclass(frozen=True)
class Change:
    """What happens to one file. `genre` and `tala` are set where they are written; an empty one is removed."""

    path: str
    action: Action
    genre: str | None = None
    tala: str | None = None
    old_genres: tuple[str, ...] = ()
    note: str | None = None  # why it is kept or skipped
    error: str | None = None
    basis: Basis | None = None  # of `genre`: the user's label, the track's own sound, or its album's
    unrestored: dict[str, list[str]] = field(default_factory=dict)  # old values that `undo` could not put back

    def to_dict(self) -> dict[str, Any]:
        """The row that `--format jsonl` prints."""
        return asdict(self)


class Wanted(NamedTuple):
    """The answer for one field of a file. Empty where any value is known to be wrong; None where it is unsure."""

    name: str | None
    basis: Basis = "track"
    is_family: bool = False


class Held(NamedTuple):
    """What a file has in one field, and who chose it."""

    values: list[str]
    # A model; the user, through a label that taalash wrote; another program; or one that wrote where taalash cannot.
    author: Literal["model", "label", "other", "quicktime"]
    is_marked_as_label: bool = False


def wanted_genre(verdicts: Sequence[Verdict], policy: Policy) -> Wanted:
    """The genre of a file, from the verdicts of its one track or of a cue sheet's, which must agree."""
    voters = [verdict for verdict in verdicts if verdict.scores or verdict.basis == "label"]
    choices = {policy.choice(verdict) for verdict in voters}
    bases = {verdict.basis for verdict in voters}
    basis: Basis = bases.pop() if len(bases) == 1 else "album"
    if basis == "label" and choices == {None}:
        return Wanted("", basis)
    if len(choices) == 1:
        return Wanted(name := choices.pop(), basis, is_family=all(verdict.label != name for verdict in voters))
    return Wanted(genres.common_parent(choices) if policy.family else None, "album", is_family=True)


def wanted_tala(tracks: Sequence[Track], verdicts: Sequence[Verdict], held_genre: Held, policy: Policy) -> Wanted:
    """The tala of a file. A found one is written only where the music may be North Indian."""
    if len({track.tala for track in tracks}) > 1:
        return Wanted("")
    if all(track.given_tala for track in tracks):
        return Wanted(tracks[0].tala or "", "label")
    # The user's word that a track is Carnatic stands against the model's.
    stays = held_genre.author != "model" and not (held_genre.author == "label" and verdicts[0].basis == "label")
    tagged = held_genre.values if stays and not policy.overwrite else []
    if any(genres.is_within(name, "carnatic") for text in tagged for name in genres.genres_in(text)):
        return Wanted("")
    if any(genres.excludes_hindustani_tala(verdict.label) for verdict in verdicts):
        return Wanted("")
    is_known = all(v.label or v.basis == "label" or genres.is_north_indian(v.family) for v in verdicts)
    return Wanted(tracks[0].tala if is_known else None)


def new_text(name: str, wanted: Wanted, held: Held, policy: Policy) -> str | None:
    """The text to write to the field `name`; an empty one removes it, and None leaves it."""
    if held.author == "quicktime":
        return None
    is_given = wanted.basis == "label"
    is_ours = held.author == "model" or (held.author == "label" and is_given)
    if not wanted.name:
        # An earlier answer is taken out only when it is known to be wrong, not when the newer one is unsure.
        return "" if wanted.name == "" and is_ours else None
    text = policy.shown(wanted.name)
    if held.values == [text]:  # a guess that the user has since confirmed is marked as theirs
        return text if is_given and is_ours and not held.is_marked_as_label else None
    if wanted.is_family and policy.already_says(held.values, wanted.name):
        return None
    gives_way = policy.gives_way(held.values) if name == GENRE else policy.overwrite or not held.values
    return text if is_ours or gives_way else None
