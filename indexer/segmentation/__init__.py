"""From a box model to a tree of visual blocks, by what is drawn and not by markup."""
