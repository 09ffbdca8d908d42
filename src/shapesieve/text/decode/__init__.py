"""From scored characters to a string with a confidence."""
