"""Exports of crowdsourcing, survey and annotation platforms, recognised by their shape."""
