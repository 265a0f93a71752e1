import os
import subprocess
import sys
from pathlib import Path

import pytest

from taalash.audio import find_audio, read_audio
from tests.media import noise, save

RATE = 48_000
needs_links = pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")


@pytest.fixture
def said(caplog, monkeypatch):
    monkeypatch.setattr("taalash.audio.discover.log.handlers", [caplog.handler])
    monkeypatch.setattr("taalash.audio.discover.log.propagate", False)
    return caplog


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [folder / name for name in names]


def test_litter_bins_and_companions_are_passed_over_without_a_word(tmp_path, said):
    wanted = touch(tmp_path, "...And More/b.FLAC", ".38 Special/a.mp3", ".45.mp3", "Recycled/a.mp3", "lost+found/a.mp3")
    touch(tmp_path, "._a.mp3", ".DS_Store", "cover.jpg", "list.m3u", "Thumbs.db", "a.cue", ".38 Special/._a.mp3")
    bins = "__MACOSX #recycle #snapshot/1 @Recycle @Recently-Snapshot/1 @eaDir $Recycle.Bin .Trash-1000"
    touch(tmp_path, *(f"{name}/a.mp3" for name in bins.split()))
    assert list(find_audio([tmp_path])) == wanted
    assert not said.messages


def test_whatever_else_is_left_out_is_counted_once_in_one_line(tmp_path, said):
    touch(tmp_path, "a/.hack/1.mp3", "a/index.dat", "b/song.m4p", "b/no suffix")
    for _ in range(2):
        assert not list(find_audio([tmp_path / "a", tmp_path / "b"]))
    (line,) = said.messages
    assert line.startswith("Passed over 4 ")
    assert str(tmp_path / "a" / ".hack") in line
    assert len(list(find_audio([tmp_path / "a" / ".hack"]))) == 1


@needs_links
def test_links_lead_neither_round_nor_out(tmp_path, said):
    wanted = touch(tmp_path, "music/a.mp3", "outside.mp3")[:1]
    for name, target in {"loop": tmp_path / "music", "up": tmp_path, "self.mp3": "self.mp3"}.items():
        (tmp_path / "music" / name).symlink_to(target)
    assert (list(find_audio([tmp_path / "music"])), said.messages) == (wanted, [])
    (tmp_path / "music" / "unplugged").symlink_to("gone")
    assert list(find_audio([tmp_path / "music"])) == wanted
    assert "Passed over 1 " in said.text


def test_a_drive_whose_inode_numbers_are_all_0(tmp_path, monkeypatch):
    wanted, stat = touch(tmp_path, "a/1.mp3", "a/b/2.mp3", "c/3.mp3"), Path.stat

    def without_inode(path, **options):
        mode, _, *rest = stat(path, **options)
        return os.stat_result((mode, 0, *rest))

    monkeypatch.setattr(Path, "stat", without_inode)
    assert list(find_audio([tmp_path, tmp_path / "a"])) == wanted


def test_phones_discs_and_camcorders(tmp_path):
    sound = noise(2, RATE)
    kinds = {"a.3ga": "3gp", "a.3gpp": "3gp", "a.3g2": "3g2", "a.vob": "vob", "a.mts": "mpegts", "a.ts": "mpegts"}
    for name, container in {**kinds, "AVSEQ01.DAT": "vcd"}.items():
        options = {"packetsize": "2324", "muxrate": "1411200"} if container == "vcd" else {}
        save(
            tmp_path / name, sound, RATE, "aac" if container[0] == "3" else "mp2", container=container, options=options
        )
    # Windows copies a video CD's track with each sector's header and checksum, inside a RIFF.
    stream = (tmp_path / "AVSEQ01.DAT").read_bytes()
    header = b"\0" + b"\xff" * 10 + b"\0" + b"\0\2\0\2" + b"\1\1\x64\x7f" * 2
    sectors = b"".join(header + stream[at : at + 2324] + bytes(4) for at in range(0, len(stream), 2324))
    size = len(sectors).to_bytes(4, "little")
    (tmp_path / "MUSIC01.DAT").write_bytes(
        b"RIFF" + size + b"CDXAfmt \x10\0\0\0" + bytes(16) + b"data" + size + sectors
    )
    (tmp_path / "code.ts").write_text("Greeter.greet()" * 50)
    found = list(find_audio([tmp_path]))
    assert {path.name for path in found} == {*kinds, "AVSEQ01.DAT", "MUSIC01.DAT"}
    assert [len(read_audio(path, RATE)) / RATE for path in found] == pytest.approx([2] * len(found), abs=0.1)


def test_walking_and_cue_sheets_import_nothing_slow():
    code = "import sys, taalash.audio.cue; sys.exit('numpy' in sys.modules or 'av' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
