import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taalash.audio.framing import frames, peak_envelope


def cut(length, block, size, **options):
    """Frames of the samples 1, 2, 3 and so on."""
    samples = np.arange(1, length + 1, dtype=np.float32)
    blocks = np.split(samples, range(block, length, block))
    return [(frame.start, frame.samples.astype(int).tolist()) for frame in frames(blocks, size, **options)]


@pytest.mark.parametrize("block", [1, 2, 100])
@pytest.mark.parametrize(
    ("length", "options", "expected"),
    [
        (0, {}, []),
        (6, {}, [(0, [1, 2, 3]), (3, [4, 5, 6])]),
        (4, {}, [(0, [1, 2, 3]), (3, [4])]),
        (4, {"tail": "drop"}, [(0, [1, 2, 3])]),
        (4, {"tail": "overlap"}, [(0, [1, 2, 3]), (1, [2, 3, 4])]),
        (4, {"tail": "overlap", "min_tail": 2}, [(0, [1, 2, 3])]),
        (1, {"tail": "overlap", "min_tail": 2}, [(0, [1])]),
        (5, {"hop": 2}, [(0, [1, 2, 3]), (2, [3, 4, 5])]),
        (6, {"hop": 2}, [(0, [1, 2, 3]), (2, [3, 4, 5]), (4, [5, 6])]),
        (7, {"context": 2}, [(0, [0, 0, 1, 2, 3, 4, 5]), (3, [2, 3, 4, 5, 6, 7]), (6, [5, 6, 7])]),
    ],
)
def test_frames(block, length, options, expected):
    assert cut(length, block, 3, **options) == expected


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 60), st.integers(1, 20), st.integers(1, 9), st.integers(0, 5), st.integers(0, 12), st.booleans())
def test_frames_cover_the_stream_and_know_their_place(length, block, hop, overlap, context, reaches_back):
    size, padded = hop + overlap, [0] * context + list(range(1, length + 1))
    found = cut(length, block, size, hop=hop, context=context, tail="overlap" if reaches_back else "short")
    assert all(samples == padded[start : start + size + 2 * context] for start, samples in found)
    assert {value for _, samples in found for value in samples[context:][:size]} == set(range(1, length + 1))


def test_a_frame_is_given_before_the_next_block_is_asked_for():
    blocks = iter(np.ones((5, 4), np.float32))
    next(frames(blocks, 8))
    assert len(list(blocks)) == 3


@pytest.mark.parametrize("hop", [7, 100_000])
def test_peak_envelope(hop):
    samples = np.random.default_rng(0).normal(size=150_001).astype(np.float32)
    expected = np.abs(np.pad(samples, (0, -len(samples) % hop))).reshape(-1, hop).max(axis=1)
    np.testing.assert_array_equal(peak_envelope(np.array_split(samples, 4), hop), expected)
