"""Labelled data -> a model."""
