"""The second pass of a scan: the tala of North Indian tracks, from one excerpt of each."""

import os
import sqlite3
from pathlib import Path

from taalash.audio import AudioFile
from taalash.core.errors import AudioError
from taalash.library.places import path_range
from taalash.models.file import read_model_file

EXCERPT_SECONDS = 60.0
# Where the excerpt lies in the track. Performances open without drums, and often close in a quicker tala.
_PLACE = 0.55


def tala_model() -> str:
    """The digest of the built-in tala model."""
    return str(read_model_file("tala").card["digest"])


def north_indian(index: sqlite3.Connection, root: Path) -> list[sqlite3.Row]:
    """The `id`, `path` and `tala_model` of the North Indian tracks below `root`."""
    return index.execute(
        "SELECT id, tracks.path, tala_model FROM tracks LEFT JOIN labels USING (recording) "
        "WHERE (tracks.path = ? OR (tracks.path > ? AND tracks.path < ?)) "
        "AND is_north_indian(coalesce(label, prediction))",
        path_range(root),
    ).fetchall()


def hear_tala(job: tuple[int, bytes]) -> tuple[str | None, float | None] | AudioError:
    """The tala and matras a minute of a track's id and path; two Nones unless the tala is sure."""
    from taalash.tala.recognise import find_tala
    from taalash.tala.strokes import RATE

    try:
        with AudioFile(os.fsdecode(job[1])) as audio:
            samples = audio.excerpt(max(0.0, audio.duration - EXCERPT_SECONDS) * _PLACE, EXCERPT_SECONDS, RATE)
    except AudioError as error:
        return error
    found = find_tala(samples, sample_rate=RATE)
    return (found.label, found.matras_per_minute) if found.label else (None, None)
