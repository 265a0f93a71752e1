"""Hugging Face audio models as encoders (extra `hub`). No code that comes with a model is ever run."""

import hashlib
import json
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, Self

import numpy as np
import soxr

from taalash.core.arrays import Floats
from taalash.core.errors import ModelError, SetupError
from taalash.encoders.base import Encoder, Span

_CONFIG = "config.json"
# Where the feature extractor's settings lie: alone, or as transformers 5 saves them with a processor.
_EXTRACTOR_FILES = ("preprocessor_config.json", "processor_config.json")
_LEAST_TRANSFORMERS = (5, 5)  # earlier ones let a config name code to fetch
_RMS = 0.12  # that of commercial music
_WHISPER_SECONDS = 30.0  # Whisper always takes this much, so spans share a pass
_AST_HOP_SECONDS, _AST_SUMMARY_TOKENS = 0.01, 2
_loading = threading.Lock()


class HubEncoder(Encoder):
    """A model on the hub, pinned by its revision and the hash of its files.

    Its `settings` are the `rate` at which it is given sound, its `context_seconds`, and `pools_padding` if the
    model that uses it was trained on rows that include padding.
    """

    kind = "hub"

    @classmethod
    def named(cls, name: str) -> Self | None:
        folder = download(name)
        return cls._in_folder(name, folder, folder.name)

    @classmethod
    def _in_folder(cls, name: str, folder: Path, revision: str | None = None) -> Self:
        sha256 = folder_hash(folder)
        settings = {"rate": _network(folder).rate, "context_seconds": _WHISPER_SECONDS}
        return cls(name, sha256, revision, settings, folder)

    @property
    def id(self) -> str:
        pins = json.dumps([self.sha256, self.settings], sort_keys=True)
        return f"hub-{hashlib.sha256(pins.encode()).hexdigest()[:16]}"

    @property
    def rate(self) -> int:
        return int(self.settings["rate"])

    @property
    def width(self) -> int:
        return _network(self.location).width

    @property
    def context_seconds(self) -> float:
        return float(self.settings["context_seconds"])

    def located(self, folders: Sequence[Path]) -> Self:
        if self.location:
            return self
        candidates = self._candidates(folders)
        for folder in candidates:
            if folder_hash(folder) == self.sha256:
                return replace(self, location=folder)
        raise ModelError(f"these are not the weights of {self.name} that the model was trained on", candidates[0])

    def _candidates(self, folders: Sequence[Path]) -> Sequence[Path]:
        return [download(self.name, self.revision)]

    def embed(self, spans: Sequence[Span]) -> Floats:
        sounds = [span.levelled(self.rate, _RMS) for span in spans]
        return _network(self.location).embed(sounds, self.rate, pools_padding="pools_padding" in self.settings)

    def latest_row(self, spans: Sequence[Span]) -> Floats:
        return np.asarray(self.embed(spans[-1:])[0])  # too slow to embed a stream many times over


class FolderEncoder(HubEncoder):
    """A model in a folder of the user's, which a card pins by its hash and never names by its path."""

    kind = "folder"

    @classmethod
    def named(cls, name: str) -> Self | None:
        if not Path(name).is_dir():
            return None
        _require_transformers(name)
        return cls._in_folder(Path(name).absolute().name, Path(name).absolute())

    def _candidates(self, folders: Sequence[Path]) -> Sequence[Path]:
        if not folders:
            raise ModelError(
                f"this model was trained on the encoder folder {self.name!r}; "
                "name that folder again with --encoder or TAALASH_ENCODER_FOLDERS"
            )
        _require_transformers(self.name)
        return folders


def _require_transformers(name: str) -> None:
    with suppress(metadata.PackageNotFoundError):
        if tuple(map(int, metadata.version("transformers").split(".")[:2])) >= _LEAST_TRANSFORMERS:
            return
    raise SetupError(
        f"the encoder {name} is not built in, so it needs the extra `hub`, with transformers 5.5 or newer: "
        "in the taalash checkout, run pip install '.[hub]'"
    )


def download(name: str, revision: str | None = None) -> Path:
    """The folder with a hub model's settings and safetensors weights, fetched unless they are in the hub's cache."""
    _require_transformers(name)
    from huggingface_hub import errors, hf_hub_download

    try:
        folder = Path(hf_hub_download(name, _CONFIG, revision=revision)).parent
        for file in _EXTRACTOR_FILES:
            with suppress(errors.EntryNotFoundError):
                hf_hub_download(name, file, revision=folder.name)
                break
        hf_hub_download(name, "model.safetensors", revision=folder.name)
    except Exception as error:  # the client raises its HTTP library's errors as well as its own
        raise SetupError(
            f"the encoder {name} is not built in, a folder, or a hub model that can be fetched "
            f"with safetensors weights ({str(error).splitlines()[0]})"
        ) from error
    return folder


@cache
def folder_hash(folder: Path) -> str:
    """One sha256 over a model's settings and weights."""
    weights = sorted(folder.glob("*.safetensors"))
    extractor = next((folder / name for name in _EXTRACTOR_FILES if (folder / name).is_file()), None)
    if not (weights and extractor and (folder / _CONFIG).is_file()):
        needed = f"{_CONFIG}, {' or '.join(_EXTRACTOR_FILES)}, and .safetensors weights"
        raise ModelError(f"an encoder folder needs {needed}", folder)
    digest = hashlib.sha256()
    for path in (folder / _CONFIG, extractor, *weights):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


class _Network:
    """The mean and deviation over each span of a transformer's layers, averaged in two halves.

    CLAP gives its own embedding instead, and EnCodec the mean and deviation of its latent frames.
    """

    def __init__(self, folder: Path) -> None:
        import transformers

        library: Any = transformers
        library.logging.set_verbosity_error()
        library.logging.disable_progress_bar()
        local = {"local_files_only": True, "trust_remote_code": False}
        self._busy = threading.Lock()  # PyTorch already uses every core
        try:
            self._config = library.AutoConfig.from_pretrained(folder, **local)
            if getattr(self._config, "quantization_config", None):
                raise ValueError("quantised weights need kernels from elsewhere")
            self._extractor = library.AutoFeatureExtractor.from_pretrained(folder, **local)
            # Left to the config, these two may name a repository whose code transformers would fetch and run.
            own_code = {"attn_implementation": "eager", "experts_implementation": "eager"}
            model = library.AutoModel.from_pretrained(folder, use_safetensors=True, **own_code, **local).float().eval()
            self._model = model.get_encoder() if self._config.is_encoder_decoder else model
            self.rate = int(self._extractor.sampling_rate)
            trial = np.random.default_rng(0).normal(0, _RMS, self.rate).astype(np.float32)
            self.width = int(self.embed([trial], self.rate).shape[1])
        except Exception as error:  # each family of models fails in its own way
            cause = f"it is not an audio model that transformers runs with its own code ({error})"
            raise ModelError(cause, folder) from error

    def embed(self, sounds: Sequence[Floats], rate: int, *, pools_padding: bool = False) -> Floats:
        """A row for each of some sounds of one length."""
        is_whisper = self._config.model_type == "whisper"
        step = int(_WHISPER_SECONDS * rate / len(sounds[0])) if is_whisper else 1
        rows: list[Floats] = []
        for first in range(0, len(sounds), step):
            together = sounds[first : first + step]
            samples = np.concatenate(together)
            samples = samples if rate == self.rate else soxr.resample(samples, rate, self.rate)
            with self._busy:
                frames = self._frames(samples, pools_padding)
            if self._config.model_type == "clap":
                rows.append(frames[0])
            else:
                parts = np.array_split(frames, step)[: len(together)]
                rows += [np.concatenate([part.mean(axis=0), part.std(axis=0)]) for part in parts]
        return np.array(rows, np.float32)

    def _frames(self, samples: Floats, pools_padding: bool) -> Floats:
        """(frames, width) of one pass."""
        import torch

        kind = self._config.model_type
        inputs = self._extractor(samples, sampling_rate=self.rate, return_tensors="pt")
        with torch.inference_mode():
            if kind == "clap":
                return np.asarray(self._model.audio_projection(self._model.audio_model(**inputs).pooler_output))
            if kind == "encodec":
                return np.asarray(self._model.encoder(inputs["input_values"])[0].T)
            layers = torch.cat(self._model(**inputs, output_hidden_states=True).hidden_states[1:]).numpy()
        halves = np.concatenate([half.mean(axis=0) for half in np.array_split(layers, min(2, len(layers)))], -1)
        if kind == "audio-spectrogram-transformer" and not pools_padding:
            return self._sounding_patches(halves, len(samples) / self.rate)
        return np.asarray(halves)

    def _sounding_patches(self, tokens: Floats, seconds: float) -> Floats:
        """AST pads to ten seconds. Its patches run along time, band after band."""
        config = self._config
        times, sounding = (
            (frames - config.patch_size) // config.time_stride + 1
            for frames in (config.max_length, int(seconds / _AST_HOP_SECONDS))
        )
        width = tokens.shape[1]
        return tokens[_AST_SUMMARY_TOKENS:].reshape(-1, times, width)[:, :sounding].reshape(-1, width)


_load = cache(_Network)


def _network(folder: Path | None) -> _Network:
    """One copy of each model a process."""
    assert folder is not None, "the encoder has not been located"
    with _loading:
        return _load(folder)
