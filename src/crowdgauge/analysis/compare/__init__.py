"""Whether a condition changed the ratings."""
