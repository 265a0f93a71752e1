import io
import os
import socket
import wave

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taalash.audio import AudioArray, AudioFile, AudioPipe, find_audio, read_audio, through_codec
from taalash.core.errors import AudioError
from tests.media import noise, save

RATE = 16_000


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


def test_joined_files_of_different_formats(tmp_path):
    first = save(tmp_path / "1.mp3", rising_tone(5), RATE, to_rate=44_100).read_bytes()
    second = save(tmp_path / "2.mp3", np.stack([rising_tone(5)] * 2), RATE, to_rate=32_000).read_bytes()
    (tmp_path / "a.mp3").write_bytes(first + second)
    assert len(read_audio(tmp_path / "a.mp3", RATE)) / RATE == pytest.approx(10, abs=0.3)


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


@pytest.mark.parametrize("name", ["concat:a.wav", "http:b.wav", "pipe:0", "-", "a%d.wav"])
def test_a_name_like_a_protocol_is_a_local_file(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "plain.wav", rising_tone(2), RATE).rename(name)
    assert len(read_audio(name, RATE)) == 2 * RATE


def test_a_named_pipe_is_refused_instead_of_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.mp3")
    with pytest.raises(AudioError, match="not a regular file"):
        AudioFile(tmp_path / "a.mp3")


def test_folders_are_searched_without_clutter_or_loops(tmp_path):
    music = tmp_path / "music"
    wanted = [music / "...And More" / "b.FLAC", music / "a.mp3"]
    clutter = ["._a.mp3", ".DS_Store", "cover.jpg", "list.m3u", "__MACOSX/a.mp3", "../outside.mp3"]
    for path in [*wanted, *(music / name for name in clutter)]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    for name, target in {"loop": music, "up": tmp_path, "self.mp3": "self.mp3", "dead.mp3": "gone"}.items():
        (music / name).symlink_to(target)
    assert list(find_audio([music])) == wanted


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


def test_a_pipe_gives_the_same_samples_as_the_file(tmp_path):
    path = save(tmp_path / "a.flac", rising_tone(5), RATE)
    with AudioPipe(io.BytesIO(path.read_bytes())) as audio:
        np.testing.assert_array_equal(np.concatenate(list(audio.stream(RATE))), read_audio(path, RATE))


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
