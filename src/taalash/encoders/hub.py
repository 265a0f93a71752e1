"""Hugging Face audio models as encoders (extra `hub`). No code that comes with a model is ever run."""

import hashlib
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import soxr

from taalash.core.arrays import Floats
from taalash.core.errors import ModelError, SetupError
from taalash.encoders.listening import Window
from taalash.encoders.windows import RATE

_SETTINGS = ("config.json", "preprocessor_config.json")
_WHISPER_WINDOWS = 10  # Whisper always hears 30 s, so ten windows share one pass


def local_folder(name: str, *, is_folder: bool, revision: str | None = None) -> Path:
    """Where the model's settings and safetensors weights lie, downloading them if `name` is a hub name."""
    try:
        import huggingface_hub
        import transformers  # noqa: F401
    except ImportError as error:
        raise SetupError(
            f"the encoder {name} needs the extra `hub`: in the taalash checkout, run pip install '.[hub]'"
        ) from error
    if is_folder:
        return Path(name)
    try:
        settings = Path(huggingface_hub.hf_hub_download(name, _SETTINGS[0], revision=revision))
        for file in (_SETTINGS[1], "model.safetensors"):
            huggingface_hub.hf_hub_download(name, file, revision=settings.parent.name)
    except Exception as error:  # the client raises its HTTP library's errors as well as its own
        raise SetupError(
            f"the encoder {name} is not musicnn, descriptors, a folder, or a hub model that can be fetched "
            f"with safetensors weights ({str(error).splitlines()[0]})"
        ) from error
    return settings.parent


@cache
def folder_hash(folder: Path) -> str:
    """One sha256 over a model's settings and weights."""
    weights = sorted(folder.glob("*.safetensors"))
    if not weights or not all((folder / name).is_file() for name in _SETTINGS):
        raise ModelError(f"an encoder folder needs {', '.join(_SETTINGS)} and .safetensors weights", folder)
    digest = hashlib.sha256()
    for path in [*(folder / name for name in _SETTINGS), *weights]:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


class HubEncoder:
    """The mean and deviation over each window of a transformer's layers, averaged in two halves."""

    def __init__(self, folder: Path) -> None:
        import transformers

        library: Any = transformers
        library.logging.set_verbosity_error()
        library.logging.disable_progress_bar()
        local = {"local_files_only": True, "trust_remote_code": False}
        try:
            self._extractor = library.AutoFeatureExtractor.from_pretrained(folder, **local)
            model = library.AutoModel.from_pretrained(folder, use_safetensors=True, **local).float().eval()
            self._rate = int(self._extractor.sampling_rate)
        except (AttributeError, OSError, ValueError) as error:
            cause = f"it is not an audio model that transformers runs with its own code ({error})"
            raise ModelError(cause, folder) from error
        self._together = _WHISPER_WINDOWS if model.config.model_type == "whisper" else 1
        self._model = model.get_encoder() if model.config.is_encoder_decoder else model
        self._busy = threading.Lock()  # PyTorch already uses every core

    def __call__(self, windows: Sequence[Window]) -> Floats:
        step = self._together
        with self._busy:
            return np.concatenate([self._pass(windows[at : at + step]) for at in range(0, len(windows), step)])

    def _pass(self, windows: Sequence[Window]) -> Floats:
        import torch

        samples = np.concatenate([window.levelled for window in windows])
        if self._rate != RATE:
            samples = soxr.resample(samples, RATE, self._rate)
        inputs = self._extractor(samples, sampling_rate=self._rate, return_tensors="pt")
        with torch.inference_mode():
            layers = torch.cat(self._model(**inputs, output_hidden_states=True).hidden_states[1:]).numpy()
        halves = np.concatenate([half.mean(axis=0) for half in np.array_split(layers, min(2, len(layers)))], -1)
        spans = np.array_split(halves, self._together)[: len(windows)]
        return np.array([np.concatenate([span.mean(axis=0), span.std(axis=0)]) for span in spans], np.float32)


@cache
def load_encoder(folder: Path) -> HubEncoder:
    """One copy of each model a process."""
    return HubEncoder(folder)
