"""The built-in models `default` and `quick`."""
