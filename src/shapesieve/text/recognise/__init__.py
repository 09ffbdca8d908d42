"""Score the characters along a line."""
