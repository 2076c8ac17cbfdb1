"""The work of `beet similar`, `beet simplaylist` and `sounds_like:`."""
