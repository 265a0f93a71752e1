"""Writing genre and tala into files, and taking that back."""

from taalash.library.tags.plan import Change
from taalash.library.tags.policy import Policy
from taalash.library.tags.tagging import tag
from taalash.library.tags.undoing import undo, unrestored

__all__ = ["Change", "Policy", "tag", "undo", "unrestored"]
