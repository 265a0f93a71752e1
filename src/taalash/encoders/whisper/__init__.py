"""The encoder of Whisper tiny, which knows voices and languages. Fetched and built on first use."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from taalash.audio.mel import mel_filters, power_spectrogram
from taalash.core.arrays import Floats
from taalash.core.errors import ModelError
from taalash.core.graphs import open_session
from taalash.encoders.base import Encoder, Span
from taalash.encoders.stored import stored_graph
from taalash.encoders.whisper.graph import BANDS, CHANNELS, LAYERS, build_graph
from taalash.encoders.whisper.weights import REVISION, SHA256, obtain_weights, read_weights

RATE, _FFT, _HOP = 16_000, 400, 160
_SPAN_FRAMES = 300
_RMS = 0.1
_RANGE_BELS = 8  # below the loudest bin, everything counts as silence
_first_use = threading.Lock()
_sessions: dict[str, Any] = {}


@dataclass(frozen=True)
class Whisper(Encoder):
    """The mean output of three layers over each span.

    Six spans from all over a recording are joined into one pass. That tells genres apart as well as unbroken sound
    does, and better than shorter passes; more than six added little but time.
    """

    folders: tuple[Path, ...] = field(default=(), compare=False)  # in which the user may keep the weights

    kind, id = "whisper", "whisper-tiny-1"
    rate, width = RATE, LAYERS * CHANNELS
    context_seconds = budget_seconds = 18.0

    @classmethod
    def named(cls, name: str) -> Self | None:
        return cls(cls.kind, SHA256, REVISION) if name == cls.kind else None

    def located(self, folders: Sequence[Path]) -> Self:
        if self.sha256 != SHA256:
            raise ModelError("the model was trained on other weights of Whisper than this taalash has; upgrade taalash")
        return replace(self, folders=tuple(folders) or self.folders)

    def prepare(self) -> None:
        self._session()

    def within_budget(self, spans: Sequence[Span]) -> Sequence[Span]:
        spans = sorted(spans, key=lambda span: span.start)
        count = min(len(spans), self.spans_a_pass(spans[0].seconds))
        return [spans[(2 * number + 1) * len(spans) // (2 * count)] for number in range(count)]

    def embed(self, spans: Sequence[Span]) -> Floats:
        mel = log_mel(np.concatenate([span.levelled(RATE, _RMS) for span in spans]))
        return np.asarray(self._session().run(None, {"mel": mel.reshape(len(spans), _SPAN_FRAMES, BANDS)})[0])

    def _session(self) -> Any:
        with _first_use:
            if self.id not in _sessions:
                _sessions[self.id] = open_session(stored_graph(f"{self.id}.graph", self._built_graph))
            return _sessions[self.id]

    def _built_graph(self) -> bytes:
        return build_graph(read_weights(obtain_weights(self.folders)), span_frames=_SPAN_FRAMES)


def log_mel(samples: Floats) -> Floats:
    """Whisper's input for samples at 16 kHz: (100 frames a second, 80 bands), roughly from -1 to 1."""
    power = power_spectrogram(samples, n_fft=_FFT, hop=_HOP)[:-1] @ mel_filters(RATE, _FFT, BANDS)
    bels = np.log10(np.maximum(power, 1e-10))
    return np.asarray((np.maximum(bels, bels.max() - _RANGE_BELS) + 4) / 4, np.float32)
