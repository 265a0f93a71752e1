"""The checkout's virtual environments. Run as a script, it makes the one for the tests.

Any Python 3 can read this file, so that an old one gets a message.
"""

import hashlib
import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_OLDEST_PYTHON = (3, 11)


def for_use():
    """The Python of `.venv`, with the newest dependencies."""
    return _installed(".venv", "--editable", ".[web]")


def for_tests():
    """The Python of `.venv-test`, with every extra and tool at its pinned version."""
    return _installed(".venv-test", "--constraint", "constraints.txt", "--editable", ".[dev]")


def _installed(name, *pip_arguments):
    """Make an environment and install into it, unless that is done and up to date."""
    folder = ROOT / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    recipe = [str(ROOT), pip_arguments, *((ROOT / file).read_bytes() for file in ("pyproject.toml", "constraints.txt"))]
    stamp, wanted = folder / "installed", hashlib.sha256(ascii(recipe).encode()).hexdigest()
    if python.exists() and stamp.exists() and stamp.read_text() == wanted:
        return python
    if not python.exists() and sys.version_info < _OLDEST_PYTHON and "PYTHON" not in os.environ:
        sys.exit("taalash needs Python 3.11 or newer, and this is " + sys.version.split()[0])
    print("Installing into " + name + "; this happens once.", file=sys.stderr, flush=True)
    if not stamp.exists() or not python.exists():
        _check([os.environ.get("PYTHON", sys.executable), "-m", "venv", folder])
    # Where the newest release of a package has no wheel, an older wheel is better than a failed build.
    _check([python, "-m", "pip", "install", "--quiet", "--prefer-binary", *pip_arguments])
    stamp.write_text(wanted)
    return python


def _check(command):
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The install failed, for the reason above.")


def become(*command):
    """Run a command in place of this process."""
    if os.name != "nt":
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Windows cannot replace a process. Ctrl-C reaches both.
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    for_tests()
