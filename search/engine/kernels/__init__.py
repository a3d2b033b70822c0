"""The search in C. It is None where the installation had no compiler, and then the scan serves."""

from importlib import import_module
from typing import Any

try:
    kernel: Any = import_module(f"{__name__}.compiled")
except ImportError:
    kernel = None
