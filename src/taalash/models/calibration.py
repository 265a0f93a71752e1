"""From a network's logits to probabilities that can be believed, and to `unsure`."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from taalash.arrays import Floats, Ints
from taalash.metrics import softmax

_LARGEST_DEVIATION = 6.0  # one wild feature alone does not make a recording strange


@dataclass(frozen=True)
class Calibration:
    """Fitted on groups that the network had not seen.

    An answer is `ok` when its probability reaches `threshold` and the recording lies within `radius` of its
    class. `beyond_gate` lists the classes whose own recordings the music gate often rejects.
    """

    temperature: float
    threshold: float
    radius: float
    beyond_gate: tuple[str, ...] = ()

    def probabilities(self, logits: Floats) -> Floats:
        """Calibrated probabilities along the last axis."""
        return softmax(logits.astype(np.float64) / self.temperature)


@dataclass(frozen=True)
class Territory:
    """Where each class's recordings lie. A softmax is confident far from all of them; this is not."""

    centres: Floats  # (classes, width)
    spread: Floats  # (width,)

    @classmethod
    def of(cls, features: Floats, labels: Ints, classes: int) -> Self:
        """Class means, and the deviation around them."""
        overall = features.mean(axis=0)
        centres = np.array(
            [features[labels == k].mean(axis=0) if (labels == k).any() else overall for k in range(classes)]
        )
        variance = (features - centres[labels]).var(axis=0) + 0.05 * features.var(axis=0)
        return cls(centres.astype(np.float32), np.sqrt(variance + 1e-12).astype(np.float32))

    def distance(self, features: Floats, labels: Ints | int) -> Floats:
        """The root mean square deviation of each row from the centre of its label."""
        deviations = np.minimum(np.abs(features - self.centres[labels]) / self.spread, _LARGEST_DEVIATION)
        return np.asarray(np.sqrt((deviations**2).mean(axis=-1)))
