"""A study's settings, as a TOML file, flags or a form, and the answers that they ask for."""
