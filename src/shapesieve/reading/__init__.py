"""From an image to strings: locate lines, index their characters, and let sequences compete."""
