"""Genres, talas and their spellings, as data."""
