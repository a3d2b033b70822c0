"""Types and errors that every other layer shares."""
