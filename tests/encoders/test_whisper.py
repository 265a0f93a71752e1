import os
import subprocess
import sys

import numpy as np
import pytest
import soxr

from taalash import demo
from taalash.audio import AudioArray
from taalash.core.errors import SetupError
from taalash.core.graphs import open_session
from taalash.encoders import whisper
from taalash.encoders.base import Span
from taalash.encoders.recipe import Recipe
from taalash.encoders.summary import summarise
from taalash.encoders.whisper import weights
from taalash.encoders.whisper.graph import LAYERS, build_graph

ENCODER = whisper.Whisper.named("whisper")


@pytest.fixture(scope="module")
def spans():
    """Thirty seconds, which is the only length that transformers takes."""
    pieces = [make(3, seed=seed) for seed in range(5) for make in (demo.dance_loop, demo.keyboard_piece)]
    return [Span(3 * n, 3, soxr.resample(piece, demo.RATE, 16_000), 16_000) for n, piece in enumerate(pieces)]


def test_the_graph_agrees_with_transformers(spans):
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    tensors = weights.read_weights(weights.obtain_weights())
    config = transformers.WhisperConfig(d_model=384, encoder_layers=4, encoder_attention_heads=6, encoder_ffn_dim=1536)
    theirs = transformers.models.whisper.modeling_whisper.WhisperEncoder(config).eval()
    theirs.load_state_dict({name: torch.from_numpy(values) for name, values in tensors.items()})
    samples = np.concatenate([span.levelled(16_000, 0.1) for span in spans])
    features = transformers.WhisperFeatureExtractor()(samples, sampling_rate=16_000, return_tensors="pt")
    with torch.no_grad():
        states = theirs(features.input_features, output_hidden_states=True).hidden_states[1 : LAYERS + 1]
    positions = tensors["embed_positions.weight"]
    expected = np.hstack([(state[0].numpy() - positions).reshape(10, 150, -1).mean(axis=1) for state in states])

    mel = whisper.log_mel(samples)
    np.testing.assert_allclose(mel.T, features.input_features[0], atol=2e-3)
    exact = open_session(build_graph(tensors, span_frames=300, quantised=False))
    np.testing.assert_allclose(exact.run(None, {"mel": mel.reshape(10, 300, 80)})[0], expected, atol=5e-3)

    # Rounding the weights shifts every row alike, which training absorbs. What matters is how rows differ.
    rounded = open_session(build_graph(tensors, span_frames=300))
    quantised, spread = rounded.run(None, {"mel": mel.reshape(10, 300, 80)})[0], expected.std(axis=0)
    assert np.median((quantised - expected).std(axis=0) / spread) < 0.15


def test_a_long_recording_costs_one_pass_spread_over_it(spans, monkeypatch):
    passes = []
    monkeypatch.setattr(
        whisper.Whisper, "embed", lambda self, given: passes.append(given) or np.zeros((len(given), self.width))
    )
    song = np.tile(spans[0].samples, 40)
    summarise(AudioArray(song, 16_000), Recipe.parse("whisper"))
    [starts] = [[span.start for span in given] for given in passes]
    assert len(starts) == 6
    assert starts[0] < 25 and starts[-1] > 95


def test_a_row_follows_its_sound_and_not_its_place(spans):
    dance, keyboard = (ENCODER.embed([span] * 6) for span in spans[:2])
    alone = ENCODER.embed(spans[:1])
    between = np.median(np.abs(dance - keyboard))
    assert np.median(np.abs(np.vstack([dance, alone]) - dance.mean(axis=0)), axis=1).max() < between / 2


def test_loudness_changes_nothing(spans):
    quiet = [Span(span.start, 3, span.samples / 32, span.rate) for span in spans[:2]]
    np.testing.assert_allclose(ENCODER.embed(quiet), ENCODER.embed(spans[:2]), atol=1e-3)


def first_use(tmp_path, **variables):
    """Prepares the encoder in a process with an empty home, an empty hub cache and no network."""
    empty = {"TAALASH_HOME": tmp_path / "home", "HF_HUB_CACHE": tmp_path / "hub", "HF_HUB_OFFLINE": 1}
    code = "from taalash.encoders.recipe import Recipe; Recipe.parse('whisper').located().encoders[0].prepare()"
    environment = os.environ | {name: str(value) for name, value in (empty | variables).items()}
    return subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=False)


def test_offline_a_named_folder_serves_once_and_for_all(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(weights.obtain_weights().read_bytes())
    assert first_use(tmp_path, TAALASH_ENCODER_FOLDERS=tmp_path).returncode == 0
    (tmp_path / "model.safetensors").unlink()
    assert first_use(tmp_path).returncode == 0


def test_offline_without_the_right_weights_says_what_to_do(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"some other model")
    said = first_use(tmp_path, TAALASH_ENCODER_FOLDERS=tmp_path).stderr
    assert "is not that of openai/whisper-tiny" in said
    assert "SetupError" in said and "-m quick" in said and "TAALASH_ENCODER_FOLDERS" in said


def test_a_damaged_download_is_refused(tmp_path, monkeypatch):
    (damaged := tmp_path / "blob").write_bytes(b"cut short")
    monkeypatch.setattr(weights, "_download", lambda: damaged)
    with pytest.raises(SetupError, match="sha256"):
        weights.obtain_weights()
