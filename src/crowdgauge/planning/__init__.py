"""Simulate, forecast, cost, search, assign, and choose the next batch."""
