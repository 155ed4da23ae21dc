"""What collected ratings say, and how far to trust them."""
