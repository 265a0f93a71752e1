"""The contract of `tag` and `undo`, over every format."""

import errno
import os
import shutil
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest
from mutagen import apev2, id3

import taalash
from taalash.audio import read_audio
from taalash.library import Library, tags
from tests.library import formats
from tests.library.conftest import counts
from tests.library.formats import all_tags, ffprobe, genres, packets, set_genres

RATE = 48_000


@pytest.fixture(scope="session")
def originals(made_classes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    samples = read_audio(made_classes / "dance" / "0.wav", RATE)[: 3 * RATE]
    for suffix in formats.FORMATS:
        formats.encode(folder / f"song.{suffix}", samples, RATE, title="Song", artist="Someone")
    formats.encode(folder / "genre.wav", samples, RATE, genre="Qawwali")
    return folder


class Shelf:
    """One file in a library of its own. It is given a label, so that any genre can be the answer."""

    def __init__(self, original, folder, model):
        (folder / "music").mkdir()
        self.path = Path(shutil.copy(original, folder / "music"))
        self.library, self.model = Library(folder / "library"), model

    def tag(self, label="jazz", *, write=True, tala=None, **options):
        self.library.scan(self.path, self.model)
        self.library.set_label(self.path, label)
        if tala:
            with closing(sqlite3.connect(self.library.folder / "index.sqlite")) as index, index:
                index.execute("UPDATE tracks SET tala = ?, tempo = 100", (tala,))
        [(_, change)] = tags.tag(self.library, self.path, write=write, **options)
        assert not list(self.path.parent.glob(".*"))
        return change

    def undo(self, **options):
        return [change.action for change in tags.undo(self.library, **options)]


@pytest.fixture(scope="session")
def loaded(made_model):
    return taalash.load_model(made_model)


@pytest.fixture
def shelf_of(originals, tmp_path, loaded, in_process, monkeypatch):
    monkeypatch.setattr("taalash.library.talas.hear_tala", lambda job: (None, None))
    return lambda name: Shelf(originals / name, tmp_path, loaded)


@pytest.fixture(params=formats.FORMATS)
def shelf(request, shelf_of):
    return shelf_of(f"song.{request.param}")


def test_other_readers_see_genre_and_tala_and_the_old_tags(shelf):
    before, content = ffprobe(shelf.path), shelf.path.read_bytes()
    assert shelf.tag("thumri", tala="dadra", write=False).action == "would write"
    assert shelf.path.read_bytes() == content
    assert shelf.tag("thumri", tala="dadra").action == "written"
    assert ffprobe(shelf.path).items() >= (before | {"genre": "thumri", "tala": "dadra"}).items()
    assert genres(shelf.path) == ["thumri"]
    assert counts(shelf.library.scan(shelf.path)) == {"tracks": 1, "unchanged": 1}
    assert shelf.tag("thumri").action == "unchanged"


def test_other_tags_and_the_sound_are_unchanged(shelf):
    shelf.library.scan(shelf.path, shelf.model)
    formats.decorate(shelf.path)
    assert counts(shelf.library.scan(shelf.path)) == {"tracks": 1, "recognised": 1}
    before, sound = all_tags(shelf.path), packets(shelf.path)
    assert shelf.tag("ठुमरी और दादरा").action == "written"
    assert genres(shelf.path) == ["ठुमरी और दादरा"]
    assert all_tags(shelf.path) > before and packets(shelf.path) == sound
    assert shelf.undo() == ["restored"]
    assert all_tags(shelf.path) == before and packets(shelf.path) == sound


@pytest.mark.parametrize("own", [["Blues"], ["Blues", "Soul"]])
def test_the_users_genre_is_kept_unless_overwritten(shelf, own):
    set_genres(shelf.path, own)
    content = shelf.path.read_bytes()
    assert shelf.tag().action == "kept" and shelf.path.read_bytes() == content
    assert shelf.tag(overwrite=True).old_genres == tuple(own) and genres(shelf.path) == ["jazz"]
    assert shelf.undo() == ["restored"] and genres(shelf.path) == own
    assert shelf.tag().action == "kept"


def test_an_earlier_answer_is_replaced_and_undo_steps_back_run_by_run(shelf):
    before = all_tags(shelf.path)
    for label in ("jazz", "blues"):
        assert shelf.tag(label).action == "written"
    assert shelf.undo() == ["restored"] and genres(shelf.path) == ["jazz"]
    assert shelf.tag("rock").action == "written"
    assert shelf.undo() == shelf.undo() == ["restored"]
    assert all_tags(shelf.path) == before and shelf.undo() == []


def test_what_the_user_changed_after_tagging_stays(shelf):
    shelf.tag()
    set_genres(shelf.path, ["Bebop"])
    content = shelf.path.read_bytes()
    assert shelf.tag("blues").action == "kept" and shelf.undo() == ["kept"]
    assert shelf.path.read_bytes() == content


def test_a_label_like_a_genre_number_stays_text(shelf):
    for label in ("80s", "17", "(8) bit"):
        assert shelf.tag(label).action == "written"
        assert genres(shelf.path) == [label] and ffprobe(shelf.path)["genre"] == label
    shelf.tag("jazz")
    assert ffprobe(shelf.path)["genre"] == "jazz"


def test_links_mode_and_owner_are_what_they_were(shelf, tmp_path):
    target = shelf.path.rename(tmp_path / shelf.path.name)
    shelf.path.symlink_to(target)
    target.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(target, 1234, 4321)
    before = target.stat()
    assert shelf.tag().action == "written" and genres(target) == ["jazz"]
    after = target.stat()
    assert shelf.path.readlink() == target
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)


def test_hard_linked_and_read_only_files_are_left(shelf, tmp_path):
    content = shelf.path.read_bytes()
    (tmp_path / "twin").hardlink_to(shelf.path)
    change = shelf.tag()
    assert change.action == "skipped" and "hard-linked" in change.note
    (tmp_path / "twin").unlink()
    shelf.path.chmod(stat.S_IRUSR)
    assert "read-only" in shelf.tag().error
    assert shelf.path.read_bytes() == content and shelf.undo() == []


@pytest.mark.parametrize("step", ["shutil.copyfile", "os.fsync", "pathlib.Path.replace"])
def test_a_full_disk_leaves_the_old_file(shelf, monkeypatch, step):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    content = shelf.path.read_bytes()
    shelf.library.scan(shelf.path, shelf.model)
    with monkeypatch.context() as patch:
        patch.setattr(step, fail)
        assert "No space left" in shelf.tag().error
    assert shelf.path.read_bytes() == content and shelf.undo() == []


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_run_killed_at_the_swap_is_finished_or_undone(shelf, moment, monkeypatch):
    shelf.tag("blues")
    shelf.library.set_label(shelf.path, "jazz")
    swap = Path.replace
    with monkeypatch.context() as patch, pytest.raises(SystemExit):

        def die(*paths):
            if moment == "after":
                swap(*paths)
            patch.setattr("taalash.library.tags.journal.Journal.sweep", lambda _: None)  # the dead do not tidy up
            raise SystemExit

        patch.setattr(Path, "replace", die)
        list(tags.tag(shelf.library, shelf.path, write=True))
    assert len(list(shelf.path.parent.glob(".*"))) == (moment == "before")
    assert genres(shelf.path) == (["blues"] if moment == "before" else ["jazz"])
    assert not shelf.library.scan(shelf.path).decoded
    assert shelf.tag("jazz").action == ("written" if moment == "before" else "unchanged")
    assert shelf.undo() == ["restored"] and genres(shelf.path) == ["blues"]


def test_a_wrong_extension_does_not_matter(shelf):
    suffix = shelf.path.suffix
    shelf.path = shelf.path.rename(shelf.path.with_suffix(".FLAC" if suffix == ".mp3" else ".mp3"))
    assert shelf.tag().action == "written"
    assert genres(shelf.path.rename(shelf.path.with_suffix(suffix))) == ["jazz"]


@pytest.mark.parametrize("suffix", ["mp3", "wav", "aiff"])
@pytest.mark.parametrize("version", [3, 4])
def test_id3_keeps_its_version(shelf_of, suffix, version):
    shelf = shelf_of(f"song.{suffix}")
    file = formats.opened(shelf.path)
    file.tags.add(id3.TPE1(encoding=1, text=["One", "Two"]))
    file.tags.add(id3.TYER(encoding=0, text=["1971"]))
    file.save(v2_version=version, v23_sep=None)
    assert shelf.tag("कजरी गीत").action == "written"
    tag = type(file)(shelf.path, translate=False).tags
    assert (tag.version[1], tag["TPE1"].text, tag["TYER"].text) == (version, ["One", "Two"], ["1971"])


def test_id3v22_is_upgraded_with_its_frames(shelf_of):
    shelf = shelf_of("song.mp3")
    id3.delete(shelf.path)
    frame = b"TT2\0\0\5\0Song"
    shelf.path.write_bytes(b"ID3\2\0\0\0\0\0" + bytes([len(frame)]) + frame + shelf.path.read_bytes())
    assert shelf.tag().action == "written"
    assert id3.ID3(shelf.path)["TIT2"].text == ["Song"] and genres(shelf.path) == ["jazz"]


def _id3v1(genre):
    return (
        b"TAG"
        + b"".join(text.ljust(30, b"\0") for text in (b"Old", b"Band", b"LP"))
        + b"1971"
        + b"Note".ljust(30, b"\0")
        + bytes([genre])
    )


@pytest.mark.parametrize("place", ["ID3v1", "APEv2", "RIFF INFO"])
def test_a_genre_in_an_older_kind_of_tag_is_kept(shelf_of, place):
    shelf = shelf_of("genre.wav" if place == "RIFF INFO" else "song.mp3")
    if place == "ID3v1":
        shelf.path.write_bytes(shelf.path.read_bytes() + _id3v1(17))
    elif place == "APEv2":
        tag = apev2.APEv2()
        tag["Genre"] = "Qawwali"
        tag.save(shelf.path)
    content, seen = shelf.path.read_bytes(), ffprobe(shelf.path)
    assert shelf.tag().action == "kept" and shelf.path.read_bytes() == content
    assert shelf.tag(overwrite=True).action == "written" and ffprobe(shelf.path)["genre"] == "jazz"
    assert shelf.undo() == ["restored"] and ffprobe(shelf.path) == seen
    assert shelf.path.read_bytes()[-200:] == content[-200:]


@pytest.mark.parametrize("genre", [255, 17])
def test_a_first_id3v2_tag_hides_nothing_of_id3v1(shelf_of, genre):
    shelf = shelf_of("song.mp3")
    id3.delete(shelf.path)
    shelf.path.write_bytes(content := shelf.path.read_bytes() + _id3v1(genre))
    seen = ffprobe(shelf.path)
    assert shelf.tag("thumri", tala="dadra").action == "written"
    assert ffprobe(shelf.path).items() > seen.items() and shelf.path.read_bytes().endswith(content)
    assert shelf.undo() == ["restored"] and shelf.path.read_bytes() == content


def test_a_cut_wav_is_left_because_a_tag_would_join_its_sound(shelf_of):
    shelf = shelf_of("song.wav")
    shelf.path.write_bytes(content := shelf.path.read_bytes()[:-40_000])
    assert shelf.tag().action == "error" and shelf.path.read_bytes() == content


def test_no_hindustani_tala_on_a_carnatic_track(shelf_of):
    shelf = shelf_of("song.flac")
    assert shelf.tag("hindustani", tala="rupak").tala == "rupak"
    assert shelf.tag("carnatic").tala == "" and "tala" not in formats.opened(shelf.path)
    set_genres(shelf.path, ["Carnatic Vocal"])
    assert shelf.tag("hindustani", tala="rupak").action == "kept"


def test_undo_follows_a_moved_file_and_waits_for_one_that_fails(shelf_of):
    shelf = shelf_of("song.flac")
    shelf.tag("jazz")
    shelf.tag("blues")
    shelf.path.chmod(0o400)
    assert shelf.undo() == shelf.undo() == ["error"]
    shelf.path.chmod(0o600)
    moved = shelf.path.rename(shelf.path.with_name("moved.flac"))
    assert shelf.undo() == ["skipped"]
    shelf.library.scan(moved.parent)
    assert shelf.undo() == ["restored"] and genres(moved) == ["jazz"]
    moved.chmod(0o400)
    assert shelf.undo(give_up=True) == ["error"] and shelf.undo() == []


def test_the_commands_classify_then_write_only_sure_answers(home, music, made_model, cli):
    from taalash.audio import write_audio
    from taalash.tala.render import render_theka
    from taalash.tala.strokes import RATE as TABLA_RATE

    write_audio(music / "strange.flac", render_theka("rupak", seconds=6).samples, TABLA_RATE)
    contents = {path: path.read_bytes() for path in music.rglob("*.*")}
    shown = cli("tag", music, "-m", made_model)
    assert shown.stdout.count("would write") == 4 and "--write" in shown.stderr
    assert all(path.read_bytes() == content for path, content in contents.items())
    rows = cli("tag", music, "--write", "--format", "jsonl").rows
    assert [genres(row["path"]) for row in rows] == [["dance"], ["dance"], ["keyboard"], ["keyboard"], []]
    assert (rows[-1]["status"], rows[-1]["action"]) == ("unsure", "skipped")
    assert cli("undo").stdout.count("restored") == 4
    assert all(path.read_bytes() == content for path, content in contents.items())
