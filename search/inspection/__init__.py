"""What websim sees in one page: `inspect` and `wireframe`."""
