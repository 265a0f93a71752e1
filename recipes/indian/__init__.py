"""The built-in model `indian`."""
