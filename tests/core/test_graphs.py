import subprocess
import sys

import numpy as np

from taalash.core.graphs import GraphBuilder, open_session


def product(weights):
    graph = GraphBuilder()
    return graph.build({"x": (2,)}, {"y": (graph.add("MatMul", "x", np.array(weights)), 2)})


def test_a_session_leaves_the_callers_arithmetic_alone():
    """In a process of its own, since only the first session of a process would change it."""
    code = (
        "import sys, numpy as np; from taalash.core.graphs import open_session\n"
        "open_session(sys.stdin.buffer.read()).run(None, {'x': np.ones((1, 2), 'f4')})\n"
        "print(sys.float_info.min / 4 > 0)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], input=product(np.eye(2))).strip() == b"True"


def test_negligible_weights_become_zero():
    session = open_session(product([[1e-30, 0.0], [0.0, 1e-10]]))
    assert session.run(None, {"x": np.ones((1, 2), np.float32)})[0].tolist() == [[0, np.float32(1e-10)]]
