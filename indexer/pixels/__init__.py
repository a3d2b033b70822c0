"""From a screenshot's pixels to a box model, as rendering gives one for markup."""
