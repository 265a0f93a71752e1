"""Writing genre and tala into files, and taking that back."""

from taalash.library.tags.plan import Change
from taalash.library.tags.runs import tag, undo

__all__ = ["Change", "tag", "undo"]
