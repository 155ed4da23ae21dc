"""Reliability, agreement and validity coefficients."""
