"""The encoder of Whisper tiny, which knows voices and languages. Fetched and built on first use."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from taalash.audio.mel import mel_spectrogram
from taalash.core.arrays import Floats
from taalash.core.errors import ModelError
from taalash.core.graphs import open_session
from taalash.encoders.base import Encoder, Span
from taalash.encoders.stored import stored_graph
from taalash.encoders.whisper.graph import BANDS, CHANNELS, LAYERS, build_graph
from taalash.encoders.whisper.weights import REVISION, SHA256, obtain_weights, read_weights

RATE, _FFT, _HOP = 16_000, 400, 160
_SPAN_FRAMES, _SPANS = 300, 6  # spans in a pass
_RMS = 0.1
_RANGE_BELS = 8  # below the loudest bin, everything counts as silence
_first_use = threading.Lock()
_networks: dict[str, tuple[Any, Floats]] = {}


@dataclass(frozen=True)
class Whisper(Encoder):
    """The mean output of three layers over each span.

    Six spans from all over a recording are joined into one pass. That tells genres apart as well as unbroken sound
    does, and better than shorter passes; more than six added little but time.
    """

    folders: tuple[Path, ...] = field(default=(), compare=False)  # in which the user may keep the weights

    kind, id = "whisper", "whisper-tiny-1"
    rate, width = RATE, LAYERS * CHANNELS
    context_seconds = budget_seconds = _SPANS * _SPAN_FRAMES * _HOP / RATE

    @classmethod
    def named(cls, name: str) -> Self | None:
        return cls(cls.kind, SHA256, REVISION) if name == cls.kind else None

    def located(self, folders: Sequence[Path]) -> Self:
        if self.sha256 != SHA256:
            raise ModelError("the model was trained on other weights of Whisper than this taalash has; upgrade taalash")
        return replace(self, folders=tuple(folders) or self.folders)

    def prepare(self) -> None:
        self._network()

    def within_budget(self, spans: Sequence[Span]) -> Sequence[Span]:
        spans = sorted(spans, key=lambda span: span.start)
        count = min(len(spans), self.spans_a_pass(spans[0].seconds))
        return [spans[(2 * number + 1) * len(spans) // (2 * count)] for number in range(count)]

    def embed(self, spans: Sequence[Span]) -> Floats:
        mel = log_mel(np.concatenate([span.levelled(RATE, _RMS) for span in spans]))
        session, offsets = self._network()
        return _run(session, mel.reshape(len(spans), _SPAN_FRAMES, BANDS)) - offsets[len(spans) - 1, : len(spans)]

    def _network(self) -> tuple[Any, Floats]:
        with _first_use:
            if self.id not in _networks:
                session = open_session(stored_graph(f"{self.id}.graph", self._built_graph))
                offsets = stored_graph(f"{self.id}.offsets", lambda: _position_offsets(session).tobytes())
                _networks[self.id] = session, np.frombuffer(offsets, np.float32).reshape(_SPANS, _SPANS, -1)
            return _networks[self.id]

    def _built_graph(self) -> bytes:
        return build_graph(read_weights(obtain_weights(self.folders)), span_frames=_SPAN_FRAMES)


def _run(session: Any, mel: Floats) -> Floats:
    return np.asarray(session.run(None, {"mel": mel})[0])


def _position_offsets(session: Any) -> Floats:
    """What its place alone adds to a span's row: (spans in the pass - 1, place, width).

    That is ten times what music adds, and nearly the same for any sound. So it is measured on one made spectrogram
    and taken away, which makes a short clip, or one span of a timeline, comparable with a whole pass.
    """
    rng = np.random.RandomState(0)  # unlike a Generator's, its numbers are the same in every NumPy
    notes = np.kron(rng.normal(0, 0.2, (_SPAN_FRAMES // 10, BANDS // 2)), np.ones((10, 2)))
    mel = (np.linspace(0.9, -0.1, BANDS) + notes + rng.normal(0, 0.08, notes.shape)).astype(np.float32)
    offsets = np.zeros((_SPANS, _SPANS, LAYERS * CHANNELS), np.float32)
    for count in range(1, _SPANS + 1):
        offsets[count - 1, :count] = _run(session, np.tile(mel, (count, 1, 1)))
    return np.asarray(offsets - offsets[-1].mean(axis=0))


def log_mel(samples: Floats) -> Floats:
    """Whisper's input for samples at 16 kHz: (100 frames a second, 80 bands), roughly from -1 to 1."""
    power = mel_spectrogram(samples, rate=RATE, n_fft=_FFT, hop=_HOP, bands=BANDS)[:-1]
    bels = np.log10(np.maximum(power, 1e-10))
    return np.asarray((np.maximum(bels, bels.max() - _RANGE_BELS) + 4) / 4, np.float32)
