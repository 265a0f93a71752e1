import numpy as np
import pytest

from taalash.tala import grids
from taalash.tala.decoder import best_path
from taalash.tala.performance import perform
from taalash.tala.pulse import TEMPO_BANDS, band_period, track_pulse
from taalash.tala.recognise import builtin_networks
from taalash.tala.render import render_theka
from taalash.tala.strokes import RATE, TRAITS, Strokes, hear_strokes
from taalash.theory.talas import TALAS


def strokes_at(times):
    return Strokes(np.asarray(times, float), np.ones((len(times), len(TRAITS)), np.float32))


def band_for(period):
    return min(range(TEMPO_BANDS), key=lambda band: abs(np.log(band_period(band) / period)))


@pytest.mark.parametrize("tempo", [10, 33, 128, 400])
def test_the_pulse_follows_a_drifting_tempo_through_rests(tempo):
    times = np.cumsum(60 / tempo * np.linspace(1.03, 0.97, 80))
    beats = track_pulse(strokes_at(times[np.arange(80) % 7 != 2]), times[-1], band_for(60 / tempo))
    assert np.abs(times[:, None] - beats).min(axis=1).max() < 0.1 * 60 / tempo


def test_the_best_path_changes_state_only_when_it_pays():
    rewards = np.array([[1, 0]] * 4 + [[0, 1]] + [[1, 0]] * 4 + [[0, 1]] * 4)
    assert best_path(rewards, 2 * (1 - np.eye(2))).tolist() == [0] * 9 + [1] * 4


def test_strokes_are_heard_once_and_on_time_across_chunks(rupak):
    truth = perform(TALAS["rupak"], 140, 16).strokes
    heard, seconds = hear_strokes(np.array_split(rupak.samples, 37), builtin_networks().hear)
    clear = heard.traits[:, 0] > 0.5
    assert seconds == 16
    assert heard.times[clear] == pytest.approx([stroke.time for stroke in truth], abs=0.015)
    assert (heard.traits[clear, TRAITS.index("ge")] > 0.5).tolist() == [s.bayan == "ge" for s in truth]
    assert np.array_equal(hear_strokes([rupak.samples], builtin_networks().hear)[0].times, heard.times)


@pytest.mark.parametrize("length", [0, 1, 8 * RATE, 8 * RATE + 1, int(8.7 * RATE), 16 * RATE])
def test_the_length_is_right_at_chunk_edges(length):
    assert hear_strokes([np.zeros(length, np.float32)], builtin_networks().hear)[1] == length / RATE


def test_a_long_grid_read_in_pieces_is_read_the_same(monkeypatch):
    networks = builtin_networks()
    strokes, _ = hear_strokes([render_theka("jhaptaal", matras_per_minute=360, seconds=50).samples], networks.hear)
    beats = 0.25 + np.arange(295) / 6
    whole = grids.read_grid(strokes, beats, networks.count)
    monkeypatch.setattr(grids, "_PIECE", 64)
    pieces = grids.read_grid(strokes, beats, networks.count)
    column = list(TALAS).index("jhaptaal")
    assert pieces.matras[:, column].tolist() == [beat % 10 for beat in range(295)]
    assert pieces.support[:, column] == pytest.approx(whole.support[:, column], abs=0.01)
