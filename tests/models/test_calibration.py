import json
from dataclasses import replace

import numpy as np
import pytest

from taalash.cli.genre_rows import answer_text
from taalash.models.calibration import Calibration

LABELS = ("ghazal", "bhajan", "filmi", "jazz", "my own")
PLAIN = Calibration(1.0, 0.6, None).with_families(LABELS)


def logits(*probabilities):
    return np.log(np.add(probabilities, 1e-9))


@pytest.mark.parametrize(
    ("probabilities", "answer"),
    [
        ((0.7, 0.0, 0.0, 0.3, 0.0), ("ghazal", "indian light")),
        ((0.5, 0.45, 0.05, 0.0, 0.0), (None, "indian light")),
        ((0.5, 0.1, 0.35, 0.05, 0.0), (None, "indian")),
        ((0.5, 0.2, 0.1, 0.2, 0.0), (None, None)),
        ((0.0, 0.0, 0.0, 0.1, 0.9), ("my own", None)),
        ((0.4, 0.4, 0.0, 0.0, 0.0, 0.2), (None, None)),  # "none of these" counts against a family
    ],
)
def test_the_family_is_the_narrowest_that_is_sure(probabilities, answer):
    assert PLAIN.decide(logits(*probabilities), LABELS) == answer


def test_the_card_bars_labels_and_families_and_names_the_family_of_an_unnamed_column():
    families = (*PLAIN.families, ("indian light", "indian"))
    barred = replace(PLAIN, label_thresholds={"ghazal": None}, families=families)
    barred = Calibration(**json.loads(json.dumps(barred.to_card())))
    assert barred.decide(logits(1, 0, 0, 0, 0, 0), LABELS) == (None, "indian light")
    assert barred.decide(logits(0.1, 0, 0, 0, 0, 0.9), LABELS) == (None, "indian light")
    broader = replace(barred, family_thresholds={"indian light": None})
    assert broader.decide(logits(1, 0, 0, 0, 0, 0), LABELS) == (None, "indian")


def test_a_stranger_gets_no_family_from_an_older_or_narrow_model():
    older = Calibration(1.0, 0.6, 2.0).with_families(LABELS)
    assert older.decide(logits(1, 0, 0, 0, 0), LABELS, lambda column: 3.0) == (None, None)
    forms = ("thumri", "kajri")
    assert Calibration(1.0, 0.6, 2.0).with_families(forms).decide(logits(0.5, 0.5), forms) == (None, None)


def test_the_table_shows_the_family():
    row = {"status": "unsure", "family": "indian light", "scores": {"ghazal": 0.41, "bhajan": 0.33, "filmi": 0.26}}
    assert answer_text(row) == "Indian light music (ghazal 41%, bhajan 33%)"
    assert answer_text(row | {"family": None}) == "unsure (ghazal 41%, bhajan 33%)"
