"""Thekas as data, their rendering, and their recognition."""
