"""Power for a comparison of two conditions."""
