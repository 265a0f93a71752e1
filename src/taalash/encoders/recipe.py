"""The feature recipe: all that training and inference must agree on, as a model's card stores it."""

import hashlib
import json
import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np

from taalash.core.arrays import Floats
from taalash.core.errors import ModelError, UsageError
from taalash.encoders import descriptors, gate, hub, musicnn, windows
from taalash.encoders.listening import Window

Encode: TypeAlias = Callable[[Sequence[Window]], Floats]
FOLDER_VARIABLE = "TAALASH_ENCODER_FOLDERS"
_READING = {
    "sample_rate": windows.RATE,
    "window_seconds": windows.WINDOW_SECONDS,
    "window_rms": windows.LEVEL,
    "mel": {"bands": 96, "n_fft": 512, "hop": 256},
    "gate": gate.GATE_NAME,
    "pooling": "mean over music windows",
}
_loading = threading.Lock()


@dataclass(frozen=True)
class Encoder:
    """An encoder by kind (`musicnn`, `descriptors`, `hub` or `folder`), pinned by the hash of its weights."""

    kind: str
    name: str
    sha256: str | None = None
    revision: str | None = None
    location: Path | None = field(default=None, compare=False)  # from the user, never from a card

    @classmethod
    def named(cls, name: str) -> Self:
        """The encoder that a user means by `name`."""
        if name == "musicnn":
            return cls(name, name, musicnn.SHA256)
        if name == "descriptors":
            return cls(name, name)
        is_folder = Path(name).is_dir()
        folder = hub.local_folder(name, is_folder=is_folder).absolute()
        if is_folder:
            return cls("folder", folder.name, hub.folder_hash(folder), location=folder)
        return cls("hub", name, hub.folder_hash(folder), folder.name, folder)

    def located(self, folders: Sequence[Path]) -> Self:
        """This encoder with its weights found and checked: on the hub, or among the user's `folders`."""
        if self.kind in ("musicnn", "descriptors") or self.location:
            return self
        if self.kind == "hub":
            folders = [hub.local_folder(self.name, is_folder=False, revision=self.revision)]
        elif not folders:
            raise ModelError(
                f"this model was trained on the encoder folder {self.name!r}; "
                f"name that folder again with --encoder or {FOLDER_VARIABLE}"
            )
        for folder in folders:
            if hub.folder_hash(hub.local_folder(str(folder), is_folder=True)) == self.sha256:
                return replace(self, location=folder)
        raise ModelError(f"these are not the weights of {self.name} that the model was trained on", folders[0])

    def load(self) -> Encode:
        """The function from windows to a row of features for each."""
        if self.kind == "musicnn":
            return lambda heard: np.stack([window.embedding for window in heard])
        if self.kind == "descriptors":
            return descriptors.encode
        assert self.location is not None
        with _loading:
            return hub.load_encoder(self.location)


@dataclass(frozen=True)
class Recipe:
    """Encoders whose features are joined, and whether the network also takes each window's spectrogram.

    A recipe with `columns` reads those columns of a feature table. It takes audio too only if it has encoders.
    """

    encoders: tuple[Encoder, ...] = ()
    spectrogram: bool = False
    columns: tuple[str, ...] = ()

    @classmethod
    def parse(cls, names: str, *, spectrogram: bool = False) -> Self:
        """The recipe for `--encoder`: `none`, or names joined by `+`."""
        if names == "none":
            if not spectrogram:
                raise UsageError("--encoder none suits only the architectures that read spectrograms")
            return cls(spectrogram=True)
        parts = [names] if Path(names).is_dir() else [part.strip() for part in names.split("+")]
        if not all(parts):
            raise UsageError(f"{names!r} does not name encoders joined by +")
        return cls(tuple(map(Encoder.named, dict.fromkeys(parts))), spectrogram)

    @classmethod
    def from_card(cls, stored: dict[str, Any]) -> Self:
        """The recipe that `to_card` stored."""
        encoders = tuple(Encoder(e["kind"], e["name"], e["sha256"], e["revision"]) for e in stored["encoders"])
        if stored["reading"] != _READING or not all(map(_is_known, encoders)):
            raise ModelError("its feature recipe is not one that this taalash knows; upgrade taalash")
        return cls(encoders, bool(stored["spectrogram"]), tuple(stored["columns"]))

    def to_card(self) -> dict[str, Any]:
        """Plain data, without any folder's path."""
        encoders = [{"kind": e.kind, "name": e.name, "sha256": e.sha256, "revision": e.revision} for e in self.encoders]
        return {
            "encoders": encoders,
            "spectrogram": self.spectrogram,
            "columns": list(self.columns),
            "reading": _READING,
        }

    def located(self, folders: Sequence[str | os.PathLike[str]] = ()) -> Self:
        """This recipe with every encoder's weights found. Raises `ModelError` or `SetupError` if not."""
        named = [*folders, *filter(None, os.environ.get(FOLDER_VARIABLE, "").split(os.pathsep))]
        paths = [Path(folder).absolute() for folder in named]
        return replace(self, encoders=tuple(encoder.located(paths) for encoder in self.encoders))

    @property
    def name(self) -> str:
        """The encoders as `--encoder` would name them."""
        return "+".join(encoder.name for encoder in self.encoders) or "none"

    @property
    def key(self) -> str:
        """Equal for recipes that give equal features from audio."""
        parts = [[e.sha256 or e.kind for e in self.encoders], self.spectrogram, _READING]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]

    @property
    def takes_audio(self) -> bool:
        """False for a model trained on a bare table."""
        return bool(self.encoders) or self.spectrogram

    @property
    def rate(self) -> int:
        """The rate at which to decode."""
        return descriptors.RATE if any(e.kind == "descriptors" for e in self.encoders) else windows.RATE

    def encode(self, heard: Sequence[Window]) -> Floats:
        """The joined features of each window, (n, width); the width is 0 without encoders."""
        nothing = np.empty((len(heard), 0), np.float32)
        return np.concatenate([nothing, *(encoder.load()(heard) for encoder in self.encoders)], axis=1)


def _is_known(encoder: Encoder) -> bool:
    if encoder.kind in ("musicnn", "descriptors"):
        return encoder == Encoder.named(encoder.kind)
    return encoder.kind in ("hub", "folder")
