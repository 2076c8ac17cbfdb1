"""The work of `beet timbre`."""
