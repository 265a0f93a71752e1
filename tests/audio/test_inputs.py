"""Audio as people really have it gives the clean file's label, with built-in and trained models alike."""

import shutil
import subprocess

import numpy as np
import pytest
import soxr

import taalash
from recipes import made_noises
from taalash import demo
from taalash.audio import read_audio
from tests.media import noise, save, save_with_picture

RATE = demo.RATE


class Clip:
    def __init__(self, model, samples, label, statuses=("ok",)):
        self.model, self.samples, self.label, self.statuses = model, samples, label, statuses

    def check(self, source, **options):
        result = self.model.classify(source, **options)
        assert result.status in self.statuses and result.best == self.label, result
        return result


@pytest.fixture(scope="module", params=["default on made music", "default on real music", "trained", "indian"])
def clip(request):
    if request.param == "default on real music":
        samples = read_audio(request.getfixturevalue("data") / "reference" / "blues.00029.au", RATE)
        return Clip(taalash.load_model(), samples[: 12 * RATE], "blues")
    if request.param == "indian":
        pytest.importorskip("librosa")
        model = taalash.load_model("indian")
        clips = sorted((request.getfixturevalue("data") / "indian" / "carnatic").glob("*.opus"))[::6]
        surest = max(map(model.classify, clips), key=lambda one: one.scores["carnatic"])
        return Clip(model, read_audio(surest.path, RATE)[: 12 * RATE], "carnatic", ("ok", "unsure"))
    samples = demo.dance_loop(9, seed=77)
    if request.param == "trained":
        return Clip(taalash.train(request.getfixturevalue("made_classes")), samples, "dance")
    return Clip(taalash.load_model(), samples, "electronic")


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        *(("a.wav", f"pcm_{kind}", RATE) for kind in ("u8", "s16le", "s24le", "s32le", "f32le", "f64le")),
        *(("a.wav", "pcm_s16le", rate) for rate in (16_000, 44_100, 192_000)),
        ("a.au", "pcm_s16be", RATE),
        ("a.aiff", "pcm_s16be", RATE),
        ("a.flac", "flac", 96_000),
        ("a.mp3", "libmp3lame", 44_100),
        ("a.ogg", "vorbis", 44_100),
        ("a.opus", "libopus", 48_000),
        ("a.m4a", "aac", 44_100),
        ("a.m4a", "alac", 44_100),
        ("a.wma", "wmav2", 44_100),
        ("a.webm", "libopus", 48_000),
    ],
)
def test_formats_and_rates(clip, tmp_path, name, codec, rate):
    result = clip.check(save(tmp_path / name, np.stack([clip.samples] * 2), RATE, codec, to_rate=rate))
    assert result.duration == pytest.approx(len(clip.samples) / RATE, abs=0.2)
    assert not result.warnings


@pytest.mark.parametrize(
    "gains",
    [[1], [1, 1, 1], [1] * 8, [0, 1], [0, 0, 1, 0, 0, 0], [1, -1], [-1, 1, -1, 1], [10 ** (-30 / 20)]],
    ids=str,
)
def test_channels_polarity_and_level(clip, tmp_path, gains):
    clip.check(save(tmp_path / "a.wav", np.outer(gains, clip.samples), RATE))


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize(("filler", "before", "after"), [("silence", 200, 0), ("silence", 0, 45), ("applause", 24, 48)])
def test_long_silence_or_applause(clip, filler, before, after, full):
    sound = np.zeros(1)
    if filler == "applause":
        sound = soxr.resample(made_noises.applause(np.random.default_rng(5)), 16_000, RATE)
        sound *= clip.samples.std() / sound.std()
    lead, tail = np.resize(sound, before * RATE), np.resize(sound, after * RATE)
    clip.check(np.concatenate([lead, clip.samples, tail]), sample_rate=RATE, full=full)


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.mkv", "flac")])
@pytest.mark.parametrize("default", [0, 1])
def test_the_default_stream_of_a_video_is_read(clip, tmp_path, name, codec, default):
    tracks = [noise(9, RATE)]
    tracks.insert(default, clip.samples)
    clip.check(save_with_picture(tmp_path / name, tracks, RATE, codec, default=default))


def test_cover_art(clip, tmp_path):
    clip.check(save_with_picture(tmp_path / "a.mp3", [clip.samples], RATE, "libmp3lame", cover=True))


@pytest.mark.parametrize("name", ["a.mp3", "A.WAV", "a.mp3.mp3", "no-extension"])
def test_read_by_content(clip, tmp_path, name):
    clip.check(save(tmp_path / name, clip.samples, RATE, "libopus", container="webm", to_rate=48_000))


def test_damaged_frames_are_read_around_with_a_warning(clip, tmp_path):
    path = save(tmp_path / "a.mp3", clip.samples, RATE, to_rate=44_100)
    content = bytearray(path.read_bytes())
    for share in (0.3, 0.5, 0.7):
        start = int(share * len(content))
        content[start : start + 600] = np.random.default_rng(start).bytes(600)
    path.write_bytes(content)
    assert clip.check(path).warnings


def test_short_clips(clip):
    for seconds in (1, 2.5):
        assert clip.model.classify(clip.samples[: round(seconds * RATE)], sample_rate=RATE).scores
    for seconds in (0, 0.9):
        assert clip.model.classify(clip.samples[: round(seconds * RATE)], sample_rate=RATE).status == "too_short"


@pytest.mark.parametrize("seconds", [5, 100])
@pytest.mark.parametrize("gain", [0, 1e-4, 1])
def test_silence_and_noise_are_not_music(clip, seconds, gain):
    result = clip.model.classify(0.01 + gain * noise(seconds, 16_000), sample_rate=16_000)
    assert (result.status, result.label, result.scores) == ("not_music", None, None)


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_speech_is_not_music(clip, tmp_path):
    words = "The archive opens at nine, and visitors must leave their bags at the front desk. " * 2
    subprocess.run(["espeak-ng", "-w", tmp_path / "a.wav", words], check=True)
    assert clip.model.classify(tmp_path / "a.wav").status == "not_music"
