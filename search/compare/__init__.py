"""`compare`: two pages, or parts of them, side by side."""
