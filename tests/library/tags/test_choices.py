"""Which answer is written, and under which name."""

import json
from dataclasses import replace

import numpy as np
import pytest

from taalash.core.errors import UsageError
from taalash.library import Library, Track, tags
from taalash.library.tags.albums import Credit, Verdict, pooled
from taalash.library.tags.policy import read_names
from taalash.theory import genres as theory
from tests.library import formats
from tests.library.formats import genres, set_genres
from tests.library.tags.conftest import RATE

LABELS = ("blues", "carnatic", "country", "ghazal", "hiphop", "hindustani", "jazz", "metal", "pop", "reggae", "rock")


def answer(label=None, family=None, **scores):
    """The fields of a track that the model gave these scores, and the other labels equal shares of the rest."""
    rest = (1 - sum(scores.values())) / (len(LABELS) - len(scores))
    ranked = dict(sorted((dict.fromkeys(LABELS, rest) | scores).items(), key=lambda item: -item[1]))
    return {"label": label, "family": family or theory.family_of(label), "scores": ranked}


ROCK, JAZZ = answer("rock", rock=0.93, metal=0.04), answer("jazz", jazz=0.99)
LEANS_METAL = answer("metal", metal=0.7, rock=0.28)
UNSURE = answer(None, "rock and metal", rock=0.5, metal=0.45)


def labels_of(*answers):
    return [verdict.label for verdict in pooled([a if isinstance(a, Verdict) else Verdict(**a) for a in answers])]


def test_an_album_settles_its_doubtful_tracks_but_not_one_that_clearly_differs():
    assert labels_of(*[ROCK] * 5, UNSURE, UNSURE, LEANS_METAL, JAZZ) == ["rock"] * 8 + ["jazz"]


def test_tracks_that_have_nothing_in_common_lend_nothing():
    mixed = [answer(label, **{label: 0.95}) for label in ("rock", "rock", "jazz", "pop", "blues", "reggae", "hiphop")]
    assert labels_of(*mixed, UNSURE) == [*(each["label"] for each in mixed), None]


def test_an_album_that_the_model_is_nowhere_sure_of_stays_unsure():
    assert labels_of(*[answer(rock=0.95)] * 10) == [None] * 10


def test_a_sure_family_lets_an_album_settle_only_western_music():
    assert labels_of(*[answer(None, "rock and metal", rock=0.6, metal=0.3)] * 10) == ["rock"] * 10
    assert labels_of(*[answer(None, "western", rock=0.6, jazz=0.3)] * 10) == [None] * 10
    assert labels_of(*[answer(None, "indian light", ghazal=0.6, hindustani=0.3)] * 10) == [None] * 10


def test_a_track_with_a_theka_does_not_take_carnatic_from_its_album():
    fields = dict.fromkeys(Track.__dataclass_fields__)
    sure = Track(**fields | answer("carnatic", carnatic=0.9))
    doubted = replace(sure, label=None)
    verdicts = tags.album_verdicts([sure] * 6 + [doubted, replace(doubted, tala="teentaal")])
    assert [verdict.label for verdict in verdicts[-2:]] == ["carnatic", None]


def test_labels_lend_evidence_and_take_none():
    given = [Verdict.given(label, LEANS_METAL["scores"]) for label in ("rock", "rock", "rock", "garba", "other")]
    assert labels_of(*given, UNSURE, {"label": None}) == ["rock", "rock", "rock", "garba", None, "rock", None]


@pytest.mark.parametrize(
    ("artists", "album_artist", "expected"),
    [
        (["A", "B", "C"], None, True),
        (["A", "B"], None, True),
        (["Ali", "Ali feat. Bano", "ali"], None, False),
        (["A", "B", "C"], "Naushad", False),
        (["A", "A", "A"], "Various Artists", True),
        ([None, "Unknown Artist"], None, False),
    ],
)
def test_a_compilation_is_told_by_its_artists(artists, album_artist, expected):
    verdicts = [Verdict(**ROCK)] * 5 + [Verdict(**UNSURE)]
    last = pooled(verdicts, [Credit(artist, album_artist) for artist in artists * 3][:6])[-1]
    assert last.label == (None if expected else "rock")


def _album(folder, *answers, **metadata):
    for number, told in enumerate(answers):
        folder.add(f"{number}.flac", number, **metadata)
        folder.library.told[f"{number}.flac"] = told


def test_albums_are_the_default_also_for_one_of_their_files(folder):
    _album(folder, ROCK, ROCK, ROCK, UNSURE, album="LP", artist="Band")
    folder.add("single.flac", 5, album="Another")
    folder.library.told["single.flac"] = UNSURE
    assert folder.tag(write=False, by="track")["3.flac"].action == "skipped"
    assert folder.tag("3.flac", write=False)["3.flac"].basis == "album"
    folder.tag()
    assert folder.genres() == {f"{number}.flac": "rock" for number in range(4)} | {"single.flac": ""}


@pytest.mark.parametrize("metadata", [{"compilation": "1"}, {"album_artist": "Various"}])
def test_a_compilation_is_tagged_by_track(folder, metadata):
    _album(folder, ROCK, ROCK, ROCK, UNSURE, album="Hits", **metadata)
    assert folder.tag()["3.flac"].action == "skipped"


def test_family_and_least_confidence(folder):
    _album(folder, JAZZ, LEANS_METAL, UNSURE, answer(rock=0.3, jazz=0.3))

    def planned(**options):
        return [change.genre for change in folder.tag(write=False, by="track", **options).values()]

    assert planned() == ["jazz", "metal", None, None]
    assert planned(family=True) == ["jazz", "metal", "rock and metal", None]
    assert planned(min_confidence=0.9) == ["jazz", None, None, None]
    assert planned(min_confidence=0.97, family=True) == ["jazz", "rock and metal", None, None]


def test_a_family_does_not_blur_an_earlier_answer_and_gives_way_to_a_later(folder):
    for told, expected in ((UNSURE, "rock and metal"), (ROCK, "Rock Music"), (UNSURE, "Rock Music")):
        folder.library.told["a.flac"] = told
        if not folder.genres():
            folder.add("a.flac", 0)
        folder.tag(family=True, names={"rock": "Rock Music"})
        assert folder.genres() == {"a.flac": expected}


def test_names_as_players_show_them(shelf_of):
    shelf = shelf_of("song.mp3")
    (shelf.library.folder / "names.toml").write_text('\ufeffHindustani = "Hindustani Classical"\r\n', encoding="utf-8")
    change = shelf.tag("hindustani", tala="teentaal", names={"tintal": "तीनताल"})
    assert (change.genre, change.tala) == ("Hindustani Classical", "तीनताल")
    assert shelf.tag("hiphop", names={"hip hop": "Hip-Hop"}).action == "written" and genres(shelf.path) == ["Hip-Hop"]
    assert shelf.tag("hiphop", names={"hip hop": "Hip-Hop"}).action == "unchanged"


@pytest.mark.parametrize(
    "content", [b"rock = Rock", b"rock = 1", b'rock = ""', b'rock = "a\\nb"', "a".encode("utf-16")]
)
def test_a_bad_file_of_names_is_refused_by_name(tmp_path, content):
    (path := tmp_path / "names.toml").write_bytes(content)
    with pytest.raises(UsageError, match=r"names\.toml"):
        read_names(path)


def test_junk_is_replaced_on_request_and_real_genres_never(folder):
    held = {"a.flac": ["Unknown"], "b.flac": ["www.songs.example.com"], "c.flac": ["Soul"], "d.flac": ["Other", "Soul"]}
    for name, values in held.items():
        set_genres(folder.add(name, 0), values)
    assert {change.action for change in folder.tag().values()} == {"kept"}
    assert [change.action for change in folder.tag(replace_junk=True).values()] == ["written"] * 2 + ["kept"] * 2
    folder.undo()
    assert folder.genres() == {name: "; ".join(values) for name, values in held.items()}


@pytest.mark.parametrize(
    ("parts", "family", "expected"),
    [
        ([ROCK, ROCK], False, "rock"),
        ([ROCK, JAZZ], False, ""),
        ([ROCK, answer("metal", metal=0.999)], True, "rock and metal"),
    ],
)
def test_an_album_in_one_file_gets_a_genre_only_if_its_tracks_agree(folder, clips, parts, family, expected):
    formats.encode(folder.path / "album.flac", np.concatenate(clips[:2]), RATE)
    tracks = (f'TRACK 0{n + 1} AUDIO\nTITLE "Part {n}"\nINDEX 01 00:0{3 * n}:00\n' for n in range(2))
    (folder.path / "album.cue").write_text('FILE "album.flac" WAVE\n' + "".join(tracks))
    folder.library.told = {f"Part {number}": told for number, told in enumerate(parts)}
    [change] = folder.tag(family=family).values()
    assert folder.genres() == {"album.flac": expected} and (expected or "do not agree" in change.note)
    assert folder.undo() == ({"album.flac": "restored"} if expected else {})


def test_no_hindustani_tala_on_a_carnatic_track(shelf_of):
    shelf = shelf_of("song.flac")
    assert shelf.tag("hindustani", tala="rupak").tala == "rupak"
    assert shelf.tag("Lucknow gharana").tala is None
    assert shelf.tag("carnatic").tala == "" and "tala" not in formats.opened(shelf.path)
    for own in ("Carnatic Vocal", "கர்நாடக இசை", "South Indian Classical"):
        set_genres(shelf.path, [own])
        assert shelf.tag("hindustani").action == "kept"


def test_the_users_own_tala_is_written_whatever_the_genre(folder):
    folder.add("a.flac", 0)
    folder.library.told["a.flac"] = UNSURE | {"tala": "dadra", "given_tala": "dadra"}
    change = folder.tag()["a.flac"]
    assert (change.action, change.genre, change.tala) == ("written", None, "dadra")


@pytest.mark.parametrize("label", ["thumri", "dance"], ids=["a label", "a confirmed answer"])
@pytest.mark.parametrize("suffix", ["mp3", "opus", "m4a"])
def test_a_label_stays_the_users_after_conversion(folder, other_model, label, suffix):
    path = folder.add("a.flac", 0)
    folder.tag()
    folder.library.set_label(path, label)
    folder.tag()
    converted = formats.convert(path, path.with_suffix(f".{suffix}"))
    path.unlink()
    folder.library.scan(folder.path, other_model)
    [(track, change)] = tags.tag(folder.library, folder.path, write=True)
    assert (track.label, change.action, genres(converted)) == ("loop", "kept", [label])


def test_an_answer_stays_the_models_after_conversion_and_a_cleared_label_gives_way(folder):
    path = folder.add("a.flac", 0)
    folder.library.told["a.flac"] = JAZZ
    folder.tag()
    folder.library.told = {}
    converted = formats.convert(path, path.with_suffix(".mp3"))
    folder.library.set_label(path, "thumri")
    folder.tag(by="track")
    assert genres(converted) == ["dance"] and genres(path) == ["thumri"]
    folder.library.set_label(path, None)
    folder.tag()
    assert genres(path) == ["dance"]


def test_a_label_that_0_1_0_wrote_stays_the_users_after_conversion(folder):
    labelled = folder.add("a.flac", 0)
    folder.add("b.mp3", 0, genre="thumri", TAALASH_GENRE="thumri")
    folder.add("c.mp3", 2, genre="jazz", TAALASH_GENRE="jazz")
    folder.scan()
    folder.library.set_label(labelled, "thumri")
    folder.tag()
    assert folder.genres() == {"a.flac": "thumri", "b.mp3": "thumri", "c.mp3": "dance"}


def test_the_commands_preview_write_and_undo(library, music, other_model, cli):
    def state():
        files = [*music.rglob("*.*"), *library.folder.glob("*.taalash")]
        return Library().model_name, Library().find(), {path: path.read_bytes() for path in files}

    set_genres(music / "dance" / "dance0.wav", ["Mine"])
    library.scan(music)
    before = state()
    shown = cli("tag", music, "-m", other_model, "--overwrite")
    assert shown.stdout.count("would write  loop") == 2 and "--write" in shown.stderr
    assert state() == before
    rows = cli("tag", music, "--write", "--overwrite", "--name", "dance=EDM", "--format", "jsonl").rows
    assert [genres(row["path"]) for row in rows] == [["EDM"], ["EDM"], ["keyboard"], ["keyboard"]]
    set_genres(rows[0]["path"], ["Newer", "Two"])
    assert ",Newer; Two" in cli("tag", rows[0]["path"], "--format", "csv").stdout
    undone = cli("undo")
    assert undone.stdout.count("restored") == 3 and "its genre was Mine" in undone.stdout and "--list" in undone.stderr
    assert [row["unrestored"] for row in json.loads(cli("undo", "--list", "--format", "json").stdout)] == [
        {"genre": ["Mine"]}
    ]
