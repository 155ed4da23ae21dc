"""The two reproductions, built from the public pieces."""
