import numpy as np
import pytest

from taalash.audio.effects import reverberate


@pytest.mark.parametrize("rate", [16_000, 48_000])
def test_a_room_keeps_the_direct_sound_and_decays_as_asked(rate):
    click = np.zeros(2 * rate, np.float32)
    click[0] = 1
    response = reverberate(click, rate, np.random.default_rng(0), decay_seconds=1.0, wet_db=-6)
    assert (len(response), response.dtype) == (len(click), np.float32)
    assert response[0] == pytest.approx(1, abs=0.01)
    early, late = (response[round(start * rate) :][: rate // 5].std() for start in (0.1, 0.6))
    assert 20 * np.log10(late / early) == pytest.approx(-30, abs=2)
