"""Arrays in, arrays out: no tables, ids or printing."""
