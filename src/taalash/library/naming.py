"""The genre and tala that a track's title, album, file and folders name, or that its genre tags do."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from taalash.theory import genres
from taalash.theory.spelling import Mention, vocabulary, words
from taalash.theory.vocabulary import TALA_WORDS, tala_spellings

# A name is a few phrases: "03 Tappa - Raag Kafi (Sitarkhani)". A hyphen within a word may part two as well.
_BETWEEN_PHRASES = re.compile(r"[-\u2013\u2014()\[\]{},;:|/\\~+।]|__|\.(?=\s)")
_JOINING_WORDS = frozenset({"in", "and", "with", "the", "a", "me", "mein", "में"})
_RAGA_WORDS = frozenset({"raga", "raag", "rag", "ragam", "raaga", "mishra", "misra", "राग", "मिश्र"})
# Their songs are often set to dadra tala, and are never the form dadra.
_SET_TO_DADRA = ("bhajan", "ghazal", "keertan", "qawwali", "kajri", "chaiti", "natya sangeet", "indian popular")


@dataclass(frozen=True)
class Named:
    """A genre or tala, and the text that names it."""

    name: str
    text: str


def from_names(texts: Sequence[str], folders: Sequence[str], artist: str | None) -> tuple[Named | None, Named | None]:
    """The genre and the tala of a track's own `texts` and its `folders`, nearest first, which also decides.

    A Western genre counts only as a folder's whole name, since "Rock With You" and "Soul Man" are titles.
    """
    found = [(text, *_names_in(text, artist)) for text in (*texts, *folders)]
    every_form = {name for _, forms, _ in found for name in forms}
    dadra_is_tala = any(genres.is_within(form, broader) for form in every_form for broader in _SET_TO_DADRA)
    genre = tala = None
    is_mixed = False
    for level, (text, forms, talas) in enumerate(found):
        for both in [name for name in forms if tala_spellings().name(name)]:  # dadra and dhamar
            is_listed = level >= len(texts)  # a folder "Thumri & Dadra" holds two forms
            if not is_listed and (len(forms) > 1 or (both == "dadra" and dadra_is_tala)):
                forms.remove(both)
                talas.append(both)
        whole = genres.spellings().name(text) if level >= len(texts) else None
        if whole and whole not in genres.families() and whole not in forms:
            forms.append(whole)
        narrowest = _narrowest(forms)
        is_mixed = is_mixed or (len(narrowest) > 1 and genre is None)
        if len(narrowest) == 1 and not is_mixed and (genre is None or is_refined(genre.name, narrowest[0])):
            genre = Named(narrowest[0], text)
        if tala is None and len(set(talas)) == 1:
            tala = Named(talas[0], text)
    return genre, tala


def is_refined(broad: str, form: str) -> bool:
    """Whether `form` says more than `broad`: khayal or thumri for hindustani, which sings both."""
    if broad in ("hindustani", "semiclassical", "sufi") and genres.family_of(form) == "indian light":
        return form not in ("semiclassical", "sufi")
    return broad in genres.lineage(form)[1:]


def _narrowest(names: Iterable[str]) -> list[str]:
    names = list(dict.fromkeys(names))
    if "carnatic" in names:  # "Carnatic Kirtan" is not the North Indian form
        names = [name for name in names if not genres.is_north_indian(name)]
    return [name for name in names if not any(is_refined(name, other) for other in names)]


def _names_in(text: str, artist: str | None) -> tuple[list[str], list[str]]:
    """The Indian genres and the talas in a text."""
    forms, talas = [], []
    text = re.sub(r"(?i)\b(semi|natya)-", r"\1 ", text)
    for phrase in _BETWEEN_PHRASES.split(text):
        parts = words(phrase)
        if artist and len(parts) > 1 and parts == words(artist):  # Ghazal Srinivas
            continue
        in_talas = tala_spellings().mentions(phrase)
        in_genres = genres.spellings().mentions(phrase)
        named = {place for found in (*in_talas, *in_genres) for place in range(found.start, found.stop)}
        rest = {part for place, part in enumerate(parts) if place not in named}
        stated = [found for found in in_talas if _is_called_tala(found, parts)]
        for found in in_genres:
            is_form = genres.is_within(found.name, "indian") and found.name not in genres.families()
            if is_form and _is_meant(found, parts, rest) and not any(t.start <= found.start < t.stop for t in stated):
                forms.append(found.name)
        talas += [
            found.name
            for found in in_talas
            if found in stated or (not genres.lineage(found.name) and _is_meant(found, parts, rest))
        ]
    return list(dict.fromkeys(forms)), talas


def _is_called_tala(found: Mention, parts: Sequence[str]) -> bool:
    """As in "Dadra Taal" and "Thumri in Dadra"."""
    spelled = "".join(parts[found.start : found.stop])
    has_word = spelled.endswith(TALA_WORDS) or spelled.startswith(TALA_WORDS)
    return has_word or (found.start > 0 and parts[found.start - 1] == "in")


def _is_meant(found: Mention, parts: Sequence[str], rest: set[str]) -> bool:
    """A word that is also in lyrics and people's names counts only alone in its phrase, or beside a raga."""
    if "".join(parts[found.start : found.stop]) not in _listed("everyday words"):
        return True
    return bool(rest & _RAGA_WORDS) or not rest - _JOINING_WORDS - _listed("ragas and tempos")


@cache
def _listed(name: str) -> frozenset[str]:
    return frozenset(words(vocabulary()[name]))


def from_tags(tags: Sequence[str]) -> list[Named]:
    """The genres that a file's genre tags name. A tag that the vocabulary lacks is a genre of the user's own."""
    real = [tag for tag in tags if not genres.is_junk(tag)]
    known = {name: tag for tag in real for name in genres.genres_in(tag)}
    if any(genres.is_within(name, "indian") for name in known):
        known = {name: tag for name, tag in known.items() if genres.is_within(name, "indian")}
    if known:
        return [Named(name, known[name]) for name in _narrowest(known) if name not in genres.families()]
    own = (tag for tag in real if not tala_spellings().name(tag) and "".join(words(tag)) not in _listed("vague genres"))
    return [Named(tag, tag) for tag in own]
