"""`Reader`: locate lines, recognise their characters, and decode them into strings."""
