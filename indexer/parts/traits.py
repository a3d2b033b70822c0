"""How the look of a part is laid out. Queries import this module, so it needs NumPy alone."""

from websim.indexer.vectors.traits import Trait, Traits

PART_TRAITS = Traits(
    Trait("controls", 48, 1.0),
    Trait("contents", 48, 1.0),
    Trait("size", 24, 1.0),
    Trait("arrangement", 48, 1.0),
    Trait("styles", 56, 1.0),
)
