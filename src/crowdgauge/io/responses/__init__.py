"""From the text of the answers to a scale and a response per rating."""
