"""Learning from a user's labels: `tune`, `train` and `bench recall --labels`."""
