"""The `websim` command: a module for each subcommand, each a thin layer over the Python API."""

from websim.cli.group import main

__all__ = ["main"]
