"""A model that 0.1.0 stored gives the answers that it gave then."""

import math

import pytest

import taalash
from tests.released import ANSWERS, V1

NEEDS = {"hub": "transformers", "descriptors": "librosa", "joined": "librosa"}


def log_odds(scores):
    """Scores near a half would hide a change."""
    return math.log(scores["dance"] / scores["keyboard"])


def assert_same(row, golden):
    for field, value in golden.items():
        if field == "scores" and value:
            assert list(row[field]) == list(value)
            assert log_odds(row[field]) == pytest.approx(log_odds(value), rel=5e-3, abs=1e-4)
        elif field in ("duration", "end"):
            assert row[field] == pytest.approx(value, abs=0.05)
        elif field not in ("path", "sections"):
            assert row[field] == value


@pytest.mark.parametrize("name", ANSWERS["classify"])
def test_a_stored_model_gives_the_same_scores(name):
    pytest.importorskip(NEEDS.get(name, "taalash"))
    model = taalash.load_model(V1 / "models" / f"{name}.taalash")
    for file, golden in ANSWERS["classify"][name].items():
        assert_same(model.classify(V1 / "audio" / file).to_dict(), golden)


def test_a_stored_model_gives_the_same_answer_on_the_whole_recording():
    result = taalash.classify(V1 / "audio" / "long.opus", V1 / "models" / "probe.taalash", full=True)
    assert_same(result.to_dict(), ANSWERS["full"])


def test_a_stored_model_gives_the_same_timeline():
    row = taalash.timeline(V1 / "audio" / "long.opus", V1 / "models" / "probe.taalash").to_dict()
    assert_same(row, ANSWERS["timeline"])
    for section, golden in zip(row["sections"], ANSWERS["timeline"]["sections"], strict=True):
        assert_same(section, golden)


def test_a_theka_keeps_its_tala_tempo_sams_and_fields():
    row, golden = taalash.find_tala(V1 / "audio" / "theka.opus").to_dict(), ANSWERS["tala"]
    assert set(row) >= set(golden)
    assert set(row["sections"][0]) >= set(golden["sections"][0])
    assert (row["status"], row["label"], row["laya"]) == (golden["status"], golden["label"], golden["laya"])
    assert row["matras_per_minute"] == pytest.approx(golden["matras_per_minute"], rel=0.01)
    assert row["sam_times"] == pytest.approx(golden["sam_times"], abs=0.04)
