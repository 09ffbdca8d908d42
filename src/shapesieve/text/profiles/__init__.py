"""All that differs between kinds of text."""
