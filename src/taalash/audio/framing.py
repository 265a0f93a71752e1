"""Cutting a stream of samples into frames, in flat memory, whatever the sizes of its blocks."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from taalash.core.arrays import Floats

Tail: TypeAlias = Literal["short", "overlap", "drop"]

_SAMPLES_A_CALL = 65_536  # enough to spread the cost of calling NumPy


class Frame(NamedTuple):
    """`start` counts samples from the start of the stream to the frame's own first one, which follows its context."""

    start: int
    samples: Floats


def frames(
    blocks: Iterable[Floats],
    size: int,
    *,
    hop: int | None = None,
    context: int = 0,
    tail: Tail = "short",
    min_tail: int = 1,
) -> Iterator[Frame]:
    """Yield a frame of `size` samples every `hop` (by default `size`), each as soon as its samples have come.

    All lengths are in samples. A frame carries `context` more on either side: zeros before the stream's start,
    fewer at its end. Frames are views that may share memory, so copy one before changing it.

    What is left after the last whole frame, if it is `min_tail` samples or more, gives one more by `tail`:
    `short` is that rest, `overlap` is a whole frame that ends with the stream, and `drop` is none.
    Unless it is dropped, a stream shorter than one frame is always yielded, as it is.
    """
    hop = size if hop is None else hop
    if not 0 < hop <= size or context < 0:
        raise ValueError(f"cannot cut frames of {size} samples every {hop} with {context} of context")
    parts: list[Floats] = [np.zeros(context, np.float32)]
    first = start = length = 0  # `parts` begins with the context of the sample `first`

    def frame_at(position: int) -> Frame:
        if len(parts) > 1:
            parts[:] = [np.concatenate(parts)]
        return Frame(position, parts[0][position - first : position - first + size + 2 * context])

    for block in blocks:
        parts.append(block)
        length += len(block)
        while start + size + context <= length:
            yield frame_at(start)
            parts[0], first = parts[0][start - first :], start  # this frame stays, for a tail to reach back into
            start += hop
    while start + size <= length:
        yield frame_at(start)
        start += hop
    rest = length - (start - hop + size) if start else length
    if tail != "drop" and rest >= (max(min_tail, 1) if start else 1):
        yield frame_at(max(0, length - size) if tail == "overlap" else start)


def peak_envelope(blocks: Iterable[Floats], hop: int) -> Floats:
    """The largest magnitude in every `hop` samples, and in what is left at the end: a waveform to draw."""
    peaks = (
        np.maximum.reduceat(np.abs(frame.samples), np.arange(0, len(frame.samples), hop))
        for frame in frames(blocks, hop * (1 + _SAMPLES_A_CALL // hop))
    )
    return joined(peaks)


def joined(blocks: Iterable[Floats]) -> Floats:
    """One array from a stream of blocks."""
    return np.concatenate([np.empty(0, np.float32), *blocks])
