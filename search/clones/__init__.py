"""Which protected page, if any, a suspect imitates."""
