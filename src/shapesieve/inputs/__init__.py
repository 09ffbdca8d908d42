"""From what a user names to single pictures: folders, globs, pages and frames."""
