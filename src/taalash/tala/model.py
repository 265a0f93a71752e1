"""The tala model: from samples to an answer."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from functools import cache
from typing import Any

import numpy as np

from taalash.core.arrays import Floats
from taalash.core.errors import UsageError
from taalash.models.file import ModelFile, read_model_file
from taalash.tala.decoder import decode
from taalash.tala.networks import Networks
from taalash.tala.result import TalaAnswer, TalaResult
from taalash.tala.strokes import hear_strokes
from taalash.theory.talas import TALAS, Tala

_SHORTEST_SECONDS = 1.0
_SILENCE = 1e-4  # -80 dB below full scale


class TalaModel:
    """The networks of a model file, and the talas in the order of its card."""

    def __init__(self, file: ModelFile) -> None:
        self.rate: int = file.card["recipe"]["sample_rate"]
        self._talas = [TALAS[name] for name in file.card["labels"]]
        self._networks = Networks(file.graph)

    def recognise(
        self, blocks: Iterable[Floats], *, thekas: Mapping[str, Tala], stated: str | None, spread: Any
    ) -> TalaResult:
        """The answer for a stream of samples at `rate`."""
        if thekas or stated:
            raise UsageError("this tala model cannot take thekas or a stated tala")
        peaks = [0.0]

        def metered() -> Iterator[Floats]:
            for block in blocks:
                peaks.append(float(np.abs(block).max(initial=0)))
                yield block

        strokes, seconds = hear_strokes(metered(), self._networks.hear, spread)
        if seconds < _SHORTEST_SECONDS or max(peaks) < _SILENCE:
            return TalaResult(None, "too_short" if seconds < _SHORTEST_SECONDS else "not_music", duration=seconds)
        sections = decode(strokes, seconds, self._networks.count, self._talas, spread)
        main = max(sections, key=lambda one: (one.end - one.start) * {"ok": 1, "unsure": 0.2}.get(one.status, 0))
        answer = {field.name: getattr(main, field.name) for field in fields(TalaAnswer)}
        return TalaResult(
            None, main.status, main.label, main.scores, round(seconds, 3), sections=tuple(sections), main=main, **answer
        )


@cache
def builtin_model() -> TalaModel:
    """The model that ships in the package, loaded once."""
    return TalaModel(read_model_file("tala"))
