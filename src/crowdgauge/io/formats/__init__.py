"""Kinds of file, each read into a `Table`."""
