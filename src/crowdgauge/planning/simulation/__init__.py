"""Simulated studies: CrowdED's modules and two stages, and ratings on every scale."""
