"""Laplace fits of complete binary designs (lme4's estimator). See docs/methods/complete-binary.md."""
