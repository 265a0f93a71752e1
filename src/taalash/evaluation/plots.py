"""The report's pictures, as SVG data that a page can hold without any other file."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from taalash.metrics import CalibrationBin
from taalash.text import printable

# Text stays text, so that the browser's fonts shape Devanagari and `$` starts no formula.
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}
_CURVES = (("loss", "Loss"), ("accuracy", "Accuracy"), ("seconds", "Seconds an epoch"))


def data_url(figure: Figure) -> str:
    """A figure as the source of an `<img>`, in which nothing can run."""
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()


@matplotlib.rc_context(STYLE)
def reliability(bins: Sequence[CalibrationBin]) -> str:
    """Accuracy against confidence, each point as large as its share of the recordings."""
    figure = Figure((4.2, 3.6))
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="0.7", linestyle="--")
    confidence, accuracy = [one.confidence for one in bins], [one.accuracy for one in bins]
    counts = np.array([one.count for one in bins])
    axes.plot(confidence, accuracy)
    axes.scatter(confidence, accuracy, 12 + 400 * counts / max(1, counts.sum()), clip_on=False)
    axes.set(xlim=(0, 1.02), ylim=(0, 1.02), xlabel="Best score", ylabel="Share right")
    return data_url(figure)


@matplotlib.rc_context(STYLE)
def learning_curves(runs: Mapping[str, Mapping[str, Sequence[float]]]) -> str:
    """Loss, accuracy and time by epoch: a colour a run, solid for validation and dotted for training."""
    figure = Figure((10, 3.1))
    for axes, (key, title) in zip(figure.subplots(1, 3), _CURVES, strict=True):
        for number, (name, run) in enumerate(runs.items()):
            for series, suffix, line in ((f"valid_{key}", ", validation", "-"), (key, ", training", ":")):
                if values := run.get(series):
                    label, style = (name, "-") if key == "seconds" else (name + suffix, line)
                    epochs = range(1, len(values) + 1)
                    marker = "." if len(values) < 15 else ""
                    axes.plot(epochs, values, style + marker, color=f"C{number}", label=printable(label))
        axes.set(xlabel="Epoch", title=title)
        axes.set_ylim(bottom=0)
        axes.legend()
    return data_url(figure)
