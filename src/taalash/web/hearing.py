"""All decoding happens in worker processes: a file that hangs or crashes one costs only its own request."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from taalash.core.errors import AudioError
from taalash.core.executors.processes import Workers
from taalash.genre.model import Model
from taalash.web import playback


@dataclass(frozen=True)
class Listener:
    """What a worker can be asked. It is called with a method's name, a path, and that method's other arguments."""

    model: Model

    def __call__(self, question: tuple[Any, ...]) -> Any:
        return getattr(self, question[0])(*question[1:])

    def prepare(self) -> None:
        self.model.prepare()

    def classify(self, path: str, with_timeline: bool) -> dict[str, Any]:
        from taalash.genre.timeline import timeline

        return _checked((timeline(path, self.model) if with_timeline else self.model.classify(path)).to_dict())

    def tala(self, path: str, with_matras: bool) -> dict[str, Any]:
        from taalash.tala.recognise import find_tala

        result = find_tala(path)
        row = _checked(result.to_dict())
        for written, section in zip(row["sections"], result.sections, strict=True) if with_matras else ():
            written |= {"matra_times": section.matra_times, "matra_numbers": section.matra_numbers}
        return row

    def waveform(self, path: str) -> dict[str, Any]:
        return playback.waveform(path)

    def convert(self, path: str, target: Path) -> None:
        playback.convert(path, target)

    def convert_and_keep(self, path: str) -> Path:
        return playback.convert_and_keep(path)


def _checked(row: dict[str, Any]) -> dict[str, Any]:
    if row["status"] == "error":
        raise AudioError(row["error"].removeprefix(f"{row['path']}: "), row["path"])
    return row


class Hearing:
    """The workers, and the genre model that they hold."""

    def __init__(self, model: Model, *, seconds: float) -> None:
        self._seconds = seconds
        self._pools: list[Workers] = []
        self.use(model)

    def use(self, model: Model) -> None:
        """Answer with `model` from now on. Work in progress ends with the earlier one."""
        model.prepare()
        self.model = model
        self._pools.append(Workers(pickle.dumps(Listener(model))))
        for earlier in self._pools[:-1]:
            earlier.release_idle()

    def warm_up(self) -> None:
        """Start a worker, so that the first recording does not wait for one."""
        self._pools[-1].call(("prepare",), None)

    def ask(self, method: str, path: str, *arguments: Any) -> Any:
        """Call a method of `Listener` and wait. Raises `AudioError` for a recording that cannot be read."""
        pool = self._pools[-1]
        try:
            return pool.call((method, path, *arguments), self._seconds)
        except AudioError as error:
            raise AudioError(error.cause, path) from None
        finally:
            if pool is not self._pools[-1]:
                pool.release_idle()

    def close(self) -> None:
        """Stop every worker."""
        for pool in self._pools:
            pool.close()
