"""The genre and tala that a track's title, album, file and folders name, or that its genre tags do."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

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
    is_in_passing: bool = False  # among other words of a title, which may be lyrics or a person's name


def from_names(texts: Sequence[str], folders: Sequence[str], artist: str | None) -> tuple[Named | None, Named | None]:
    """The genre and the tala of a track's own `texts` and its `folders`, nearest first, which also decides.

    A Western genre counts only as a folder's whole name, since "Rock With You" and "Soul Man" are titles.
    """
    named = ((text, *_names_in(text, artist)) for text in (*texts, *folders))
    found = [(text, list(forms), list(talas)) for text, forms, talas in named]
    every_form = {name for _, forms, _ in found for name in forms}
    dadra_is_tala = any(genres.is_within(form, broader) for form in every_form for broader in _SET_TO_DADRA)
    genre = tala = None
    is_mixed = False
    for level, (text, forms, talas) in enumerate(found):
        for both in [name for name in forms if tala_spellings().name(name)]:  # dadra and dhamar
            is_listed = level >= len(texts)  # a folder "Thumri & Dadra" holds two forms
            if not is_listed and (len(forms) > 1 or (both == "dadra" and dadra_is_tala and words(text)[0] != both)):
                forms.remove(both)
                talas.append(both)
        whole = genres.spellings().name(text) if level >= len(texts) else None
        if whole and whole not in genres.families() and whole not in forms:
            forms.append(whole)
        narrowest = _narrowest(forms)
        is_mixed = is_mixed or (len(narrowest) > 1 and genre is None)
        if len(narrowest) == 1 and not is_mixed and (genre is None or is_refined(genre.name, narrowest[0])):
            genre = Named(narrowest[0], text, level < len(texts) and _is_in_passing(narrowest[0], text))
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


@lru_cache(maxsize=256)  # an album's tracks share their folders
def _names_in(text: str, artist: str | None) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The Indian genres and the talas in a text."""
    forms, talas = [], []
    text = re.sub(r"(?i)\b(semi|natya)-", r"\1 ", text)
    for phrase in _BETWEEN_PHRASES.split(text):
        parts = words(phrase)
        if artist and len(parts) > 1 and parts == words(artist):  # Ghazal Srinivas
            continue
        in_talas = tala_spellings().mentions(phrase)
        in_genres = genres.spellings().mentions(phrase)
        is_plain = _is_about_music(parts, (*in_talas, *in_genres))
        stated = [found for found in in_talas if _is_called_tala(found, parts)]
        for found in in_genres:
            is_form = genres.is_within(found.name, "indian") and found.name not in genres.families()
            if (
                is_form
                and _is_meant(found, parts, is_plain)
                and not any(t.start <= found.start < t.stop for t in stated)
            ):
                forms.append(found.name)
        talas += [
            found.name
            for found in in_talas
            if found in stated or (not genres.lineage(found.name) and _is_meant(found, parts, is_plain))
        ]
    return tuple(dict.fromkeys(forms)), tuple(talas)


def _is_in_passing(genre: str, text: str) -> bool:
    for phrase in _BETWEEN_PHRASES.split(text):
        mentions = [*genres.spellings().mentions(phrase), *tala_spellings().mentions(phrase)]
        if genre in (found.name for found in mentions) and _is_about_music(words(phrase), mentions):
            return False
    return True


def _is_about_music(parts: Sequence[str], mentions: Iterable[Mention]) -> bool:
    """Whether a phrase names a raga, or has only genres, talas and other musical words."""
    named = {place for found in mentions for place in range(found.start, found.stop)}
    rest = {part for place, part in enumerate(parts) if place not in named}
    return bool(rest & _RAGA_WORDS) or not rest - _JOINING_WORDS - _listed("musical words")


def _is_called_tala(found: Mention, parts: Sequence[str]) -> bool:
    """As in "Dadra Taal" and "Thumri in Dadra"."""
    spelled = "".join(parts[found.start : found.stop])
    has_word = spelled.endswith(TALA_WORDS) or spelled.startswith(TALA_WORDS)
    return has_word or (found.start > 0 and parts[found.start - 1] == "in")


def _is_meant(found: Mention, parts: Sequence[str], is_about_music: bool) -> bool:
    """A word that is common in lyrics and people's names counts only in a phrase about the music."""
    return is_about_music or "".join(parts[found.start : found.stop]) not in _listed("everyday words")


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
