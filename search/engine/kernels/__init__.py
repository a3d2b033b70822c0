"""The innermost loops of a search: in C where the installation had a compiler, else in NumPy."""

from importlib import import_module
from typing import TYPE_CHECKING

from websim.search.engine.kernels import plain

__all__ = ["COMPILED", "loops"]

if TYPE_CHECKING:
    from websim.search.engine.kernels import plain as loops
else:
    try:
        loops = import_module(f"{__name__}.compiled")
    except ImportError:
        loops = plain

COMPILED = loops is not plain
