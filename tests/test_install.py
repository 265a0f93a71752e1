"""Installed outside the checkout, without the extras, it classifies."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from taalash.demo import THEKA_FILE

ROOT = Path(__file__).resolve().parents[1]
# The dependencies come from the test environment, so the extras are hidden instead of left out.
CORE_ONLY = """
import sys
class Hidden:
    def find_spec(name, *_):
        if name in ("torch", "tensorflow", "transformers", "fastapi", "distributed"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Hidden)
import taalash.cli
assert taalash.__file__.startswith(sys.argv.pop(1))
taalash.cli.main()
"""


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_installed_copy_classifies(tmp_path, route):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "src", source / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    pip = (sys.executable, "-m", "pip")
    if route == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, source)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        for step in (["init"], ["add", "."], ["commit", "-m", "copy"]):
            run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", *step, cwd=source)
        requirement = f"git+{source.as_uri()}"
    run(*pip, "install", "--no-deps", "--no-compile", "--target", site, requirement)
    shutil.rmtree(source)

    environment = os.environ | {"PYTHONPATH": str(site), "PATH": ""}

    def first_label(*words):
        output = run(sys.executable, "-c", CORE_ONLY, site, *words, "--format", "json", cwd=tmp_path, env=environment)
        return json.loads(output)[0]["label"]

    assert first_label("demo") == "electronic"
    assert first_label("tala", Path("demo", THEKA_FILE)) == "jhaptaal"
    assert (site / "bin" / "taalash").exists()
    assert (site / "taalash" / "py.typed").exists()
