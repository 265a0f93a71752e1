"""Name a recording's genre and tala."""

__version__ = "0.1.0"
