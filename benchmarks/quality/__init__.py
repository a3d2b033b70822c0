"""How right the hits are, beside peers. See docs/measurements.md."""
