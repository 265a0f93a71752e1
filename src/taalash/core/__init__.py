"""What every layer shares: errors, storage, text, progress, ONNX graphs, results and the executor."""
