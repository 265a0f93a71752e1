import json
import shutil

import pytest

import taalash
from taalash import demo
from taalash.core.errors import ModelError, SetupError
from taalash.encoders import hub
from tests.media import save

pytest.importorskip("transformers")


def fetched(name):
    try:
        return hub.download(name)
    except SetupError as error:
        pytest.skip(f"the model hub cannot be reached: {error}")


@pytest.fixture(scope="module")
def small_set(tmp_path_factory):
    root = tmp_path_factory.mktemp("small")
    for label, make in (("dance", demo.dance_loop), ("keyboard", demo.keyboard_piece)):
        for seed in range(3):
            save(root / label / f"{seed}.wav", make(3, seed=seed), demo.RATE)
    return root


def best(model):
    return model.classify(demo.keyboard_piece(3, seed=9), sample_rate=demo.RATE).best


@pytest.mark.parametrize("name", ["openai/whisper-tiny", "facebook/wav2vec2-base-960h"])
def test_an_encoder_by_name_is_pinned(small_set, tmp_path, name):
    fetched(name)
    taalash.train(small_set, tmp_path / "m", encoder=name)
    model = taalash.load_model(tmp_path / "m")
    (encoder,) = model.card["recipe"]["encoders"]
    assert (encoder["name"], len(encoder["sha256"]), best(model)) == (name, 64, "keyboard")


def test_an_encoder_folder_must_be_named_again(small_set, tmp_path):
    folder = shutil.copytree(fetched("openai/whisper-tiny"), tmp_path / "whisper")
    card = taalash.train(small_set, tmp_path / "m", encoder=f"musicnn+{folder}").card
    assert str(tmp_path) not in json.dumps(card)
    with pytest.raises(ModelError, match="name that folder again"):
        best(taalash.load_model(tmp_path / "m"))
    moved = folder.rename(tmp_path / "moved")
    assert best(taalash.load_model(tmp_path / "m", encoder_folders=[moved])) == "keyboard"
    changed = moved.rename(tmp_path / "changed")
    (changed / "config.json").write_text("{}")
    with pytest.raises(ModelError, match="not the weights"):
        taalash.load_model(tmp_path / "m", encoder_folders=[changed])


def test_a_models_own_code_is_never_run(small_set, tmp_path):
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = dict.fromkeys(("AutoConfig", "AutoModel", "AutoFeatureExtractor"), "own.Thing")
    for name in ("config.json", "preprocessor_config.json", "model.safetensors"):
        (tmp_path / name).write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    with pytest.raises(ModelError, match="its own code"):
        taalash.train(small_set, encoder=str(tmp_path))
    assert not (tmp_path / "ran").exists()
