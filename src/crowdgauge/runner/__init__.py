"""The one simulation runner, behind both papers and every forecast."""
