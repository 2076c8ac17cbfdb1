"""Suggests genres from a library's own, and finds the tags that the sound contradicts."""
