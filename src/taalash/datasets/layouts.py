"""The public sets whose labels are not folder names: Hindustani Music Rhythm and Saraga."""

import json
import re
from pathlib import Path
from typing import Literal, TypeAlias

from taalash.audio import find_audio
from taalash.core.errors import DatasetError
from taalash.datasets.dataset import Dataset, Example
from taalash.theory.vocabulary import label_key

Target: TypeAlias = Literal["form", "tala"]

_RHYTHM_NAME = re.compile(r"\d+_(2[0-3])\d{3}_.*")
_RHYTHM_TALAS = {"20": "teentaal", "21": "ektaal", "22": "jhaptaal", "23": "rupak"}


def read_rhythm_set(source: Path) -> Dataset | None:
    """Hindustani Music Rhythm, if `source` is or holds it. The field `beats` names each annotation file."""
    folders = [source / "audio", *source.glob("HMR*/audio")]
    examples = tuple(
        Example(
            path,
            _RHYTHM_TALAS[match[1]],
            fields={"beats": str(folder.parent / "annotations" / "beats" / f"{path.stem}.beats")},
        )
        for folder in folders
        if folder.is_dir()
        for path in find_audio([folder])
        if (match := _RHYTHM_NAME.fullmatch(path.stem))
    )
    return Dataset(source, examples) if examples else None


def read_saraga(source: Path, target: Target) -> Dataset | None:
    """Saraga, if `source` holds it, labelled by form or by tala. A track needs exactly one."""
    keys = ("forms", "form") if target == "form" else ("taals", "taala")
    examples, ambiguous = [], 0
    for path in find_audio([source]):
        description = path.with_name(f"{path.name.removesuffix('.mp3.mp3')}.json")
        if not path.name.endswith(".mp3.mp3") or not description.is_file():
            continue
        try:
            track = json.loads(description.read_bytes())
            names = [entry.get("common_name") or entry["name"] for key in keys for entry in track.get(key, [])]
            artists = [entry["name"] for entry in track.get("album_artists", [])]
        except (AttributeError, KeyError, OSError, TypeError, ValueError) as error:
            raise DatasetError(f"it is not a Saraga track description ({error})", description) from error
        if len(set(map(label_key, names))) == 1:
            examples.append(Example(path, names[0], next(iter(artists), None), album=path.parent.parent.name))
        else:
            ambiguous += 1
    if not examples and not ambiguous:
        return None
    notes = (f"Passed over {ambiguous} track(s) that list several {target}s or none.",) if ambiguous else ()
    return Dataset(source, tuple(examples), notes=notes)
