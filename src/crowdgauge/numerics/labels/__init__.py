"""From votes to a probability for each label of each task."""
