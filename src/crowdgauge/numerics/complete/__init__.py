"""Fits of complete designs, for simulations: a closed form, and lme4's estimator for binary ratings."""
