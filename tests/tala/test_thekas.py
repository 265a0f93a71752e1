import numpy as np
import pytest

from taalash.audio import write_audio
from taalash.core.errors import DatasetError, UsageError
from taalash.tala.bols import SOUNDS, choose_fingering, matras_of, spell_out
from taalash.tala.drums import assemble_kit, read_kit, synthesise_kit
from taalash.tala.performance import invent_tala, perform
from taalash.tala.render import equalise, overlay, play, render_theka
from taalash.tala.strokes import RATE
from taalash.theory.talas import LOOKALIKES, TALAS, laya
from taalash.theory.vocabulary import unify

EVERY_TALA = pytest.mark.parametrize("tala", [*TALAS.values(), *LOOKALIKES], ids=lambda tala: tala.name)


def test_cycle_lengths():
    assert {name: tala.matras for name, tala in TALAS.items()} == {
        **{"teentaal": 16, "addha": 16, "deepchandi": 14, "ektaal": 12, "jhaptaal": 10},
        **{"keherwa": 8, "bhajani": 8, "rupak": 7, "dadra": 6},
    }


def test_data_sets_spell_the_talas_as_the_model_does():
    assert unify(list(TALAS))[0] == {name: name for name in TALAS}


@EVERY_TALA
def test_every_vibhag_starts_with_a_clap_or_a_wave(tala):
    starts = np.cumsum([1, *map(len, tala.vibhags)])[:-1]
    assert sorted(tala.tali + tala.khali) == starts.tolist()


@EVERY_TALA
def test_every_form_has_the_same_vibhags_and_playable_bols(tala):
    playable = choose_fingering(None)
    for form in (tala.theka, *tala.variants, *tala.slow, *tala.fast):
        assert [len(vibhag.split()) for vibhag in form.split("/")] == list(map(len, tala.vibhags))
        assert all(bol in playable for matra in matras_of(form) for _, bol in spell_out(matra))


def test_bols_share_a_matra():
    assert list(spell_out("-.dhin")) == [(0.5, "dhin")]
    assert list(spell_out("dha.tita")) == [(0, "dha"), (0.5, "te"), (0.75, "te")]


def test_laya():
    assert [laya(tempo) for tempo in (12, 60, 100, 151)] == ["vilambit", "vilambit", "madhya", "drut"]


def test_the_taught_theka_leaves_the_bayan_out_after_khali():
    played = perform(TALAS["teentaal"], 120, 8.2)
    assert [n for n, stroke in enumerate(played.strokes, start=1) if stroke.bayan is None] == [10, 11, 12, 13]
    assert played.sam_times.tolist() == [0.25]


@pytest.mark.parametrize("tempo", [10, 45, 130, 400])
def test_a_free_player_keeps_the_count(tempo):
    rng = np.random.default_rng(tempo)
    for tala in [*TALAS.values(), *LOOKALIKES, invent_tala(11, rng)] * 4:
        played = perform(tala, tempo, 40 * 60 / tempo, rng=rng)
        times = [stroke.time for stroke in played.strokes]
        assert times == sorted(times) and times[0] >= 0 and times[-1] < played.seconds
        assert np.all(np.diff(played.matra_numbers) % tala.matras == 1)
        assert np.median(np.diff(played.matra_times)) == pytest.approx(60 / tempo, rel=0.2)


def test_rendering_is_seeded_and_sounds_at_sam():
    one, again, other = (render_theka("dadra", seconds=4, sample_rate=22_050, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(one.samples, again.samples) and not np.array_equal(one.samples, other.samples)
    assert len(one.samples) == 4 * 22_050
    assert np.argmax(np.abs(one.samples) > 0.05) / 22_050 == pytest.approx(one.sam_times[0], abs=0.005)


@pytest.mark.parametrize("call", [{"tala": "waltz"}, {"matras_per_minute": 5}, {"seconds": 0}])
def test_rendering_refuses_nonsense(call):
    with pytest.raises(UsageError):
        render_theka(**{"tala": "rupak"} | call)


def test_a_kit_is_read_from_folders_and_its_gaps_are_filled(tmp_path):
    rng = np.random.default_rng(0)
    made = synthesise_kit(rng)
    for folder, sound in (("ghe", "ge"), ("na", "na"), ("dha", "na")):
        (tmp_path / folder).mkdir()
        write_audio(tmp_path / folder / "1.wav", np.pad(0.3 * made[sound][0], (RATE // 4, 0)), RATE)
    kit = read_kit(tmp_path)
    assert {sound: len(takes) for sound, takes in kit.items()} == {"ge": 1, "na": 1}
    assert np.abs(kit["na"][0][:160]).max() > 0.5

    whole = assemble_kit([kit], rng)
    assert set(whole) == set(SOUNDS)
    samples = equalise(play(perform(TALAS["ektaal"], 200, 3, rng=rng), whole, rng, wildness=1), rng)
    assert len(samples) == 3 * RATE and samples.std() > 0.001
    with pytest.raises(DatasetError):
        read_kit(tmp_path / "na")


def test_overlay_sets_the_level():
    rng = np.random.default_rng(0)
    drums, melody = rng.normal(0, 0.1, 8000), rng.normal(0, 3, 3000)
    assert (overlay(drums, melody, decibels=-6) - drums).std() == pytest.approx(0.05, rel=0.03)
