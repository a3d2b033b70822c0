"""The `websim` command: subcommands that are each a thin layer over the Python API."""

from websim.cli.group import main

__all__ = ["main"]
