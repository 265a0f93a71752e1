"""Getting the weights of `openai/whisper-tiny`: from a folder that the user names, or from the Hugging Face hub."""

import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path

from taalash.core.arrays import Floats
from taalash.core.errors import SetupError

REPOSITORY, FILE_NAME = "openai/whisper-tiny", "model.safetensors"
REVISION = "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
SHA256 = "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395"
_PREFIX = "model.encoder."
_WAYS_OUT = (
    f"On a machine that is online, save https://huggingface.co/{REPOSITORY}/resolve/{REVISION}/{FILE_NAME} in a "
    "folder, copy the folder here, name it with --encoder or TAALASH_ENCODER_FOLDERS and run this command again. "
    "Or use `-m quick`, which has the same genres, is less accurate and does not need Whisper."
)

log = logging.getLogger(__name__)


def obtain_weights(folders: Sequence[Path] = ()) -> Path:
    """The pinned file: the user's copy if one of `folders` holds it, else the hub's."""
    for path in (folder / FILE_NAME for folder in folders):
        if _is_pinned(path):
            return path
        log.warning("%s is missing or is not that of %s (sha256 %s).", path, REPOSITORY, SHA256)
    path = _download()
    if not _is_pinned(path):
        raise SetupError(f"this download should have the sha256 {SHA256}; delete it and try again. {_WAYS_OUT}", path)
    return path


def _download() -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(REPOSITORY, FILE_NAME, revision=REVISION), str):
        return Path(cached).resolve()
    log.warning("First use: fetching the second encoder, %s (151 MB, Apache licence), from Hugging Face.", REPOSITORY)
    try:
        return Path(hf_hub_download(REPOSITORY, FILE_NAME, revision=REVISION)).resolve()
    except Exception as error:  # the client raises its HTTP library's errors as well as its own
        said = str(error.__cause__ or error).partition("\n")[0]
        raise SetupError(f"the encoder {REPOSITORY} could not be fetched ({said}). {_WAYS_OUT}") from error


def _is_pinned(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == SHA256
    except OSError as error:
        raise SetupError(f"it cannot be read ({error.strerror})", path) from error


def read_weights(path: Path) -> dict[str, Floats]:
    """The encoder's tensors by name. The decoder, four fifths of the file, is never read."""
    from safetensors import safe_open

    with safe_open(path, "np") as file:
        names = [name for name in file.keys() if name.startswith(_PREFIX)]  # noqa: SIM118 - it is no dict
        return {name.removeprefix(_PREFIX): file.get_tensor(name) for name in names}
