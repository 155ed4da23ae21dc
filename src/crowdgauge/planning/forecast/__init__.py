"""What a design will deliver with a crowd."""
