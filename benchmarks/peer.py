"""The peer: Essentia's `TensorflowPredictMusiCNN` running the same network, in environments of its own.

The first use makes two virtual environments in the cache: one with Essentia, and one with TensorFlow 2.15
(which needs Python 3.11) to freeze the authors' checkpoint.
"""

import io
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

from taalash.core.storage import cache_dir
from taalash.encoders.musicnn.wheel import obtain_wheel

_FREEZE = """
import sys
import tensorflow.compat.v1 as tf
from musicnn import models
tf.disable_eager_execution()
with tf.name_scope("model"):
    tf.nn.sigmoid(models.define_model(tf.placeholder(tf.float32, [None, 187, 96]), False, "MSD_musicnn", 50)[0])
with tf.Session() as session:
    tf.train.Saver().restore(session, "musicnn/MSD_musicnn/")
    frozen = tf.graph_util.convert_variables_to_constants(session, session.graph_def, ["model/Sigmoid"])
open(sys.argv[1], "wb").write(frozen.SerializeToString())
"""
_PREDICT = """
import sys
from essentia.standard import MonoLoader, TensorflowPredictMusiCNN
network = TensorflowPredictMusiCNN(graphFilename=sys.argv[1], patchHopSize=int(sys.argv[2]))
for path in sys.argv[3:]:
    print(path, network(MonoLoader(filename=path, sampleRate=16000, resampleQuality=4)()).mean(axis=0).argmax())
"""


def essentia_command(files: Sequence[Path], *, overlap: bool = True) -> list[str | Path]:
    """The command that tags these files in one process. Essentia's default overlaps its windows by half."""
    python = _environment("essentia", "essentia-tensorflow")
    return [python, "-c", _PREDICT, _frozen_graph(), "93" if overlap else "187", *files]


def _environment(name: str, requirement: str) -> Path:
    python = cache_dir("peer") / name / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", requirement], check=True)
    return python


def _frozen_graph() -> Path:
    graph = cache_dir("peer").absolute() / "msd-musicnn.pb"
    if not graph.exists():
        python = _environment("tensorflow", "tensorflow-cpu==2.15.*").absolute()
        with tempfile.TemporaryDirectory() as folder:
            zipfile.ZipFile(io.BytesIO(obtain_wheel())).extractall(folder)
            subprocess.run([python, "-c", _FREEZE, graph], cwd=folder, check=True, capture_output=True)
    return graph
