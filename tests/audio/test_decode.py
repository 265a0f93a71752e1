import os
import socket
import tracemalloc
import wave

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taalash.audio import AudioArray, AudioFile, read_audio, through_codec
from taalash.audio.framing import frames
from taalash.core.errors import AudioError
from tests.media import noise, save, save_with_picture

RATE = 16_000
posix_only = pytest.mark.skipif(os.name == "nt", reason="Windows has no such file")


def rising_tone(seconds):
    """Its pitch tells the time: 200 Hz, and 20 Hz more each second."""
    time = np.arange(seconds * RATE) / RATE
    return (0.5 * np.sin(2 * np.pi * (200 * time + 10 * time**2))).astype(np.float32)


def time_at_middle(samples):
    spectrum = np.abs(np.fft.rfft(samples * np.hanning(len(samples)), 8 * RATE)) ** 2
    return (spectrum.argmax() / 8 - 200) / 20


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.wav", None), ("a.flac", None), ("a.mp3", None), ("a.opus", "libopus"), ("a.m4a", None), ("a.aac", None)],
)
def test_excerpts_come_from_where_they_were_asked(tmp_path, name, codec):
    with AudioFile(save(tmp_path / name, rising_tone(60), RATE, codec)) as audio:
        assert audio.duration == pytest.approx(60, abs=0.2)
        for start in (41.3, 0, 7, 58):
            excerpt = audio.excerpt(start, 0.5, RATE)
            assert len(excerpt) == RATE / 2
            assert time_at_middle(excerpt) == pytest.approx(start + 0.25, abs=0.1)
        assert len(audio.excerpt(70, 1, RATE)) == 0
        assert not audio.warnings


@pytest.mark.parametrize("header", ["0", "1"])
@pytest.mark.parametrize(("rate", "bits"), [(44_100, 128_000), (22_050, 64_000), (48_000, 320_000)])
def test_an_mp3_of_constant_bit_rate_is_read_only_where_asked(tmp_path, rate, bits, header):
    path = save(tmp_path / "a.mp3", noise(12, rate), rate, bit_rate=bits, options={"write_xing": header})
    whole = read_audio(path, rate)
    with AudioFile(path) as audio:
        assert audio.duration == pytest.approx(len(whole) / rate, abs=0.06)
        assert audio.demuxer(0)._grid
        for start in (10, 0.16, 4.4):
            expected = whole[round(start * rate) :][:rate]
            np.testing.assert_allclose(audio.excerpt(start, 1, rate), expected, atol=1e-4)
        assert not audio.warnings


@pytest.mark.parametrize("pictures", [1, 60])
@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
def test_excerpts_of_a_video_whether_it_moves_or_not(tmp_path, name, pictures):
    path = save_with_picture(tmp_path / name, [rising_tone(60)], RATE, "flac", pictures=pictures)
    with AudioFile(path) as audio:
        assert audio.duration == pytest.approx(60, abs=0.2)
        for start in (7, 58, 20, 41.3):
            assert time_at_middle(audio.excerpt(start, 0.5, RATE)) == pytest.approx(start + 0.25, abs=0.02)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", [(np.nan, 0), (0, np.inf), (np.inf, -np.inf), (3e38, 3e38)])
def test_samples_that_are_not_numbers_are_refused(values):
    samples = np.stack([rising_tone(1)] * 2, axis=1)
    samples[800] = values
    with pytest.raises(AudioError, match="not finite"):
        AudioArray(samples, RATE).excerpt(0, 1, RATE)


def test_a_long_recording_is_streamed_in_flat_memory(tmp_path):
    write_wav_header(tmp_path / "a.wav", channels=2, rate=8000, frames=1200 * 8000)
    with AudioFile(tmp_path / "a.wav") as audio:
        tracemalloc.start()
        length = sum(len(frame.samples) for frame in frames(audio.stream(RATE), 3 * RATE))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert length == 1200 * RATE
    assert peak < 4 * length / 20


def test_variable_bit_rate_without_a_header(tmp_path):
    parts = [
        save(
            tmp_path / "part.mp3", samples, RATE, bit_rate=bits, options={"write_xing": "0", "id3v2_version": "0"}
        ).read_bytes()
        for samples, bits in zip(np.split(rising_tone(60), [10 * RATE]), (160_000, 32_000), strict=True)
    ]
    (tmp_path / "a.mp3").write_bytes(b"".join(parts))
    with AudioFile(tmp_path / "a.mp3") as audio:
        assert audio.duration == pytest.approx(60, abs=0.5)
        assert time_at_middle(audio.excerpt(55, 1, RATE)) == pytest.approx(55.5, abs=0.4)


@pytest.mark.parametrize("name", ["a.mp3", "a.wav", "a.flac", "a.opus", "a.mka"])
def test_a_cut_download_gives_what_is_there(tmp_path, name):
    path = save(tmp_path / name, noise(100, RATE), RATE, "libopus" if name in ("a.opus", "a.mka") else None)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with AudioFile(path) as audio:
        assert audio.duration == pytest.approx(50, abs=2)
        assert len(audio.excerpt(44, 3, RATE)) == 3 * RATE


@pytest.mark.parametrize("stated", [0, 2 * RATE, 0xFFFFFFFF])
def test_a_wav_whose_header_has_the_wrong_length(tmp_path, stated):
    path = save(tmp_path / "a.wav", rising_tone(50), RATE)
    content = bytearray(path.read_bytes())
    at = content.index(b"data") + 4
    content[at : at + 4] = stated.to_bytes(4, "little")
    path.write_bytes(content)
    with AudioFile(path) as audio:
        assert audio.duration == pytest.approx(50, abs=0.01)
        assert time_at_middle(audio.excerpt(45, 1, RATE)) == pytest.approx(45.5, abs=0.1)


def test_a_chunk_after_the_samples_is_not_sound(tmp_path):
    path = save(tmp_path / "a.wav", rising_tone(2), RATE)
    path.write_bytes(path.read_bytes() + b"id3 " + (50_000).to_bytes(4, "little") + bytes(50_000))
    assert len(read_audio(path, RATE)) == 2 * RATE


def write_wav_header(path, *, channels=1, rate=RATE, frames=RATE):
    with wave.open(str(path), "wb") as file:
        file.setparams((channels, 1, rate, 0, "NONE", ""))
        file.writeframes(bytes(channels * frames))


@pytest.mark.parametrize(
    ("header", "cause"), [({"channels": 40}, "40 channels"), ({"rate": 10}, "10 Hz"), ({"rate": 7_000_000}, "Hz")]
)
def test_limits_on_format(tmp_path, header, cause):
    write_wav_header(tmp_path / "a.wav", **header)
    with pytest.raises(AudioError, match=cause):
        AudioFile(tmp_path / "a.wav")


@posix_only  # elsewhere the file is not sparse
def test_more_than_a_day_is_refused_on_opening(tmp_path):
    path = tmp_path / "a.au"
    header = [24, 0xFFFFFFFF, 2, 8000, 1]
    path.write_bytes(b".snd" + b"".join(value.to_bytes(4, "big") for value in header))
    os.truncate(path, 25 * 3600 * 8000)
    with pytest.raises(AudioError, match="24 hours"):
        AudioFile(path)


def test_a_playlist_posing_as_audio_opens_nothing_else(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "real.wav", rising_tone(2), RATE)
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        playlists = {
            "a.mp3": "ffconcat version 1.0\nfile real.wav\n",
            "b.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{address}\n#EXT-X-ENDLIST\n",
        }
        for name, text in playlists.items():
            (tmp_path / name).write_text(text)
        for name in (*playlists, address, "concat:real.wav", "file:real.wav"):
            with pytest.raises(AudioError):
                read_audio(name, RATE)
        with pytest.raises(BlockingIOError):
            server.accept()


@posix_only
@pytest.mark.parametrize("name", ["concat:a.wav", "http:b.wav", "pipe:0", "-", "a%d.wav"])
def test_a_name_like_a_protocol_is_a_local_file(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "plain.wav", rising_tone(2), RATE).rename(name)
    assert len(read_audio(name, RATE)) == 2 * RATE


@posix_only
def test_a_named_pipe_is_refused_instead_of_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.mp3")
    with pytest.raises(AudioError, match="not a regular file"):
        AudioFile(tmp_path / "a.mp3")


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.sampled_from([8_000, 22_050, 44_100, 48_000]), st.integers(1, 8), st.floats(0.1, 7), st.booleans())
def test_arrays_of_any_shape_keep_their_length_and_pitch(rate, channels, seconds, transposed):
    tone = np.sin(2 * np.pi * 440 * np.arange(int(seconds * rate)) / rate)
    samples = np.outer(np.resize([1, -1], channels), tone)
    mono = np.concatenate(list(AudioArray(samples.T if transposed else samples, rate).stream(RATE)))
    assert len(mono) == pytest.approx(seconds * RATE, abs=3)
    assert np.abs(np.fft.rfft(mono)).argmax() * RATE / len(mono) == pytest.approx(440, abs=10)
    assert mono.std() == pytest.approx(0.707, abs=0.02)


@pytest.mark.parametrize(("dtype", "zero", "scale"), [(np.int16, 0, 2**15), (np.uint8, 128, 128)])
def test_integer_arrays_are_scaled(dtype, zero, scale):
    tone = rising_tone(1)
    audio = AudioArray((tone * scale + zero).astype(dtype), RATE)
    np.testing.assert_allclose(audio.excerpt(0, 1, RATE), tone, atol=0.01)


@pytest.mark.parametrize("rate", [16_000, 22_050, 44_100])
@pytest.mark.parametrize("kind", ["mp3", "opus", "aac"])
def test_a_codec_round_trip_stays_aligned(kind, rate):
    tone = rising_tone(2)
    assert np.corrcoef(tone, through_codec(tone, rate, kind, 32_000))[0, 1] > 0.95


def test_tags_that_are_not_utf_8_are_read_as_latin_1(tmp_path):
    path = save(tmp_path / "a.wav", rising_tone(1), RATE, tags={"title": "Caf? ?", "artist": "बेगम"})
    path.write_bytes(path.read_bytes().replace(b"Caf? ?", b"Caf\xe9 \x81"))
    with AudioFile(path) as audio:
        assert (audio.tags["title"], audio.tags["artist"]) == ("Café \ufffd", "बेगम")
