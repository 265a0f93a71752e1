"""A result as something to practise with: a label track, and the recording with its claps sounded."""

import os
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from taalash.audio import Audio, Source, open_audio, write_audio
from taalash.core.arrays import Floats
from taalash.core.exports import write_label_track
from taalash.tala.result import TalaResult

_CLICK_RATE = 44_100


class Mark(NamedTuple):
    """The start of a vibhag. Rupak's sam is a khali, and is marked as sam."""

    time: float
    kind: Literal["sam", "tali", "khali"]
    matra: int


def marks_of(result: TalaResult) -> Iterator[Mark]:
    """Every sam, tali and khali of every section that has a best guess, in order."""
    for section in result.sections:
        if tala := section.best_guess:
            for time, matra in zip(section.matra_times, section.matra_numbers, strict=True):
                if matra == 1:
                    yield Mark(time, "sam", matra)
                elif matra in tala.tali + tala.khali:
                    yield Mark(time, "tali" if matra in tala.tali else "khali", matra)


def write_labels(result: TalaResult, path: str | os.PathLike[str]) -> None:
    """Write the sections and their sams, talis and khalis as a label track."""
    labels = [(section.start, section.end, section.summary) for section in result.sections]
    labels += [(time, time, kind if kind == "sam" else f"{kind} {matra}") for time, kind, matra in marks_of(result)]
    write_label_track(sorted(labels, key=lambda label: label[0]), path)


def write_click(
    result: TalaResult, source: Source, path: str | os.PathLike[str], *, sample_rate: int | None = None
) -> None:
    """Write the recording in mono with a bell on every sam, in the format that the suffix of `path` names."""
    sams = np.array([mark.time for mark in marks_of(result) if mark.kind == "sam"])
    with open_audio(source, sample_rate) as audio:
        write_audio(path, _with_bells(audio, np.round(sams * _CLICK_RATE).astype(int)), _CLICK_RATE)


def _with_bells(audio: Audio, starts: Floats) -> Iterator[Floats]:
    time = np.arange(_CLICK_RATE // 5) / _CLICK_RATE
    bell = 0.175 * (np.sin(2 * np.pi * 2100 * time) + np.sin(2 * np.pi * 3350 * time)) * np.exp(-time / 0.035)
    position = 0
    for block in audio.stream(_CLICK_RATE):
        mixed = 0.65 * block  # leaves room for the bell
        for start in starts[(starts > position - len(bell)) & (starts < position + len(block))] - position:
            heard = bell[max(0, -start) : len(block) - start]
            mixed[max(0, start) :][: len(heard)] += heard
        position += len(block)
        yield mixed
