"""The work of `beet timbre-map`, and the files that its page is made of."""
