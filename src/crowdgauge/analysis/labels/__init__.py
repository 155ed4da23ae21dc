"""From answers to labels, and from labels to worker quality."""
