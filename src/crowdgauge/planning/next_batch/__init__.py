"""Which ratings to buy next, from whom, and when to stop."""
