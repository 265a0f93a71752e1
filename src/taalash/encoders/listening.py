"""Numbers that now come from `Sampling`."""

WHOLE_SECONDS = 40.0
EXCERPTS = 12
