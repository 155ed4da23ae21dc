"""The ratings paper's simulation study, and the sample sizes that follow from it."""
