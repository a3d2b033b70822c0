"""How the look of a part is laid out. Queries import this module, so it needs NumPy alone."""

from websim.indexer.vectors.traits import PART_TRAITS as PART_TRAITS

VERSION = 1  # raise it when the same box model gives other parts
