"""Playlists: a mode proposes candidates, and one sequencer applies the rules."""
