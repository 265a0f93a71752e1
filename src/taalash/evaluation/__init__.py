"""Measuring models honestly: evaluate, compare and the report."""
