"""Files whose settings change along the way, and streams that cannot seek."""

import io
import itertools
import struct
from pathlib import Path

import numpy as np
import pytest

from taalash.audio import AudioFile, AudioPipe, find_audio, read_audio
from taalash.audio.framing import joined
from taalash.core.errors import AudioError
from tests.media import noise, save

RATE = 16_000
CHAINED = Path(__file__).with_name("files") / "chained.ogg"  # libvorbis: 9 s in mono at 8 kHz, 3 s in stereo at 22 kHz


class Pipe(io.RawIOBase):
    """Gives its bytes in pieces of the sizes named, and cannot seek."""

    def __init__(self, content, sizes=(4096,)):
        self.content, self.sizes = io.BytesIO(content), itertools.cycle(sizes)

    def read(self, size):
        return self.content.read(min(size, next(self.sizes)))


def piped(content, **options):
    with AudioPipe(Pipe(content, **options)) as audio:
        return joined(audio.stream(RATE))


def pitch(samples):
    return np.abs(np.fft.rfft(samples, RATE)).argmax()


def links(folder, suffix, codec, settings):
    """Six seconds of a tone for each (rate, channels, bit rate): 400 Hz, 800 Hz and so on."""
    for number, (rate, channels, bits) in enumerate(settings, 1):
        tone = np.tile(0.3 * np.sin(2 * np.pi * 400 * number * np.arange(6 * rate) / rate), (channels, 1))
        options = {"fflags": "bitexact"}  # which gives every link the same serial number
        yield save(folder / f"link{suffix}", tone, rate, codec, bit_rate=bits, options=options).read_bytes()


@pytest.mark.parametrize(
    ("suffix", "codec", "settings"),
    [
        (".ogg", "vorbis", [(44_100, 2, 64_000), (22_050, 2, 96_000), (44_100, 2, 192_000)]),
        (".opus", "libopus", [(48_000, 1, 24_000), (48_000, 2, 48_000), (48_000, 1, 16_000)]),
        (".aac", "aac", [(22_050, 1, 32_000), (44_100, 2, 64_000), (16_000, 1, 24_000)]),
        (".mp3", "libmp3lame", [(44_100, 1, 64_000), (22_050, 2, 64_000), (48_000, 2, 128_000)]),
    ],
)
def test_every_link_is_read_with_its_true_length(tmp_path, suffix, codec, settings):
    path = tmp_path / f"joined{suffix}"
    path.write_bytes(b"".join(links(tmp_path, suffix, codec, settings)))
    with AudioFile(path) as audio:
        assert audio.duration == pytest.approx(18, abs=0.3)
        assert [pitch(audio.excerpt(start, 1, RATE)) for start in (16.5, 4.5, 7, 10.5)] == [1200, 400, 800, 800]
        across = audio.excerpt(5, 3, RATE)
        assert (len(across), pitch(across[: RATE // 2]), pitch(across[-RATE:])) == (3 * RATE, 400, 800)
        for whole in (joined(audio.stream(RATE)), piped(path.read_bytes())):
            assert len(whole) / RATE == pytest.approx(18, abs=0.3)
            assert [pitch(whole[start * RATE :]) for start in (1, 8, 15)] == [400, 800, 1200]
        assert suffix == ".mp3" or not audio.warnings  # the tag between two MP3s costs a frame


@pytest.mark.parametrize("sizes", [(14, 1), (20, 3, 500), (100_000,)])
def test_a_piped_chain_is_parted_wherever_the_reads_fall(sizes):
    samples = piped(CHAINED.read_bytes(), sizes=sizes)
    np.testing.assert_allclose(samples, read_audio(CHAINED, RATE), atol=1e-6)
    assert len(samples) / RATE == pytest.approx(12, abs=0.1)


def test_a_chain_cut_in_the_header_of_its_last_link(tmp_path):
    content = CHAINED.read_bytes()
    (tmp_path / "a.ogg").write_bytes(content + content[:300])
    with AudioFile(tmp_path / "a.ogg") as audio:
        assert audio.duration == pytest.approx(12, abs=0.1)
        assert audio.warnings
    assert len(piped(content + content[:300])) / RATE == pytest.approx(12, abs=0.1)


def test_a_piped_mp4_is_read_or_says_that_it_needs_seeking(tmp_path):
    sound = noise(20, RATE)
    with pytest.raises(AudioError, match="seeking"):
        piped(save(tmp_path / "a.m4a", sound, RATE).read_bytes())
    fragmented = save(tmp_path / "b.m4a", sound, RATE, options={"movflags": "frag_keyframe+empty_moov"})
    assert len(piped(fragmented.read_bytes())) / RATE == pytest.approx(20, abs=0.2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.aiff"])
def test_a_pipe_gives_the_same_samples_as_the_file(tmp_path, name):
    path = save(tmp_path / name, noise(5, RATE), RATE)
    np.testing.assert_array_equal(piped(path.read_bytes()), read_audio(path, RATE))


def test_dsd(tmp_path):
    def chunk(name, body):
        return name + struct.pack(">Q", len(body)) + body

    silence = b"\x69" * 4096 * 86  # a second at 64 times 44.1 kHz
    form = struct.pack("<QIIIIIIQII", 52, 1, 0, 1, 1, 256 * 44_100, 1, len(silence) * 8, 4096, 0)
    head = b"DSD " + struct.pack("<QQQ", 28, 92 + len(silence), 0) + b"fmt " + form
    (tmp_path / "256.dsf").write_bytes(head + b"data" + struct.pack("<Q", 12 + len(silence)) + silence)
    about = chunk(b"FS  ", struct.pack(">I", 64 * 44_100)) + chunk(b"CHNL", b"\0\1C   ") + chunk(b"CMPR", b"DSD \0\0")
    body = chunk(b"FVER", b"\1\5\0\0") + chunk(b"PROP", b"SND " + about) + chunk(b"DSD ", silence)
    (tmp_path / "64.dff").write_bytes(chunk(b"FRM8", b"DSD " + body))
    for path, seconds in zip(find_audio([tmp_path]), (0.25, 1), strict=True):
        with AudioFile(path) as audio:
            lengths = (audio.duration, len(joined(audio.stream(RATE))) / RATE)
        assert lengths == pytest.approx((seconds, seconds), abs=0.01)
