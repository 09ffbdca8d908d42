"""Find the lines of an image that are worth reading."""
