"""The HTTP API and the web interface: a thin layer over `websim.Index`."""
