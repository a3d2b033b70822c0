"""The Python API. `index.Index` is its face, with a module for each job behind it."""
