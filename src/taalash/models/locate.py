"""Finding a model by its name or path. This imports nothing slow, for commands that need not load the model."""

import json
import zipfile
import zlib
from pathlib import Path

from taalash.core.errors import ModelError
from taalash.core.storage import PathLike

BUILTIN_FOLDER = Path(__file__).parent / "builtin"
CARD = "card.json"
# What reading a cut or foreign file may raise.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, TypeError, ValueError)


def builtin_names() -> list[str]:
    """The models that ship in the package."""
    return sorted(path.stem for path in BUILTIN_FOLDER.glob("*.taalash"))


def model_path(name: PathLike) -> Path:
    """The file of a built-in model, or the file named. Raises `ModelError` if there is none."""
    if isinstance(name, str) and name in builtin_names():
        return BUILTIN_FOLDER / f"{name}.taalash"
    if not Path(name).is_file():
        raise ModelError(f"no such model file; the built-in models are {', '.join(builtin_names())}", name)
    return Path(name)


def read_digest(name: PathLike) -> str:
    """The digest that a model's card states, without checking it."""
    try:
        with zipfile.ZipFile(model_path(name)) as archive:
            return str(json.loads(archive.read(CARD))["digest"])
    except (OSError, *DAMAGE) as error:
        raise ModelError(f"it is not a whole taalash model file ({error})", name) from error
