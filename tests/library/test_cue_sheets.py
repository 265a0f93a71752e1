import numpy as np
import pytest

from taalash import demo
from taalash.audio import read_audio, write_audio
from taalash.library import Library, Query, m3u8
from tests.library.conftest import counts


@pytest.fixture
def album(home, made_classes, made_model, in_process, tmp_path):
    """Dance, keyboard and dance again, 6 s each, scanned as one track."""
    songs = [read_audio(made_classes / name, demo.RATE) for name in ("dance/0.wav", "keyboard/0.wav", "dance/1.wav")]
    (tmp_path / "music").mkdir()
    write_audio(path := tmp_path / "music" / "album.flac", np.concatenate(songs), demo.RATE)
    Library().scan(path.parent, made_model)
    return path


def write_sheet(album, **starts):
    tracks = (
        f'TRACK {n:02} AUDIO\nTITLE "{title}"\nINDEX 01 00:{s:02}:00\n'
        for n, (title, s) in enumerate(starts.items(), 1)
    )
    album.with_suffix(".cue").write_text(f'TITLE "Live"\nFILE "{album.name}" WAVE\n{"".join(tracks)}')


def test_an_album_in_one_file_is_its_tracks(album):
    library = Library()
    write_sheet(album, Alpha=0, Bravo=6, Charlie=12)
    assert counts(library.scan(album.parent)) == {"tracks": 3, "decoded": 3}
    assert [(t.part, t.label, t.album) for t in library.find()] == [
        (1, "dance", "Live"),
        (2, "keyboard", "Live"),
        (3, "dance", "Live"),
    ]
    [bravo] = library.find(Query(text="bravo"))
    assert (bravo.path, bravo.start, bravo.end, bravo.duration) == (str(album), 6, 12, 6)
    assert "start-time=6.0\n#EXTVLCOPT:stop-time=12.0\n" in m3u8([bravo])
    assert counts(library.scan(album.parent)) == {"tracks": 3, "unchanged": 3}
    assert counts(library.scan(album.parent.rename(album.parent.with_name("moved")))) == {"tracks": 3, "moved": 3}


def test_labels_follow_a_sheet_as_it_comes_changes_and_goes(album):
    library = Library()

    def scanned():
        library.scan(album.parent)
        return [(track.title, track.given_label, round(track.duration)) for track in library.find()]

    library.set_label(album, "thumri")
    write_sheet(album, Alpha=0, Charlie=12)
    assert scanned() == [("Alpha", "thumri", 12), ("Charlie", "thumri", 6)]
    assert library.labels_manifest().count(",thumri,") == 1
    library.label(album, genre="kajri", part=2)
    write_sheet(album, Alpha=0, Bravo=6, Charlie=12)
    assert scanned() == [("Alpha", "thumri", 6), ("Bravo", None, 6), ("Charlie", "kajri", 6)]
    assert "cue sheet" in library.labels_dataset().notes[0]
    library.label(album, genre="kajri")
    assert library.label_counts() == {"kajri": 3}
    album.with_suffix(".cue").unlink()
    assert scanned() == [(None, "kajri", 18)]
    assert library.label_counts() == {"kajri": 1}
