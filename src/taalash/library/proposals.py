"""Labels proposed from what the files already say, and checked against their sound."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from taalash.core.errors import UsageError
from taalash.library import labels, naming, queries
from taalash.library.naming import Named
from taalash.library.track import Origin, Track, as_utf8
from taalash.theory import genres
from taalash.theory.vocabulary import label_key, tala_spellings

_FOLDERS_ABOVE = 3  # whose names count, where no folder was asked for
_AGREEING_SHARE = 0.5  # of the model's scores
_FAMILY_SHARE = 0.2  # below which a Western folder's name is not believed


@dataclass(frozen=True)
class Proposal:
    """A genre, a tala or both for a track. With a `note`, it is not to be adopted, and that says why."""

    track: Track
    label: str | None
    tala: str | None
    origin: Origin
    evidence: str  # the tag or name that says so
    note: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """The row that `--format jsonl` prints."""
        shown = {name: getattr(self.track, name) for name in ("id", "path", "part", "title")}
        proposed = {name: value for name, value in vars(self).items() if name != "track"}
        return shown | proposed | ({"label": None, "tala": None} if self.note else {})


def propose(
    index: sqlite3.Connection, tracks: Iterable[Track], origins: Sequence[Origin], root: Path | None = None
) -> Iterator[Proposal]:
    """A proposal for each track whose tags or names say something new. Folders count up to `root`."""
    in_use = queries.genre_names(index)
    for track in tracks:
        if not track.recording:
            continue
        named: list[tuple[Origin, Named]] = []
        talas: list[tuple[Origin, Named]] = []
        if "names" in origins:
            genre, tala = naming.from_names(*_names_of(track, root), track.artist)
            named += [("names", genre)] if genre else []
            talas += [("names", tala)] if tala else []
        if "tags" in origins:
            named += [("tags", genre) for genre in naming.from_tags(track.genre_tags)]
            tagged = ((tala_spellings().name(tag), tag) for tag in track.genre_tags if not genres.lineage(tag))
            talas += [("tags", Named(name, tag)) for name, tag in tagged if name]
        if (named or talas) and (proposal := _proposal(index, track, named, talas, in_use)):
            in_use += [proposal.label] if proposal.label and not proposal.note and proposal.label not in in_use else []
            yield proposal


def _names_of(track: Track, root: Path | None) -> tuple[list[str], list[str]]:
    path = Path(track.path)
    below_root = len(path.relative_to(root).parts) if root and path.is_relative_to(root) else _FOLDERS_ABOVE
    folders = [as_utf8(folder.name) for folder in path.parents[: max(1, below_root)]]
    stem = as_utf8(path.stem)
    # A cue track's file is its album.
    texts, groups = ([track.title], [stem, track.album]) if track.part else ([track.title, stem], [track.album])
    return list(filter(None, texts)), list(filter(None, [*groups, *folders]))


def _proposal(
    index: sqlite3.Connection,
    track: Track,
    named: list[tuple[Origin, Named]],
    talas: list[tuple[Origin, Named]],
    in_use: Sequence[str],
) -> Proposal | None:
    rejected = {row[0] for row in index.execute("SELECT label FROM rejected WHERE recording = ?", (track.recording,))}
    sound = _Sound.of(index, track)
    named = [(origin, genre) for origin, genre in named if label_key(genre.name) not in rejected]
    if track.given_label:  # only one that was adopted may give way, and only to a narrower one
        named = [(o, g) for o, g in named if track.origin != "user" and naming.is_refined(track.given_label, g.name)]
    label = _genre_proposal(track, named, sound, in_use) if named else None
    genre = track.given_label or (label.label if label and not label.note else None)
    for origin, tala in talas[:1]:
        if track.given_tala or f"tala {tala.name}" in rejected or genres.excludes_hindustani_tala(genre):
            break
        note = None if genres.is_north_indian(genre) else sound.objection(Named("hindustani", tala.text), origin)
        if label is None or (label.note and not note):
            return Proposal(track, None, tala.name, origin, tala.text, note)
        if not note:
            return replace(label, tala=tala.name)
    return label


def _genre_proposal(
    track: Track, named: list[tuple[Origin, Named]], sound: "_Sound", in_use: Sequence[str]
) -> Proposal:
    believed = [(origin, genre) for origin, genre in named if not sound.objection(genre, origin)]
    believed = [(o, g) for o, g in believed if genres.lineage(g.name)] or believed
    believed = [(o, g) for o, g in believed if not any(naming.is_refined(g.name, other.name) for _, other in believed)]
    origin, genre = (believed or named)[-1]
    proposal = Proposal(track, genre.name, None, origin, genre.text, sound.objection(genre, origin))
    if len(names := {label_key(other.name): other.name for _, other in believed}) > 1:
        return replace(proposal, note=f"it is called {' and '.join(names.values())}")
    is_new = not genres.lineage(genre.name) and label_key(genre.name) not in map(label_key, in_use)
    if is_new and (near := genres.spellings().near(genre.name)):
        return replace(proposal, note=f"did you mean {near}?")
    try:
        return replace(proposal, label=labels.spelled_genre(genre.name, in_use))
    except UsageError as error:
        return replace(proposal, note=error.cause)


@dataclass(frozen=True)
class _Sound:
    """What the model made of a track, whatever a person said since."""

    status: str
    label: str | None
    family: str | None
    scores: dict[str, float]

    @classmethod
    def of(cls, index: sqlite3.Connection, track: Track) -> "_Sound":
        row = index.execute("SELECT status, family FROM tracks WHERE id = ?", (track.id,)).fetchone()
        return cls(row[0], track.prediction if row[0] == "ok" else None, row[1], track.scores or {})

    def share(self, family: str) -> float:
        return sum(score for label, score in self.scores.items() if genres.is_within(label, family))

    def objection(self, named: Named, origin: Origin) -> str | None:
        """Why the sound does not bear a genre out. A name needs its support; a tag, only that it is not refuted."""
        genre = named.name
        if not self.scores:
            return f"its sound is {self.status.replace('_', ' ')}"
        if not (lineage := genres.lineage(genre)):
            return None
        heard = self.label or self.family or next(iter(self.scores))
        doubt = f"it sounds like {heard}"
        world = lineage[-1]
        if self.family and not genres.is_within(self.family, world):
            return doubt
        if origin == "tags":
            return None
        if genres.is_within(self.label, "carnatic") and genre == "keertan":  # the word that both traditions use
            return doubt
        if genres.is_within(genre, "carnatic") and self.family in ("indian light", "indian popular") and self.label:
            return doubt
        # A form that the model lacks may well be taken for hindustani, but hardly for a film song.
        is_excused = self.label == "hindustani" and genre not in self.scores
        if named.is_in_passing and self.label and self.family != genres.family_of(genre) and not is_excused:
            return doubt
        if world == "western" and self.share(genres.family_of(genre) or world) < _FAMILY_SHARE:
            return doubt
        if self.family:
            return None
        if not all(any(genres.is_within(label, w) for label in self.scores) for w in ("indian", "western")):
            return "the library's model cannot tell Indian music from Western"
        return None if self.share(world) >= _AGREEING_SHARE else doubt


def changes(proposals: Iterable[Proposal]) -> list[labels.Change]:
    """What adopting these proposals does."""
    kinds: tuple[labels.Kind, ...] = ("genre", "tala")
    return [
        labels.Change(proposal.track, kind, label, proposal.origin)
        for proposal in proposals
        for kind, label in zip(kinds, (proposal.label, proposal.tala), strict=True)
        if label
    ]


def rejections(proposals: Iterable[Proposal]) -> list[tuple[str | None, str]]:
    """The rows that keep these from being proposed again."""
    return [
        (change.track.recording, label_key(change.label or "") if change.kind == "genre" else f"tala {change.label}")
        for change in changes(proposals)
    ]
