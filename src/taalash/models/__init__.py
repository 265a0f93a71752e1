"""The model file, inference, calibration and the built-in models."""
