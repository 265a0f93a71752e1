"""The models that the page offers: the built-in ones, and those taught from labels. A request names no path."""

import logging
import re
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from taalash.core.errors import ModelError
from taalash.library.places import Stamp
from taalash.models.card import Card
from taalash.models.file import read_model_file
from taalash.models.locate import builtin_names

log = logging.getLogger(__name__)

_TAUGHT = re.compile(r"taught-\d{8}-\d{6}")


class Shelf:
    """Taught models lie in `folder`, each beside its report."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()

    def new_path(self) -> Path:
        """A place for a model taught now."""
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder / f"taught-{datetime.now():%Y%m%d-%H%M%S}.taalash"

    def sources(self) -> dict[str, str]:
        """Each genre model's name, and what `load_model` takes for it. The newest comes first."""
        files = sorted(self.folder.glob("*.taalash"), reverse=True)
        taught = {file.stem: str(file) for file in files if _TAUGHT.fullmatch(file.stem)}
        return taught | {name: name for name in builtin_names() if name != "tala"}

    def report(self, name: str) -> Path | None:
        """A taught model's report."""
        path = self.folder / f"{name}.html"
        return path if _TAUGHT.fullmatch(name) and path.is_file() else None

    def describe(self) -> list[dict[str, Any]]:
        """What the page says of each model."""
        rows = []
        for name, source in self.sources().items():
            if card := _card(source, Stamp.of(source)):
                has_report = self.report(name) is not None
                rows.append(
                    {
                        "name": name,
                        "path": None if source == name else source,
                        "digest": card["digest"],
                        "labels": card["labels"],
                        "has_report": has_report,
                        "figures": card["figures"] if has_report else None,
                        "notes": [] if source == name else card["notes"],
                    }
                )
        return rows


@lru_cache(maxsize=64)
def _card(source: str, _: Stamp) -> Card | None:
    try:
        return read_model_file(source).card
    except ModelError as error:
        log.warning("Not offered: %s", error)
        return None
