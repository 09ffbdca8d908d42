"""The studio: a page on this computer in which to teach shapes and text, and try them by eye."""
