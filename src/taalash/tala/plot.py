"""A picture of a result: the waveform in lines like a score, with sam, tali and khali marked."""

import os
from pathlib import Path
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from taalash.audio import Audio, Source, open_audio
from taalash.core.arrays import Floats
from taalash.core.errors import UsageError
from taalash.core.exports import write_picture
from taalash.tala.marks import marks_of
from taalash.tala.result import TalaResult

PLOT_SUFFIXES = (".png", ".svg", ".pdf")

_RATE, _COLUMNS, _MOST_LINES = 8000, 1600, 12
_MOST_MARKS = 60  # in a line; past this only sam is drawn
_COLOURS = {"sam": "#d1410c", "tali": "#1668b0", "khali": "#2b8a5c"}
_DASHES: dict[str, Literal["solid", "dashed"]] = {"sam": "solid", "tali": "solid", "khali": "dashed"}
_WIDTHS = {"sam": 2.0, "tali": 1.0, "khali": 1.2}


def write_plot(
    result: TalaResult, source: Source, path: str | os.PathLike[str], *, sample_rate: int | None = None
) -> None:
    """Draw the recording that gave `result`, as PNG, SVG or PDF by the suffix of `path`."""
    target = Path(path)
    if target.suffix.lower() not in PLOT_SUFFIXES:
        raise UsageError(f"a plot is written as {', '.join(PLOT_SUFFIXES)}", path)
    seconds = result.duration or 1.0
    # About two cycles of teentaal fit a line.
    lines = int(np.clip(round(seconds * (result.matras_per_minute or 100) / 60 / 34), 1, _MOST_LINES))
    with open_audio(source, sample_rate) as audio:
        times, peaks = _outline(audio, max(1, round(seconds * _RATE / lines / _COLUMNS)))

    figure = Figure(figsize=(13, 0.9 + 1.55 * lines), layout="constrained")
    for line, axes in enumerate(figure.subplots(lines, squeeze=False)[:, 0]):
        start, end = seconds * line / lines, seconds * (line + 1) / lines
        shown = (times >= start) & (times <= end)
        axes.fill_between(times[shown], -peaks[shown], peaks[shown], color="#8b9099", linewidth=0)
        axes.set(xlim=(start, end), ylim=(-1.45, 1.45), yticks=[])
        axes.spines[["left", "right", "top"]].set_visible(False)
        _annotate(axes, result, start, end)
    axes.set_xlabel("seconds")
    figure.suptitle(result.summary, x=0.01, ha="left", fontweight="bold")
    if result.best_guess:
        keys = [Line2D([], [], color=_COLOURS[k], ls=_DASHES[k], lw=_WIDTHS[k], label=k) for k in _COLOURS]
        figure.legend(handles=keys, loc="upper right", ncols=3, frameon=False)
    write_picture(figure, target)


def _outline(audio: Audio, hop: int) -> tuple[Floats, Floats]:
    """The peak of every `hop` samples, the highest being 1, and their times."""
    parts = [np.empty(0, np.float32)]
    held: Floats = np.empty(0, np.float32)
    for block in audio.stream(_RATE):
        held = np.concatenate([held, np.abs(block)])
        whole = len(held) // hop * hop
        parts.append(held[:whole].reshape(-1, hop).max(axis=1))
        held = held[whole:]
    peaks = np.concatenate(parts)
    return (np.arange(len(peaks)) + 0.5) * hop / _RATE, peaks / max(peaks.max(initial=0), 1e-6)


def _annotate(axes: Axes, result: TalaResult, start: float, end: float) -> None:
    marks = [mark for mark in marks_of(result) if start <= mark.time < end]
    is_roomy = len(marks) <= _MOST_MARKS
    for kind in _COLOURS if is_roomy else ["sam"]:
        times = [mark.time for mark in marks if mark.kind == kind]
        width = _WIDTHS[kind] if is_roomy else 0.6
        axes.vlines(times, -1.05, 1.05, _COLOURS[kind], _DASHES[kind], linewidth=width, zorder=0.5)
    for time, kind, matra in marks if is_roomy else []:
        axes.text(time, 1.1, "sam" if kind == "sam" else str(matra), color=_COLOURS[kind], ha="center", size=9)

    for section in result.sections:
        if section.end <= start or section.start >= end:
            continue
        if len(result.sections) > 1:
            if section.status != "ok":
                axes.axvspan(section.start, section.end, color="#f1f0ea", zorder=0)
            if min(section.end, end) - max(section.start, start) > (end - start) / 4:
                axes.text(max(section.start, start), 1.45, section.summary, size=9, va="bottom")
        matras = [(t, n) for t, n in zip(section.matra_times, section.matra_numbers, strict=True) if start <= t < end]
        if (tala := section.best_guess) and is_roomy and all(np.diff([t for t, _ in matras]) > (end - start) / 52):
            for time, number in matras:
                bol = tala.bols[number - 1].replace(".", "")
                axes.text(time, -1.35, bol, ha="center", size=7.5, color="#33363b")
