"""A box model without a browser: the markup, laid out roughly as if it had no stylesheet."""
