import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from taalash.core.errors import DatasetError
from taalash.datasets.ids import id_columns
from taalash.datasets.load import load_dataset
from taalash.theory.vocabulary import known_names, unify
from tests.tables import blobs, write_table

MANIFEST = "path,label,artist,split\na/1.mp3,thumri,Asha,train\nb/2.mp3,kajri,,val\n"
TABLE = "name,length,sr,x,y,label\na,9,22050,0.5,-1e3,jazz\nb,8,22050,1.25,2,pop\n"


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def listing(dataset, *fields):
    return [tuple(getattr(example, field) for field in fields) for example in dataset.examples]


def sheet(folder, text, encoding="utf-8"):
    (folder / "m.csv").write_bytes(text.encode(encoding))
    return folder / "m.csv"


def test_classes_are_the_top_folders(tmp_path):
    touch(tmp_path, "thumri/Album/CD 1/a.mp3", "thumri/b.mp3", "thumri/cover.jpg", "kajri/c.wav", "x.mp3", "notes.txt")
    dataset = load_dataset(tmp_path)
    assert listing(dataset, "label", "folders") == [("kajri", ()), ("thumri", ("Album", "CD 1")), ("thumri", ())]
    assert "1 recording(s) that lie in no class folder" in dataset.notes[0]


def test_split_folders(tmp_path):
    touch(tmp_path, "Train/jazz/a.mp3", "val/jazz/b.mp3", "test/pop/c.mp3")
    assert set(listing(load_dataset(tmp_path), "split", "label")) == {
        ("train", "jazz"),
        ("valid", "jazz"),
        ("test", "pop"),
    }
    touch(tmp_path, "extra/jazz/d.mp3")
    with pytest.raises(DatasetError, match="'extra' lies beside train and test"):
        load_dataset(tmp_path)


@pytest.mark.parametrize(
    ("files", "labels"),
    [
        (["genres/blues/blues.00000.au", "genres/pop/pop.00000.au"], ["blues", "pop"]),
        (["Data/genres_original/jazz/jazz.00054.wav", "Data/images_original/jazz/jazz00000.png"], ["jazz"]),
        (["genrenew/bollypop/bp01.mp3", "genrenew/sufi/su01.mp3"], ["bollypop", "sufi"]),
        (["tablaDataset/addhatrital/addhatrital01.wav", "tablaDataset/trital/trital01.wav"], ["addha", "teentaal"]),
        (["HMR_1.0/audio/01_21001_a.wav", "HMR_1.0/audio/02_23004_b.wav"], ["ektaal", "rupak"]),
    ],
)
def test_public_layouts(tmp_path, files, labels):
    touch(tmp_path, *files)
    for source in (tmp_path, tmp_path / Path(files[0]).parts[0]):
        assert [example.label for example in load_dataset(source).examples] == labels


def test_real_layout_samples(data, tmp_path):
    assert listing(load_dataset(data / "layouts" / "HMR_1.0"), "label") == [("teentaal",)]
    saraga = shutil.copytree(data / "layouts" / "saraga1.5_hindustani", tmp_path / "s", copy_function=shutil.copyfile)
    assert listing(load_dataset(saraga), "label", "group")[0] == ("khayal", "Ajoy Chakrabarty")
    next(saraga.rglob("*Thumri.json")).write_text('{"taals": [{"name": "Tīntāl"}, {"name": "Rūpak"}]}', "utf-8")
    talas = load_dataset(saraga, target="tala")
    assert listing(talas, "label") == [("teentaal",)]
    assert "several talas or none" in talas.notes[0]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "sep=;\n" + text.replace(",", ";"),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace("path,label,artist,split", " Path ,LABEL,Artist,Split").replace("train", "Train"),
        lambda text: "My label list,,,\n\n" + text.replace("\n", "\n,,,\n\n"),
        lambda text: text.replace("/", "\\"),
        lambda text: text.replace(",", ", ").replace("\n", ",,\n"),
    ],
)
def test_a_manifest_as_spreadsheets_save_it(tmp_path, saved):
    touch(tmp_path, "a/1.mp3", "b/2.mp3")
    assert listing(load_dataset(sheet(tmp_path, saved(MANIFEST))), "path", "label", "group", "split") == [
        (tmp_path / "a" / "1.mp3", "thumri", "Asha", "train"),
        (tmp_path / "b" / "2.mp3", "kajri", None, "valid"),
    ]


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        (MANIFEST, "utf-16", "CSV UTF-8"),
        (MANIFEST.replace("Asha", "José"), "cp1252", "CSV UTF-8"),
        (MANIFEST.replace("label", "form"), "utf-8", "`label` column"),
        (MANIFEST.replace("val\n", "later\n"), "utf-8", "line 3: the split is 'later'"),
        (MANIFEST.replace("Asha", "Asha, Lata"), "utf-8", "line 2: more cells"),
        (MANIFEST.replace("Asha", '"Asha'), "utf-8", "quotation marks"),
        (TABLE.replace("1.25", ""), "utf-8", "line 3: x is ''"),
        (TABLE.replace("0.5", '"1,500"'), "utf-8", "line 2: x is '1,500'"),
        (TABLE.replace("-1e3", "(9)").replace(",2,", ",(2),"), "utf-8", "line 2: y is"),
        ("", "utf-8", "no header"),
    ],
)
def test_unusable_sheets_name_the_cause(tmp_path, text, encoding, cause):
    with pytest.raises(DatasetError, match=cause):
        load_dataset(sheet(tmp_path, text, encoding))


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABLE.replace(",", ";").replace("0.5", "0,5").replace("1.25", "1,25"),
        TABLE.replace("length", "duration"),
    ],
)
def test_id_columns_are_never_features(tmp_path, text):
    dataset = load_dataset(sheet(tmp_path, text))
    assert dataset.columns == ("x", "y")
    np.testing.assert_array_equal([example.values for example in dataset.examples], [[0.5, -1000], [1.25, 2]])


@pytest.mark.parametrize("files_exist", [True, False])
@pytest.mark.parametrize(
    ("column", "decimals", "is_table"),
    [("path", 40, False), ("filename", 0, False), ("file", 5, False), ("song", 1, False), ("file_path", 6, True)],
)
def test_one_rule_tells_a_manifest_from_a_table(tmp_path, column, decimals, is_table, files_exist):
    touch(tmp_path, *["a.mp3"] * files_exist)
    header = f"{column},label,year,bpm,track,disc,plays,rating" + "".join(f",x{n}" for n in range(decimals))
    dataset = load_dataset(sheet(tmp_path, f"{header}\na.mp3,jazz,1959,120.0,1,1,9,5{',0.5' * decimals}\n"))
    assert bool(dataset.columns) == is_table
    assert dataset.examples[0].path == (Path("a.mp3") if is_table else tmp_path / "a.mp3")


CLASSES, RNG = np.repeat([0, 1, 2], 20), np.random.default_rng(0)
SERIAL, CODE = "a serial number", "a code for the label"


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (CLASSES, CODE),
        (0.25 * CLASSES, CODE),
        (CLASSES == 1, CODE),
        (np.roll(CLASSES, 1), CODE),  # a few labels were corrected
        (np.array([7, 3, 9, 1, 8, 2]).repeat(10), CODE),  # each singer's number
        (np.arange(60), SERIAL),
        (np.arange(60) / 60, SERIAL),
        (1000 + np.cumsum(RNG.integers(1, 9, 60)), SERIAL),
        (RNG.integers(60, 180, 60) + 20 * CLASSES, None),  # a tempo
        (RNG.integers(12, size=60), None),  # a key
        (RNG.normal(size=60) + 99 * CLASSES, None),
        (np.ones(60), None),
    ],
)
def test_columns_that_give_the_label_away_are_known_by_their_values(tmp_path, values, kind, shuffled):
    order = np.random.default_rng(1).permutation(60) if shuffled else np.arange(60)
    features, labels = blobs([20] * 3)
    table = write_table(tmp_path / "t.csv", features[order], np.array(labels)[order], q=1.0 * values[order])
    assert id_columns(load_dataset(table)) == ({"q": kind} if kind else {})


@pytest.mark.parametrize(("name", "width"), [("gtzan", 57), ("indian-genre", 69), ("tabla", 26)])
def test_the_public_tables_keep_their_features(data, name, width):
    table = load_dataset(data / "tables" / f"{name}-features.csv")
    assert (len(table.columns), id_columns(table)) == (width, {})


@pytest.mark.parametrize(
    "given",
    [
        [("a.mp3", "Thumri", "Asha"), (Path("b.mp3"), 7)],
        iter(np.array([["a.mp3", "thumri", "Asha"], ["b.mp3", "7", ""]])),
        [{"path": "a.mp3", "label": "thumri", "artist": "Asha"}, {"path": "b.mp3", "label": "7"}],
        pd.DataFrame({"Path": ["a.mp3", "b.mp3", "c.mp3"], "genre": ["thumri", 7, None], "artist": ["Asha", None, ""]}),
    ],
)
def test_data_from_python(given):
    expected = [(Path("a.mp3"), "thumri", "Asha"), (Path("b.mp3"), "7", None)]
    assert listing(load_dataset(given), "path", "label", "group") == expected


def test_a_dataframe_of_features_is_a_table():
    features, labels = blobs([5, 5])
    dataset = load_dataset(pd.DataFrame(features).assign(label=labels))
    np.testing.assert_allclose([example.values for example in dataset.examples], features, rtol=1e-6)


@pytest.mark.parametrize(
    "given", [None, 3, b"forms", [], ["ab", "cd"], [(1, 2)], np.ones((4, 2)), pd.DataFrame({"x": [1]})]
)
def test_anything_else_is_refused_with_taalashs_own_error(given):
    with pytest.raises(DatasetError):
        load_dataset(given)


@pytest.mark.parametrize(
    ("spellings", "name"),
    [
        (["Thumri", "thumri ", "ठुमरी", "Ṭhumrī"], "thumri"),
        (["tintal", "trital", "teentaal", "Teen Taal", "तीनताल"], "teentaal"),
        (["kawali", "qawwali"], "qawwali"),
        (["Baul Gaan", "Baul Gaan", "baul_gaan"], "Baul Gaan"),
    ],
)
def test_spellings_are_merged_and_reported(spellings, name):
    names, (note,) = unify(spellings)
    assert set(names.values()) == {name}
    assert all(repr(spelling) in note for spelling in spellings)


def test_different_names_stay_apart():
    labels = ["bhajan", "bhajani", "1", "-1", "1-1", "11", "राग", "रोग"]
    assert unify(labels) == ({label: label for label in labels}, [])


def test_the_vocabulary():
    assert len(known_names("form")) == 11
    assert "dadra" in set(known_names("form")) & set(known_names("tala"))
