import numpy as np
import pytest

from taalash.audio import AudioArray, AudioFile, AudioSpan, read_audio
from taalash.audio.cue import CueTrack, cue_tracks, folder_tracks, read_cue
from taalash.audio.framing import joined
from taalash.core.errors import AudioError, UsageError
from tests.media import noise, save

RATE = 16_000
SHEET = """REM GENRE Ghazal
REM COMMENT "ExactAudioCopy"
REM TITLE "a remark"
PERFORMER "Début"
TITLE "Live"
FILE "album.flac" WAVE
  TRACK 01 AUDIO
    TITLE "The "First""
    INDEX 01 00:00:00
  TRACK 02 AUDIO
    title Second one
    PERFORMER "Guest"
    PREGAP 00:02:00
    INDEX 00 00:08:00
    INDEX 01 00:10:15
    INDEX 02 00:30:00
  TRACK 03 AUDIO
    INDEX 01 100:00:00
"""


def album(folder, sheet=SHEET, name="album.flac", encoding="utf-8"):
    (folder / "sheet.cue").write_bytes(sheet.encode(encoding))
    (folder / name).touch()
    return folder / name


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_sheet_as_rippers_save_it(tmp_path, encoding, newline):
    path = album(tmp_path, SHEET.replace("\n", newline), encoding=encoding)
    assert cue_tracks(path) == [
        CueTrack(path, 1, 0, 10.2, 'The "First"', "Début", "Live", "Ghazal"),
        CueTrack(path, 2, 10.2, 6000, "Second one", "Guest", "Live", "Ghazal"),
        CueTrack(path, 3, 6000, None, None, "Début", "Live", "Ghazal"),
    ]


@pytest.mark.parametrize(
    ("named", "really"),
    [
        ('"Album.WAV" WAVE', "album.flac"),
        (r'"D:\Rips\Vol. 2.wav" WAVE', "Vol. 2.ape"),
        ("my album.flac WAVE", "my album.flac"),
        ('"../../De\u0301but.wav"', "D\xe9but.flac"),
        ('"CDImage.wav" WAVE', "sheet.flac"),
    ],
)
def test_the_file_is_found_after_conversion_or_renaming(tmp_path, named, really):
    path = album(tmp_path, SHEET.replace('"album.flac" WAVE', named), really)
    other = tmp_path / "bonus.flac"
    other.touch()
    assert (len(cue_tracks(path)), cue_tracks(other)) == (3, [])


def test_a_sheet_that_names_no_file_here_splits_only_a_lone_one(tmp_path):
    path = album(tmp_path, name="01 First.flac")
    assert len(cue_tracks(path)) == 3
    (tmp_path / "02 Second.flac").touch()
    assert read_cue(tmp_path / "sheet.cue") == []


def test_a_file_a_track_with_pregaps_at_the_ends_of_files(tmp_path):
    sheet = "FILE 1.wav WAVE\nTRACK 01 AUDIO\nINDEX 01 00:00:00\nTRACK 02 AUDIO\nINDEX 00 03:00:00\n"
    sheet += "FILE 2.wav WAVE\nINDEX 01 00:00:00\n"
    first, second = album(tmp_path, sheet, "1.flac"), album(tmp_path, sheet, "2.flac")
    assert read_cue(tmp_path / "sheet.cue") == [CueTrack(first, 1, 0), CueTrack(second, 2, 0)]
    assert not folder_tracks(tmp_path)
    assert not cue_tracks(first, {"cuesheet": sheet})


def test_a_data_track_is_left_out(tmp_path):
    tracks = cue_tracks(album(tmp_path, SHEET.replace("03 AUDIO", "03 MODE1/2352")))
    assert [track.end for track in tracks] == [10.2, 6000]


def test_a_sheet_inside_the_file(tmp_path):
    path = save(tmp_path / "a.flac", noise(1, RATE), RATE, tags={"CUESHEET": SHEET})
    with AudioFile(path) as audio:
        assert [(track.path, track.number) for track in cue_tracks(path, audio.tags)] == [(path, n) for n in (1, 2, 3)]


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("", "empty"),
        ("some notes", "where its tracks begin"),
        (SHEET.replace("    INDEX 01 100:00:00\n", ""), "where its tracks begin"),
        (SHEET.replace("100:00:00", "00:05:00"), "track 02 does not begin before"),
        (SHEET.replace("100:00:00", "soon"), "01 soon"),
        (SHEET + " " * 2**20, "too large"),
    ],
    ids=range(6),
)
def test_a_bad_sheet_is_named_and_leaves_the_file_whole(tmp_path, caplog, monkeypatch, sheet, cause):
    monkeypatch.setattr("taalash.audio.cue.log.handlers", [caplog.handler])
    path = album(tmp_path, sheet)
    with pytest.raises(AudioError, match=cause):
        read_cue(tmp_path / "sheet.cue")
    assert cue_tracks(path) == []
    assert "sheet.cue" in caplog.text


@pytest.mark.parametrize("kind", ["file", "array"])
@pytest.mark.parametrize(("start", "end"), [(0, 2), (1.25, 8.5), (7, None), (9, 20), (12, None)])
def test_a_span_is_a_recording_of_its_own(tmp_path, kind, start, end):
    path = save(tmp_path / "a.flac", noise(10, RATE), RATE)
    whole = read_audio(path, RATE)
    expected = whole[round(start * RATE) : end and round(end * RATE)]
    with AudioSpan(AudioFile(path) if kind == "file" else AudioArray(whole, RATE), start, end) as span:
        assert span.duration == pytest.approx(len(expected) / RATE)
        np.testing.assert_array_equal(joined(span.stream(RATE)), expected)
        np.testing.assert_array_equal(span.excerpt(0.5, 3, RATE), expected[RATE // 2 :][: 3 * RATE])


def test_a_span_cannot_run_backwards():
    with pytest.raises(UsageError, match="from 2 to 1"):
        AudioSpan(AudioArray(noise(3, RATE), RATE), 2, 1)
