"""From a network's logits to probabilities that can be believed, and to `unsure`."""

from dataclasses import dataclass

import numpy as np

from taalash.core.arrays import Floats, softmax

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

    centres: Floats  # (classes, styles, width)
    spread: Floats  # (width,)

    def distance(self, features: Floats, label: int) -> Floats:
        """The root mean square deviation of each row from the nearest centre of the class."""
        deviations = np.abs(features[..., None, :] - self.centres[label]) / self.spread
        return np.asarray(np.sqrt((np.minimum(deviations, _LARGEST_DEVIATION) ** 2).mean(axis=-1)).min(axis=-1))
