"""Playlists. `mix`, `path` and `radio` propose rows, and a `Draft` holds them all to the rules."""
