"""The HTTP API under load: its rate beside the Python API, and its answers during a build."""
