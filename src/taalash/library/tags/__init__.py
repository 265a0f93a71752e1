"""Writing genre and tala into files, and taking that back."""

from taalash.library.tags.plan import Change
from taalash.library.tags.policy import Policy
from taalash.library.tags.tagging import album_verdicts, tag
from taalash.library.tags.undoing import undo, unrestored

__all__ = ["Change", "Policy", "album_verdicts", "tag", "undo", "unrestored"]
