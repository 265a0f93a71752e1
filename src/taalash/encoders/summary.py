"""A recording reduced to what a model needs, in flat memory. Training and inference both come through here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from taalash.audio import Audio
from taalash.core.arrays import Floats
from taalash.encoders import gate
from taalash.encoders.listening import Window, listen
from taalash.encoders.recipe import Recipe
from taalash.encoders.windows import MIN_SECONDS

Sound: TypeAlias = Literal["music", "other", "silence", "too_short"]
# Spectrograms (n, 187, 96) and features (n, width) -> a row for each window.
PerWindow: TypeAlias = Callable[[Floats, Floats], Floats]

_BATCH = 15  # 45 s, the length of the clips that the descriptors' table was made from


@dataclass(frozen=True)
class Summary:
    """Means over the music windows or, when the recording is not music, over all audible ones.

    The arrays are None for silence and for a recording that is too short.
    """

    duration: float
    sound: Sound
    features: Floats | None = None  # the recipe's
    embedding: Floats | None = None  # musicnn's, whatever the recipe
    outputs: Floats | None = None  # of `per_window`
    warnings: tuple[str, ...] = ()


def summarise(
    audio: Audio,
    recipe: Recipe,
    *,
    full: bool = False,
    per_window: PerWindow | None = None,
    heard: list[Window] | None = None,
) -> Summary:
    """Listen to a recording and average what is heard. The windows that count are added to `heard`."""
    if audio.duration < MIN_SECONDS - 0.01:
        list(audio.stream(recipe.rate))  # so that undecodable data is an error, not a short recording
        return Summary(audio.duration, "too_short", warnings=tuple(audio.warnings))
    music, other = _Pool(recipe, per_window), _Pool(recipe, per_window)
    probabilities = []
    for window in listen(audio, recipe.rate, full=full):
        probabilities.append(window.music)
        (music if window.music > 0.5 else other).add(window)
        if heard is not None:
            heard.append(window)
    if not probabilities:
        return Summary(audio.duration, "silence", warnings=tuple(audio.warnings))
    is_music = gate.holds_music(np.array(probabilities))
    if is_music and heard:
        heard[:] = [window for window in heard if window.music > 0.5]
    pools = [pool for pool in ([music] if is_music else [music, other]) if pool.flush()]
    count = sum(pool.count for pool in pools)
    means = {
        name: (np.sum([pool.sums[name] for pool in pools], axis=0) / count).astype(np.float32) for name in pools[0].sums
    }
    return Summary(audio.duration, "music" if is_music else "other", warnings=tuple(audio.warnings), **means)


@dataclass
class _Pool:
    recipe: Recipe
    per_window: PerWindow | None
    count: int = 0
    sums: dict[str, Floats] = field(default_factory=dict)
    waiting: list[Window] = field(default_factory=list)

    def add(self, window: Window) -> None:
        self.waiting.append(window)
        if len(self.waiting) == _BATCH:
            self.flush()

    def flush(self) -> int:
        """Encode the waiting windows, and return how many have been pooled in all."""
        if self.waiting:
            rows = {
                "features": self.recipe.encode(self.waiting),
                "embedding": np.stack([window.embedding for window in self.waiting]),
            }
            if self.per_window:
                rows["outputs"] = self.per_window(np.stack([w.mel for w in self.waiting]), rows["features"])
            for name, values in rows.items():
                self.sums[name] = self.sums.get(name, 0) + values.sum(axis=0, dtype=np.float64)
            self.count += len(self.waiting)
            self.waiting = []
        return self.count
