"""The one long job that may run: training, or scoring the library with another model."""

import os
import pickle
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from taalash.core.errors import TaalashError
from taalash.core.executors.processes import Crashed, Worker
from taalash.core.progress import Progress
from taalash.library import Library

_NICENESS = 7  # enough for requests to come first, while a busy machine still leaves the job a share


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
        self._worker: Worker | None = None
        self._lock = threading.Lock()

    def start(self, kind: Literal["train", "use"], model: str, then: Callable[[], None] = lambda: None) -> Job:
        """Begin a job on `model`, a name or a path. `then` is called if it succeeds, before it counts as done."""
        with self._lock:
            if self.latest.state == "running":
                raise HTTPException(409, "another job is running; wait for it to end")
            self._worker = worker = Worker(pickle.dumps(_work))
            self.latest = started = Job(state="running", kind=kind, model=Path(model).stem, stage="Starting")
            threading.Thread(target=self._watch, args=(worker, (kind, self._folder, model), then), daemon=True).start()
            return started

    def _watch(self, worker: Worker, order: tuple[str, Path, str], then: Callable[[], None]) -> None:
        ending: dict[str, object] = {"state": "failed", "error": "its process died, perhaps for lack of memory"}
        try:
            stale = worker.call(
                order, progress=lambda stage, done, total: self._note(stage=stage, done=done, total=total)
            )
            then()
            ending = {"state": "done", "stale": stale}
        except (TaalashError, OSError) as error:
            if self._worker is not worker:
                ending = {"state": "stopped"}
            elif not isinstance(error, Crashed):
                ending["error"] = error.cause if isinstance(error, TaalashError) else str(error)
        finally:
            worker.stop()
            self._note(**ending)

    def _note(self, **news: object) -> None:
        self.latest = self.latest.model_copy(update=news)

    def stop(self) -> None:
        """End the running job, if there is one."""
        with self._lock:
            worker, self._worker = self._worker, None
        if worker is not None:
            worker.stop()


def _work(order: tuple[str, Path, str], progress: Progress) -> int:
    """The job itself, in its process. Returns how many tracks are stale."""
    kind, folder, model = order
    if sys.platform != "win32":
        os.nice(_NICENESS)
    try:
        if kind == "use":
            return Library(folder).use_model(model, progress=progress)
        from taalash.evaluation.teach import teach

        teach(Library(folder).labels_dataset(), Path(model), progress=progress)
    except OSError as error:
        raise TaalashError(str(error)) from error
    return 0
