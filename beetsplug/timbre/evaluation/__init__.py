"""The work of `beet timbre-eval`."""
