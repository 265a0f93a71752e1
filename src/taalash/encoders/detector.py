"""The music detector: a small network on musicnn's embedding that tells music from other sound, span by span."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from taalash.audio import Audio
from taalash.audio.framing import frames
from taalash.core.arrays import Floats
from taalash.core.errors import ModelError
from taalash.core.executors import core_count, map_in_threads
from taalash.encoders.base import Encoder, Span
from taalash.encoders.musicnn import MUSICNN

_LONG_SECONDS = 60.0
_MOST_THREADS = 4  # one decoder feeds no more


@dataclass(frozen=True)
class Detector:
    """Named and set by a model's card, so new weights need a new name.

    A span is music from the probability `threshold`; at 0 every audible span is, and no network runs. A recording is
    music if its spans are on average, or if `sure_spans` of them, and the share `sure_share`, exceed `sure`.
    """

    name: str = "music-gate-1"
    threshold: float = 0.5
    sure: float = 0.9
    sure_spans: int = 3
    sure_share: float = 0.06
    silence_rms: float = 4e-5  # -88 dBFS: just above 16-bit dither, far below a quiet passage turned down by 30 dB
    min_seconds: float = 1.0

    @property
    def path(self) -> Path:
        """Where its weights lie."""
        return Path(__file__).with_name(f"{self.name}.npz")

    @property
    def encoders(self) -> tuple[Encoder, ...]:
        """Those that it runs on every span."""
        return (MUSICNN,) if self.threshold else ()

    @property
    def span_seconds(self) -> float:
        """The length of a span, and so a timeline's resolution."""
        return MUSICNN.context_seconds

    @property
    def rate(self) -> int:
        """The sample rate that it needs, in Hz."""
        return MUSICNN.rate

    def detect(self, start: float, samples: Floats, rate: int) -> Span | None:
        """The span of these samples with its probability of music; None if it is silent."""
        span = Span(start, self.span_seconds, samples, rate)
        if not len(samples) or not len(span.at(self.rate)) or span.at(self.rate).std() < self.silence_rms:
            return None
        if self.threshold:
            embedding = MUSICNN.embed([span])
            span.derived[MUSICNN.id] = embedding[0]
            span.music = float(music_probability(embedding, _layers(self.path))[0])
        return span

    def every_span(self, audio: Audio, rate: int) -> Iterator[Span | None]:
        """Each span from start to end, None for a silent one, in flat memory.

        A remainder of `min_seconds` or more gives a last span that reaches back into the one before.
        """
        size, least = round(self.span_seconds * rate), round(self.min_seconds * rate)
        return map_in_threads(
            lambda frame: self.detect(frame.start / rate, frame.samples, rate),
            frames(audio.stream(rate), size, tail="overlap", min_tail=least),
            workers=threads_for(audio),
        )

    def holds_music(self, probabilities: Sequence[float] | Floats) -> bool:
        """Whether a recording is music, given the probabilities of its audible spans."""
        sure = np.count_nonzero(np.greater(probabilities, self.sure))
        enough = max(self.sure_spans, self.sure_share * len(probabilities))
        return bool(len(probabilities)) and bool(np.mean(probabilities) >= self.threshold or sure >= enough)


def threads_for(audio: Audio) -> int:
    """How many threads should embed a whole recording while the caller's decodes it.

    One for a clip, for a stream, whose spans must not wait, and outside the main thread, where files share the cores.
    """
    is_alone = threading.current_thread() is threading.main_thread()
    return min(core_count(), _MOST_THREADS) if is_alone and audio.duration > _LONG_SECONDS else 1


def music_probability(embeddings: Floats, layers: Mapping[str, Floats]) -> Floats:
    """musicnn's embeddings (n, width) -> the probability that each holds music, (n,)."""
    hidden = np.maximum(embeddings @ layers["hidden_weights"] + layers["hidden_bias"], 0)
    logits = hidden @ layers["output_weights"] + layers["output_bias"]
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


@cache
def _layers(path: Path) -> dict[str, Floats]:
    if not path.is_file():
        raise ModelError(f"the model's music detector, {path.stem}, is not one that this taalash has; upgrade taalash")
    with np.load(path) as stored:
        return {name: stored[name].astype(np.float32) for name in stored.files}
