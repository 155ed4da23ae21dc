"""Every guess about a table: its shape, the roles of its columns, and the scale of its answers."""
