"""What we believe about a crowd: stated, taken from a paper, or learnt from a pilot."""
