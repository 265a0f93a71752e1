"""The process of a long job. It yields the processor to the server, and reports to it in JSON lines."""

import json
import os
import sys
import threading
import time
from pathlib import Path
from typing import Any

from taalash.core.errors import TaalashError
from taalash.library import Library

_NICENESS = 7  # enough for requests to come first, while a busy machine still leaves the job a share


class _Reporter:
    def __init__(self) -> None:
        self._pipe = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)  # what a library prints must not get into the reports
        self._stage, self._told = "", 0.0

    def tell(self, **news: Any) -> None:
        print(json.dumps(news), file=self._pipe, flush=True)

    def progress(self, stage: str, done: int, total: int | None) -> None:
        if stage != self._stage or time.monotonic() - self._told > 0.1:
            self._stage, self._told = stage, time.monotonic()
            self.tell(stage=stage, done=done, total=total)


def _end_with_the_server() -> None:
    os.read(0, 1)
    os._exit(1)


def main() -> None:
    """Read one line from stdin: the kind of job, the library's folder and the model. Then do it."""
    if os.name == "posix":
        os.nice(_NICENESS)
    kind, folder, model = json.loads(sys.stdin.readline())
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    reporter = _Reporter()
    try:
        if kind == "train":
            from taalash.web.teaching import teach

            teach(Library(folder), Path(model), reporter.progress)
        else:
            reporter.tell(stale=Library(folder).use_model(model, progress=reporter.progress))
    except (TaalashError, OSError) as error:
        reporter.tell(error=error.cause if isinstance(error, TaalashError) else str(error))
        sys.exit(2)
