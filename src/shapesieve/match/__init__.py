"""`Model`: from templates to bin tests, and from an image to matches."""
