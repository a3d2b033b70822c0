"""Live pages: one guarded HTTP client, and a crawler on top of it."""
