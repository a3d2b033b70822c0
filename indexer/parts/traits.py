"""How the look of a part is laid out. Queries import this module, so it needs NumPy alone."""

from websim.indexer.vectors.traits import Trait, Traits

VERSION = 1  # raise it when the same box model gives other parts

# The first two are all zero in a part without fields, so they weigh much in forms alone.
PART_TRAITS = Traits(
    Trait("fields", 32, 4.0),
    Trait("purposes", 16, 4.0),
    Trait("contents", 40, 1.0),
    Trait("size", 24, 1.0),
    Trait("arrangement", 48, 1.0),
    Trait("styles", 96, 2.0),
)
