"""Crossed random-effects models of ratings."""
