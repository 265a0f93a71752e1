"""The one long job that may run: training, or scoring the library with another model."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from taalash.core.errors import TaalashError

_START = "import sys; sys.path[:] = sys.argv[1:]; from taalash.web.job_process import main; main()"


class Job(BaseModel):
    """Where the latest job stands."""

    state: Literal["idle", "running", "done", "failed", "stopped"] = "idle"
    kind: Literal["train", "use"] | None = None
    model: str | None = None
    stage: str = ""
    done: int = 0
    total: int | None = None
    error: str | None = None
    stale: int = Field(
        default=0, description="After `use`: the tracks that keep an older answer until they are scanned."
    )


class Jobs:
    """Starts, watches and stops the job's process. `latest` is replaced, never changed, so any thread may read it."""

    def __init__(self, library_folder: Path) -> None:
        self.latest = Job()
        self._folder = library_folder
        self._process: subprocess.Popen[str] | None = None
        self._stopping = False
        self._lock = threading.Lock()

    def start(self, kind: Literal["train", "use"], model: str, then: Callable[[], None] = lambda: None) -> Job:
        """Begin a job on `model`, a name or a path. `then` is called if it succeeds, before it counts as done."""
        with self._lock:
            if self.latest.state == "running":
                raise HTTPException(409, "another job is running; wait for it to end")
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env={"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"} | dict(os.environ),
                process_group=0 if os.name == "posix" else None,  # Ctrl-C is for the server to handle
            )
            self._stopping = False
            self.latest = started = Job(state="running", kind=kind, model=Path(model).stem, stage="Starting")
            order = json.dumps([kind, str(self._folder), model])
            threading.Thread(target=self._watch, args=(self._process, order, then), daemon=True).start()
            return started

    def _watch(self, process: "subprocess.Popen[str]", order: str, then: Callable[[], None]) -> None:
        assert process.stdin is not None and process.stdout is not None
        state = "failed"
        try:
            with process:
                print(order, file=process.stdin, flush=True)
                for line in process.stdout:
                    self._note(**json.loads(line))
                process.wait()  # before its stdin closes, which would tell it to give up
            if process.returncode == 0:
                then()
                state = "done"
        except (TaalashError, OSError) as error:
            self._note(error=str(error))
        finally:
            if state == "failed" and self._stopping:
                self._note(state="stopped", error=None)
            elif state == "failed":
                self._note(state=state, error=self.latest.error or f"it ended with status {process.returncode}")
            else:
                self._note(state=state)

    def _note(self, **news: object) -> None:
        self.latest = self.latest.model_copy(update=news)

    def stop(self) -> None:
        """End the running job, if there is one."""
        with self._lock:
            if self._process is not None:
                self._stopping = True
                self._process.kill()
