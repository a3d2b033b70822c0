"""What an index holds: `export`, `sample` and `info`."""
