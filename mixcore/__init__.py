"""Models of how music sounds, and the distances between them."""
