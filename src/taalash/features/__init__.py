"""Samples -> arrays."""
