"""The arithmetic behind forecasts: learning a crowd from a pilot, and what its answers will add up to."""
