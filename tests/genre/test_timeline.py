import csv
import io
import json
import subprocess
import sys

import numpy as np
import pytest

import taalash
from taalash import demo
from tests.media import noise, save

RATE = demo.RATE


@pytest.fixture(scope="module")
def medley(tmp_path_factory):
    parts = [demo.dance_loop(25), noise(7, RATE), np.zeros(7 * RATE), demo.keyboard_piece(23.5)]
    return save(tmp_path_factory.mktemp("medley") / "medley.wav", np.concatenate(parts), RATE)


def assert_sections(sections, first="electronic", last="classical"):
    assert [one["label"] or one["status"] for one in sections] == [first, "not_music", last]
    assert [one["end"] for one in sections] == pytest.approx([25, 39, 62.5], abs=3)
    assert [one["start"] for one in sections] == [0, *(one["end"] for one in sections[:-1])]
    assert sections[-1]["end"] == 62.5


@pytest.mark.parametrize("smoother", [None, "bryson-frazier", "fixed-lag", "unscented"])
def test_sections_cover_the_recording(medley, smoother):
    assert_sections(taalash.timeline(medley, smoother=smoother).to_dict()["sections"])


def test_any_model_gives_a_timeline(medley, made_classes):
    assert_sections(taalash.timeline(medley, taalash.train(made_classes)).to_dict()["sections"], "dance", "keyboard")


def test_json_csv_labels_and_plot(cli, medley, tmp_path):
    outputs = ("--labels", tmp_path / "a.txt", "--plot", tmp_path)
    (row,) = cli("classify", medley, "--timeline", "--format", "jsonl", *outputs).rows
    assert_sections(row["sections"])
    track = [line.split("\t") for line in (tmp_path / "a.txt").read_text().splitlines()]
    assert [(float(start), text) for start, _, text in track][1] == (row["sections"][1]["start"], "not music")
    assert (tmp_path / "medley.timeline.png").read_bytes().startswith(b"\x89PNG")
    sheet = csv.DictReader(io.StringIO(cli("classify", medley, "--timeline", "--format", "csv").stdout))
    assert [line["status"] for line in sheet] == ["ok", "not_music", "ok"]


def test_silent_short_and_bad_recordings(cli, tmp_path):
    silent = taalash.timeline(np.zeros(10 * RATE), sample_rate=RATE)
    assert (silent.status, [(one.end, one.status) for one in silent.sections]) == ("not_music", [(10, "not_music")])
    assert taalash.timeline(np.ones(1000), sample_rate=RATE).status == "too_short"
    assert "No such file" in cli("classify", tmp_path / "a.mp3", "--timeline", status=1).stdout
    assert cli("classify", "-", "--format", "jsonl", input="junk" * 99, status=1).rows[0]["status"] == "error"


def test_a_stream_is_answered_while_it_runs(medley):
    content = medley.read_bytes()
    command = [sys.executable, "-m", "taalash", "classify", "-", "--format", "jsonl"]
    with subprocess.Popen(["timeout", "120", *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(content[: 2 * RATE * 16])
        process.stdin.flush()
        first = json.loads(process.stdout.readline())
        process.stdin.write(content[2 * RATE * 16 :])
        process.stdin.close()
        rows = [first, *map(json.loads, process.stdout)]
    assert (first["start"], first["end"], next(iter(first["scores"]))) == (0, 3, "electronic")
    assert [rows[number]["label"] or rows[number]["status"] for number in (5, 10, -1)] == [
        "electronic",
        "not_music",
        "classical",
    ]
    assert rows[-1]["end"] == 62.5
