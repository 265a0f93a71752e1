import json
import re
import shutil

import numpy as np
import pytest
from sklearn import metrics as reference

import taalash
from taalash import demo
from taalash.core.errors import DatasetError
from taalash.evaluation.report import render_report
from taalash.training import metrics
from tests.media import noise, save
from tests.tables import blobs, write_table


def test_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    truth, probabilities = rng.integers(4, size=200), rng.dirichlet(np.ones(4), 200)
    predicted = np.where(rng.random(200) < 0.1, metrics.NO_ANSWER, probabilities.argmax(axis=1))
    confusion = metrics.confusion_matrix(truth, predicted, 4)
    assert metrics.accuracy(confusion) == pytest.approx(reference.accuracy_score(truth, predicted))
    expected = reference.precision_recall_fscore_support(truth, predicted, labels=range(4))
    assert metrics.macro_f1(confusion) == pytest.approx(expected[2].mean())
    for k, one in enumerate(metrics.class_scores(truth, predicted, probabilities)):
        assert (one.precision, one.recall, one.f1, one.support) == pytest.approx([column[k] for column in expected])
        assert one.mse == pytest.approx(reference.mean_squared_error(truth == k, probabilities[:, k]))
        assert one.one_against_rest_accuracy == pytest.approx(reference.accuracy_score(truth == k, predicted == k))


def test_intervals_widen_when_recordings_fail_together_and_never_close():
    truth, groups = np.zeros(200, int), np.arange(200) // 20
    apart, together = (metrics.intervals(truth, groups % 2, ids, 2)["accuracy"] for ids in (np.arange(200), groups))
    assert together[0] < apart[0] - 0.1 < 0.5 < apart[1] + 0.1 < together[1]
    assert metrics.intervals(truth[:5], truth[:5], np.arange(5), 2)["accuracy"][0] < 0.6


def test_random_labels_on_a_set_full_of_duplicates_score_at_chance(tmp_path):
    labels = np.random.default_rng(0).permutation(np.resize(["a", "b"], 30))
    for seed, label in enumerate(labels):
        samples = demo.keyboard_piece(7, seed=seed)
        for name, version in {
            "x.wav": samples,
            "y.mp3": samples,
            "z.flac": samples[9_000:],
            "w.wav": samples / 9,
        }.items():
            save(tmp_path / label / f"{seed}{name}", version, demo.RATE)
    grouped, random = taalash.compare(tmp_path, augment=0)
    assert (grouped.protocol, random.protocol) == ("grouped", "random")
    assert grouped.accuracy < 0.7  # chance, with thirty recordings' worth of noise
    assert random.accuracy > 0.85


def test_trained_recordings_are_left_out_and_failures_count_as_wrong(cli, made_classes, tmp_path):
    taalash.train(made_classes, tmp_path / "m")
    folder = tmp_path / "data"
    save(folder / "Keyboard" / "new.wav", demo.keyboard_piece(6, seed=30), demo.RATE)
    save(folder / "Keyboard" / "encoded.mp3", demo.keyboard_piece(6, seed=1)[10_000:], demo.RATE)
    save(folder / "dance" / "noise.wav", noise(3, 16_000), 16_000)
    save(folder / "polka" / "new.wav", demo.dance_loop(6, seed=30), demo.RATE)
    shutil.copy(made_classes / "dance" / "0.wav", folder / "dance" / "copy.wav")
    (folder / "dance" / "broken.wav").write_text("junk")
    result = cli("evaluate", tmp_path / "m", folder, "--format", "json", status=1).document
    assert sorted(path.rpartition("/")[2] for path in result["left_out"]) == ["copy.wav", "encoded.mp3"]
    assert (result["n"], result["accuracy"]) == (3, pytest.approx(1 / 3))
    assert "polka" in " ".join(result["notes"])
    with pytest.raises(DatasetError, match="trained on every recording"):
        taalash.evaluate(tmp_path / "m", made_classes)


def test_evaluate_hears_what_classify_hears(tmp_path):
    path = save(tmp_path / "jazz" / "long.mp3", np.tile(demo.dance_loop(10), 6), demo.RATE)
    save(tmp_path / "jazz" / "short.mp3", demo.keyboard_piece(10), demo.RATE)
    mistakes = taalash.evaluate("default", tmp_path).mistakes
    assert str(path) in [mistake.path for mistake in mistakes]
    for mistake in mistakes:
        assert mistake.confidence == pytest.approx(taalash.classify(mistake.path).scores[mistake.predicted], abs=1e-5)


def test_a_given_split_is_kept_and_its_overlaps_reported(cli, tmp_path):
    split = np.resize(["train", "train", "valid", "test"], 80)
    artists = ["same" if row in (0, 3, 7) else f"artist {row}" for row in range(80)]
    table = write_table(tmp_path / "t.csv", *blobs([40, 40]), split=split, artist=artists)
    run = cli("compare", table, "--arch", "probe", "--format", "json")
    assert [(row["arch"], row["protocol"], row["n"]) for row in run.document] == [
        ("probe", "given", 20),
        ("probe", "random", 16),
    ]
    assert "2 test row(s) share an artist" in run.stderr
    assert taalash.evaluate(taalash.train(table), table).accuracy == run.document[0]["accuracy"]


def test_a_table_without_artists_is_tested_in_blocks(tmp_path):
    rng = np.random.default_rng(0)
    features = np.repeat(rng.normal(size=(20, 30)), 10, axis=0) + rng.normal(0, 0.05, (200, 30))
    grouped, random = taalash.compare(write_table(tmp_path / "t.csv", features, np.repeat(["a", "b"], 100)))
    assert grouped.accuracy < 0.75 < 0.95 < random.accuracy
    assert "Not tested on new artists" in grouped.notes[0]


def test_the_report_is_whole_offline_and_keeps_text_as_text(tmp_path):
    features, labels = blobs([30, 30], gap=1)
    labels = [{"c0": "<script>x</script>", "c1": "ठुमरी $\\x$"}[label] for label in labels]
    page = render_report(taalash.compare(write_table(tmp_path / "t.csv", features, labels)), title="<i>\udcff")
    page.encode()
    assert not re.search(r"<script|<i>|https?:|src=\"(?!data:)", page)
    for text in ("&lt;script&gt;", "ठुमरी", "One-against-rest accuracy", "Mean squared error", "optimistic", "mistakes"):
        assert text in page


@pytest.mark.parametrize("counts", [[2, 2], [2, 30], [3, 3, 2, 2, 9]])
def test_the_smallest_sets_can_be_compared(tmp_path, counts):
    features, labels = blobs(counts, gap=30)
    features[:, -1] = 7  # a constant column
    quick = {"epochs": 2, "prune_rounds": 1, "swarm_rounds": 1}
    rows = taalash.compare(write_table(tmp_path / "t.csv", features, labels), ["probe", "donn"], settings=quick)
    assert [row.n for row in rows[:2]] == [sum(counts)] * 2
    assert json.dumps([row.to_dict() for row in rows], allow_nan=False)
