"""The model that a library remembers, and scoring its tracks again without decoding them."""

import json
import os
import sqlite3
from pathlib import Path

from taalash.core.progress import Progress
from taalash.encoders.recipe import Recipe
from taalash.encoders.summary import Summary
from taalash.genre.model import Model, load_model
from taalash.library import records
from taalash.models.file import builtin_names

_BATCH = 500


def remembered(index: sqlite3.Connection) -> dict[str, str]:
    """The `name` and `digest` of the library's model, and its encoders' `folders`."""
    row = index.execute("SELECT value FROM settings WHERE name = 'model'").fetchone()
    return dict(json.loads(row[0])) if row else {"name": "default", "digest": "", "folders": ""}


def remembered_model(index: sqlite3.Connection, folder: Path) -> Model:
    """The built-in model or the file that was last named; if that file is gone, the library's copy of it."""
    choice = remembered(index)
    name = choice["name"]
    source = name if name in builtin_names() or os.path.isfile(name) else _copy_path(folder, choice["digest"])
    model = load_model(source, encoder_folders=[path for path in choice["folders"].split(os.pathsep) if path])
    model.name = name
    return model


def remember(index: sqlite3.Connection, folder: Path, model: Model) -> None:
    """Make a prepared model the library's."""
    copy = _copy_path(folder, model.card["digest"])
    is_builtin = model.name in builtin_names()
    has_file = Path(model.name).is_absolute() or os.path.isfile(model.name)
    choice = {
        "name": model.name if is_builtin else str(Path(model.name).absolute() if has_file else copy),
        "digest": model.card["digest"],
        "folders": os.pathsep.join(str(e.location) for e in model.recipe.encoders if e.kind == "folder"),
    }
    if choice == remembered(index):
        return
    if not is_builtin:
        model.save(copy)
    index.execute("INSERT OR REPLACE INTO settings VALUES ('model', ?)", (json.dumps(choice),))
    index.commit()
    for earlier in set(folder.glob(_copy_path(folder, "*").name)) - {copy}:
        earlier.unlink()


def _copy_path(folder: Path, digest: str) -> Path:
    return folder.absolute() / f"model-{digest[:16]}.taalash"


def rescore(index: sqlite3.Connection, model: Model, progress: Progress) -> int:
    """Score every track that another model scored, where what is stored suffices. Returns how many."""
    if model.recipe.spectrogram:
        return 0
    # Every analysis holds musicnn's embedding, whichever recipe made it.
    takes_embedding = model.recipe.key == Recipe.parse("musicnn").key
    stale = index.execute(
        "SELECT id FROM tracks CROSS JOIN analyses USING (id) WHERE model != ? AND (? OR recipe = ?)",
        (model.card["digest"], takes_embedding, model.recipe.key),
    )
    ids = [row[0] for row in stale]
    for done, track in enumerate(ids, start=1):
        row = index.execute("SELECT sound, embedding, features FROM analyses WHERE id = ?", (track,)).fetchone()
        embedding = records.unpacked(row["embedding"])
        features = embedding if takes_embedding else records.unpacked(row["features"])
        records.store_result(index, track, model.answer(Summary(0.0, row["sound"], features, embedding)), model)
        if done % _BATCH == 0 or done == len(ids):
            index.commit()
            progress("Scoring", done, len(ids))
    return len(ids)
