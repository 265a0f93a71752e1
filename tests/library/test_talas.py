from taalash.audio import write_audio
from taalash.library import Query
from taalash.tala.render import render_theka
from taalash.tala.strokes import RATE
from tests.library.conftest import counts, names


def test_only_north_indian_tracks_get_a_tala(library, music, cli):
    write_audio(path := music / "rupak.flac", render_theka("rupak", matras_per_minute=140, seconds=20).samples, RATE)
    library.scan(music)
    library.set_label(path, "carnatic")
    assert counts(library.scan(music)) == {"tracks": 5, "unchanged": 5}
    library.set_label(path, "ghazal")
    assert library.scan(music).heard_for_tala == 1
    assert counts(library.scan(music)) == {"tracks": 5, "unchanged": 5}
    [row] = cli("find", "--tala", "roopak", "--tempo", "140", "--format", "jsonl").rows
    assert (row["tala"], round(row["matras_per_minute"])) == ("rupak", 140)
    assert library.talas() == {"rupak": 1}
    assert names(library.find(Query(min_tempo=150))) == names(library.find(Query(talas=["teentaal"]))) == []
    library.set_label(path, "carnatic")
    assert library.get(path).tala is None and library.find(Query(talas=["rupak"])) == []
