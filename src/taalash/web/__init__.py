"""The web page and its HTTP API. It needs the extra `web`."""
