"""What we believe about tasks and workers, as plain parameters. A `Crowd` holds one such belief."""
