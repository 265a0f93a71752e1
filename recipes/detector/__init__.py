"""The music detector `music-gate-1`."""
