"""The verbs on pairs, rankings and best-worst choices."""
