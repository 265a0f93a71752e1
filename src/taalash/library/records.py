"""Writing tracks into the index."""

import json
import os
import sqlite3
from pathlib import Path
from typing import Any

import numpy as np

from taalash.core.arrays import Floats
from taalash.core.results import Result
from taalash.encoders.summary import Summary
from taalash.genre.model import Model
from taalash.library.places import Stamp
from taalash.library.similarity import point_of
from taalash.library.track import searchable

_ANSWER = (
    "recording",
    "duration",
    "model",
    "status",
    "prediction",
    "confidence",
    "error",
    "tala_model",
    "tala",
    "tempo",
)


def update(index: sqlite3.Connection, track: int, **columns: Any) -> None:
    """Set some of a track's columns."""
    assignments = ", ".join(f"{name} = :{name}" for name in columns)
    index.execute(f"UPDATE tracks SET {assignments} WHERE id = :id", columns | {"id": track})


def place(
    index: sqlite3.Connection, track: int | None, path: Path, volume: bytes, stamp: Stamp, tags: dict[str, str | None]
) -> int:
    """Store what belongs to the file rather than to its sound, in a new row unless `track` is given."""
    columns = {
        "path": os.fsencode(path),
        "name": os.fsencode(path.name),
        "volume": volume,
        "words": searchable(" ".join([str(path), *filter(None, tags.values())])),
        **stamp._asdict(),
        **{name: tags.get(name) for name in ("title", "artist", "album")},
    }
    if track is not None:
        update(index, track, **columns)
        return track
    values = ", ".join(f":{name}" for name in columns)
    cursor = index.execute(f"INSERT INTO tracks (status, {', '.join(columns)}) VALUES ('error', {values})", columns)
    assert cursor.lastrowid is not None
    return cursor.lastrowid


def store_error(index: sqlite3.Connection, track: int, cause: str) -> None:
    """Replace all that was known of a track's sound by the cause of a failure."""
    _clear(index, track)
    update(
        index, track, **dict.fromkeys(_ANSWER) | {"status": "error", "error": cause.encode(errors="replace").decode()}
    )


def store_summary(index: sqlite3.Connection, track: int, recording: str, summary: Summary, model: Model) -> None:
    """Keep what lets another model on the same encoders answer without decoding."""
    _clear(index, track)
    embedding, features = _packed(summary.embedding), _packed(summary.features)
    index.execute(
        "INSERT INTO analyses (id, recipe, sound, embedding, features) VALUES (?, ?, ?, ?, ?)",
        (track, model.recipe.key, summary.sound, embedding, None if features == embedding else features),
    )
    if summary.embedding is not None:
        index.execute("INSERT INTO points VALUES (?, ?)", (track, point_of(summary.embedding).tobytes()))
    index.execute(
        "UPDATE tracks SET tala_model = NULL, tala = NULL, tempo = NULL WHERE id = ? AND recording IS NOT ?",
        (track, recording),
    )
    update(index, track, recording=recording, duration=round(summary.duration, 3))


def store_result(index: sqlite3.Connection, track: int, result: Result, model: Model) -> None:
    """Store a model's answer."""
    confidence = max(result.scores.values()) if result.scores else None
    answer = {"status": result.status, "prediction": result.label, "confidence": confidence, "error": None}
    update(index, track, model=model.card["digest"], **answer)
    index.execute("UPDATE analyses SET scores = ? WHERE id = ?", (result.scores and json.dumps(result.scores), track))


def copy_sound(index: sqlite3.Connection, source: int, track: int) -> None:
    """Give a track all that is known of another that holds the same recording."""
    if source == track:
        return
    _clear(index, track)
    index.execute(
        "INSERT INTO analyses SELECT ?, recipe, sound, scores, embedding, features FROM analyses WHERE id = ?",
        (track, source),
    )
    index.execute("INSERT INTO points SELECT ?, point FROM points WHERE id = ?", (track, source))
    update(index, track, **index.execute(f"SELECT {', '.join(_ANSWER)} FROM tracks WHERE id = ?", (source,)).fetchone())


def _clear(index: sqlite3.Connection, track: int) -> None:
    index.execute("DELETE FROM analyses WHERE id = ?", (track,))
    index.execute("DELETE FROM points WHERE id = ?", (track,))


def _packed(values: Floats | None) -> bytes | None:
    return None if values is None else values.astype("<f4").tobytes()


def unpacked(blob: bytes | None) -> Floats | None:
    """A stored embedding or row of features."""
    return None if blob is None else np.frombuffer(blob, "<f4")
