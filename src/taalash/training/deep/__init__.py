"""Networks that learn from spectrograms, in PyTorch (extra `torch`), after Patil et al. 2023."""
