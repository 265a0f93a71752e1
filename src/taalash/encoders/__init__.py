"""Samples -> embeddings."""
