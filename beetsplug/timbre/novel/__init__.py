"""Novelty in a beets library: judging music, saying why, and the review inbox."""
