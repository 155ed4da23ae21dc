"""The best design for a budget, or the cheapest for a target."""
