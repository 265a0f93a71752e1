"""The feature recipe: all that training and inference must agree on, as a model's card stores it."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

import numpy as np

from taalash.audio import Audio
from taalash.core.arrays import Floats
from taalash.core.errors import UsageError
from taalash.core.storage import PathLike
from taalash.encoders.base import Encoder, Span
from taalash.encoders.detector import Detector
from taalash.encoders.registry import encoder_from_card, encoder_named
from taalash.encoders.sampling import Sampling

FOLDER_VARIABLE = "TAALASH_ENCODER_FOLDERS"


@dataclass(frozen=True)
class Recipe:
    """Encoders whose rows are joined, and whether the network also takes each span's spectrogram.

    A recipe with `columns` reads those columns of a feature table. It takes audio too only if it has encoders.
    """

    encoders: tuple[Encoder, ...] = ()
    spectrogram: bool = False
    columns: tuple[str, ...] = ()
    detector: Detector = field(default_factory=Detector)
    sampling: Sampling = field(default_factory=Sampling)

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
        return cls(tuple(map(encoder_named, dict.fromkeys(parts))), spectrogram)

    @classmethod
    def from_card(cls, stored: Mapping[str, Any]) -> Self:
        """The recipe that `to_card` stored."""
        return cls(
            tuple(map(encoder_from_card, stored["encoders"])),
            bool(stored["spectrogram"]),
            tuple(stored["columns"]),
            Detector(**stored["detector"]),
            Sampling(**stored["sampling"]),
        )

    def to_card(self) -> dict[str, Any]:
        """Plain data, without any folder's path."""
        return {
            "encoders": [encoder.to_card() for encoder in self.encoders],
            "spectrogram": self.spectrogram,
            "columns": list(self.columns),
            "detector": asdict(self.detector),
            "sampling": asdict(self.sampling),
        }

    def located(self, folders: Sequence[PathLike] = ()) -> Self:
        """This recipe with every encoder's weights found. Raises `ModelError` or `SetupError` if not."""
        named = [*folders, *filter(None, os.environ.get(FOLDER_VARIABLE, "").split(os.pathsep))]
        paths = [Path(folder).absolute() for folder in named]
        return replace(self, encoders=tuple(encoder.located(paths) for encoder in self.encoders))

    def prepare(self) -> None:
        """Fetch and load every encoder that will run."""
        for encoder in self.running:
            encoder.prepare()

    @property
    def running(self) -> tuple[Encoder, ...]:
        """The encoders that run on a recording: the detector's and the recipe's own, each once."""
        return tuple({encoder.id: encoder for encoder in (*self.detector.encoders, *self.encoders)}.values())

    @property
    def name(self) -> str:
        """The encoders as `--encoder` would name them."""
        return "+".join(encoder.name for encoder in self.encoders) or "none"

    @property
    def key(self) -> str:
        """Equal for recipes that give equal features from audio."""
        parts = [[one.id for one in self.encoders], self.spectrogram, asdict(self.detector), asdict(self.sampling)]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]

    @property
    def takes_audio(self) -> bool:
        """False for a model trained on a bare table."""
        return bool(self.encoders) or self.spectrogram

    @property
    def rate(self) -> int:
        """The rate at which to decode, in Hz: the highest that is needed."""
        return max([self.detector.rate, *(encoder.rate for encoder in self.encoders)])

    @property
    def slices(self) -> dict[str, slice]:
        """Where each encoder's part lies in the joined features, by its id."""
        ends = accumulate(encoder.width for encoder in self.encoders)
        return {one.id: slice(end - one.width, end) for one, end in zip(self.encoders, ends, strict=True)}

    def spans(self, audio: Audio, *, full: bool = False) -> Iterator[Span]:
        """The audible spans that this recipe takes from a recording, each with its probability of music."""
        return self.sampling.spans(audio, self.detector, self.rate, full=full)

    def embed(self, spans: Sequence[Span]) -> dict[str, Floats]:
        """A row for each span from every running encoder, by its id."""
        return {encoder.id: encoder.rows(spans) for encoder in self.running}

    def features(self, embeddings: Mapping[str, Floats]) -> Floats:
        """The recipe's own embeddings joined along the last axis, whose length is 0 without encoders."""
        nothing = next(iter(embeddings.values()), np.empty(0, np.float32))[..., :0]
        return np.concatenate([nothing, *(embeddings[encoder.id] for encoder in self.encoders)], axis=-1)

    def encode(self, spans: Sequence[Span]) -> Floats:
        """The joined features of each span, (len(spans), width)."""
        return self.features(self.embed(spans))
