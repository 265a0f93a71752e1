import json
import os
import subprocess
import sys

import pytest

from taalash import demo
from taalash.audio import read_audio
from tests.library import formats

pytest.importorskip("beets")


def test_beets_sets_genres_on_import_and_by_command(library, music, tmp_path):
    (album := tmp_path / "album").mkdir()
    for source in sorted(music.glob("*/*.wav")):
        formats.encode(album / f"{source.stem}.flac", read_audio(source, demo.RATE), demo.RATE, title=source.stem)
    formats.set_genres(album / "keyboard1.flac", ["Mine"])
    library.scan(album)
    library.set_label(album / "dance1.flac", "garba")
    settings = {"plugins": ["taalash"], "directory": str(tmp_path / "beets"), "library": str(tmp_path / "beets.db")}
    (tmp_path / "config.yaml").write_text(json.dumps(settings))

    def beet(*arguments):
        command, environment = [sys.executable, "-m", "beets", *arguments], os.environ | {"BEETSDIR": str(tmp_path)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def written():
        return {formats.opened(path)["title"][0]: formats.genres(path) for path in (tmp_path / "beets").rglob("*.flac")}

    beet("import", "--noautotag", album)
    assert beet("list", "-f", "$title $genres", "title+").split() == [
        *("dance0", "dance", "dance1", "garba", "keyboard0", "keyboard", "keyboard1", "Mine")
    ]
    expected = {"dance0": ["dance"], "dance1": ["garba"], "keyboard0": ["keyboard"], "keyboard1": ["Mine"]}
    assert written() == expected
    library.set_label(album / "dance0.flac", "dandiya")
    assert len(beet("taalash", "--pretend").splitlines()) == 1 and written() == expected
    beet("taalash", "--overwrite")
    assert written() == expected | {"dance0": ["dandiya"], "keyboard1": ["keyboard"]}
